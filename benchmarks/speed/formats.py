"""Peak memory for each input format, at ten times the rows."""

import csv
import json
import random
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa

from benchmarks.speed.rig import Result, different_sentences, run_ours, slot_server
from translation_pipeline_tests.project import Project

Rows = Iterator[dict[str, str]]


def formats(project: Project) -> list[Result]:
    writers = {"jsonl": _lines, "json": _array, "csv": _table, "arrow": _arrow}
    results = []
    with slot_server(project, 256):
        for suffix, write in writers.items():
            path, peak = project.input / f"wide.{suffix}", {}
            for count in (3000, 30_000):
                write(path, _rows(count))
                project.set(input=str(path), output=f"{suffix}-{count}")
                peak[count] = run_ours(project)
            path.unlink()
            what = f"`.{suffix}`, 30,000 rows of 10 kB over 3,000: peak memory"
            detail = f"{peak[3000]:.0f} MB, then {peak[30_000]:.0f} MB"
            results.append(Result(what, peak[30_000] / peak[3000], 1.25, detail, at_most=True))
    return results


def _rows(count: int) -> Rows:
    chance = random.Random(0)
    for text in islice(cycle(different_sentences(1000)), count):
        yield {"text": text, "payload": chance.randbytes(5000).hex()}


def _lines(path: Path, rows: Rows) -> None:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)


def _array(path: Path, rows: Rows) -> None:
    """On one line, so that reading by lines would not do."""
    with path.open("w") as file:
        file.writelines(f"{',' if number else '['}{json.dumps(row)}" for number, row in enumerate(rows))
        file.write("]")


def _table(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["text", "payload"])
        writer.writeheader()
        writer.writerows(rows)


def _arrow(path: Path, rows: Rows) -> None:
    """In batches of 1,000 rows, as `datasets` writes them."""
    with pa.ipc.new_stream(path, pa.schema([("text", pa.string()), ("payload", pa.string())])) as writer:
        while batch := list(islice(rows, 1000)):
            writer.write(pa.RecordBatch.from_pylist(batch))
