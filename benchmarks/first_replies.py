"""Which translators the score stops at their first replies: `python -m benchmarks.first_replies [--tuned-on]`."""

import sys
from collections import defaultdict
from random import Random
from statistics import fmean

from benchmarks.checks import print_table
from benchmarks.existing import SETS
from benchmarks.meaning import ON_THE_CPU, Checkers
from benchmarks.parallel_texts import is_held_out, public_rows, published, questions
from translation_pipeline.pipeline.scorers import Score
from translation_pipeline.pipeline.stages.score import LEAST_MEAN, highest_mean
from translation_pipeline.quality import Hypothesis
from translation_pipeline.text import Segment

_REPLIES = 20  # the fewest by which a run is stopped


def samples(held_out: bool) -> dict[str, list[Hypothesis]]:
    nonsense = [
        row | {"system": "CycleL", "translation": row["systems"]["CycleL"]}
        for row in public_rows("wmt24-ja/segments.jsonl")
    ]
    found = defaultdict(list)
    for row in (*public_rows("wmt24-ja/errors.jsonl"), *nonsense):
        if is_held_out(row["document"]) == held_out:
            found[row["system"]].append(Hypothesis(Segment(row["source"]), row["translation"], "en", "ja"))
    found |= {name: published(*where, held_out) for name, where in SETS.items()}
    found["questions"] = questions(held_out, answered=False)
    usual = {name: [one for one in own if 40 <= len(one.segment.text) <= 500] for name, own in found.items()}
    return {name: Random(0).sample(own, min(len(own), _REPLIES)) for name, own in usual.items() if own}


def main() -> None:
    groups = samples("--tuned-on" not in sys.argv)
    answers = Checkers(ON_THE_CPU, (one for own in groups.values() for one in own)).answers["score"]
    rows = []
    for name, own in groups.items():
        wholes = [Score.model_validate_json(answers[one]).of_whole for one in own]
        is_stopped = highest_mean(wholes) < LEAST_MEAN
        rows.append([name, str(len(own)), f"{fmean(wholes):.2f}", "yes" if is_stopped else "no"])
    print_table(["translator", "replies", "mean score", "stopped"], rows)


if __name__ == "__main__":
    main()
