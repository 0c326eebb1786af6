"""`python -m benchmarks.speed [LOAD ...]` prints a table, and exits with 1 if a goal is missed."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed import engines, feeding, formats, growth, planning, processor, reruns, scaling
from translation_pipeline_tests.project import Project

USUAL = [feeding.uneven, feeding.pairs, feeding.instant, feeding.replicas, engines.vllm, engines.t5]
USUAL += [growth.wide, growth.long, formats.formats, growth.finished]
USUAL += [reruns.sparse, reruns.appended, reruns.lost_memory, scaling.drivers, scaling.doubted]
USUAL += [feeding.whole_rows, processor.client, processor.stages, processor.checking, processor.joined]
USUAL += [planning.foretold, planning.many_shards]
LOADS = {load.__name__: load for load in (*USUAL, growth.million)}


def main(names: list[str]) -> int | str:
    if unknown := set(names) - LOADS.keys():
        return f"Unknown: {', '.join(unknown)}. Choose from {', '.join(LOADS)}."
    print("| load | goal | measured | detail |\n| --- | --- | --- | --- |")
    missed = False
    for load in [LOADS[name] for name in names] or USUAL:
        with tempfile.TemporaryDirectory() as folder:
            for result in load(Project(Path(folder))):
                missed |= not result.holds
                goal = f"{'≤' if result.at_most else '≥'} {result.goal:,}"
                value = f"{round(result.value, 3):,}{'' if result.holds else ' (missed)'}"
                print(f"| {result.what} | {goal} | {value} | {result.detail} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
