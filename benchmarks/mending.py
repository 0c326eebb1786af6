"""Whether mending makes misplaced translations wrong and `ok`: `python -m benchmarks.mending [--tuned-on]`."""

import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.checks import print_table
from benchmarks.existing import OPTIONS, is_flagged
from benchmarks.parallel_texts import is_held_out, public_rows
from translation_pipeline.text import segment_text
from translation_pipeline_tests.project import Project
from translation_pipeline_tests.public_data import ntrex, public

_NUMBER = "(?<![A-Za-z0-9])[0-9]{2}"


class Paragraph(NamedTuple):
    source: str
    existing: str
    reply: str


Row = list[Paragraph]  # a question, and the three paragraphs of its answer
Spoiler = Callable[[list[str], list[str], Random], list[str] | None]  # of a row's translations, given the next row's


def rows(system: str | None, held_out: bool) -> list[Row]:
    """From NTREX, where the model gives the reference, or from WMT24 with a system's replies."""
    if system:
        lines = [
            (one["document"], Paragraph(one["source"], one["reference"], one["systems"][system].strip()))
            for one in public_rows("wmt24-ja/segments.jsonl")
        ]
    else:
        names = public("ntrex/DOCUMENT_IDS.tsv").read_text(encoding="utf-8").splitlines()
        lines = list(zip(names, map(Paragraph, ntrex("en"), ntrex("ja"), ntrex("ja")), strict=True))
    counts, found = Counter(one.source for _, one in lines), []
    for name, own in groupby(lines, lambda line: line[0]):
        if is_held_out(name, 4 if system else 2) == held_out:
            good = [one for _, one in own if counts[one.source] == 1 and _is_plain_and_ok(one)]
            found += [good[start : start + 4] for start in range(0, len(good) - 3, 4)]
    return found


def _is_plain_and_ok(one: Paragraph) -> bool:
    is_plain = [own.text for own in segment_text(one.source, OPTIONS).segments] == [one.source]
    return is_plain and "\n" not in one.reply and not any(is_flagged(one.source, own) for own in set(one[1:]))


def _shuffled(own: list[str], _: list[str], random: Random) -> list[str]:
    return [own[at] for at in random.choice([(0, 1, 3, 2), (0, 2, 1, 3), (0, 2, 3, 1), (0, 3, 1, 2), (0, 3, 2, 1)])]


def _dropped(own: list[str], _: list[str], random: Random) -> list[str]:
    return own[: (at := random.randrange(1, 4))] + own[at + 1 :]


def _added(own: list[str], other: list[str], random: Random) -> list[str]:
    return [*own[: (at := random.randrange(1, 5))], random.choice(other), *own[at:]]


def _wrong_number(own: list[str], _: list[str], random: Random) -> list[str] | None:
    if not (places := [at for at in (1, 2, 3) if re.search(_NUMBER, own[at])]):
        return None
    at = random.choice(places)
    return [*own[:at], re.sub(_NUMBER, lambda old: str(int(old[0]) % 70 + 23), own[at], count=1), *own[at + 1 :]]


SPOILERS: dict[str, Spoiler] = {
    "another row's translation": lambda _, other, __: other,
    "shifted by a paragraph": lambda own, other, _: [*own[1:], other[0]],
    "paragraphs shuffled": _shuffled,
    "a paragraph dropped": _dropped,
    "a paragraph added": _added,
    "one wrong number": _wrong_number,
}


def spoiled_rows(good: list[Row]) -> Iterator[tuple[str, Row, list[str]]]:
    random = Random(0)
    for name, spoil in SPOILERS.items():
        for row, following in zip(good, [*good[1:], good[0]], strict=True):
            if spoiled := spoil([one.existing for one in row], [one.existing for one in following], random):
                yield name, row, spoiled


def measure(project: Project, good: list[Row]) -> dict[str, Counter[str]]:
    """For each spoiler: how many rows are `ok` and wrong before and after mending, and how many are mended."""
    cases = list(spoiled_rows(good))
    sides = {"": [[one.source for one in row] for _, row, _ in cases], "_ja": [spoiled for *_, spoiled in cases]}
    columns = {f"question{side}": [own[0] for own in texts] for side, texts in sides.items()}
    columns |= {f"answer{side}": ["\n\n".join(own[1:]) for own in texts] for side, texts in sides.items()}
    project.shard("a.parquet", **columns)
    project.server.script(dictionary={one.source: one.reply for row in good for one in row})
    draft = project.values["draft"] | {"pack": "row", "inline": "visible"}
    existing = {"columns": {"question": "question_ja", "answer": "answer_ja"}}
    project.set(columns=["question", "answer"], existing=existing, max_flagged_share=1, language_bound="ignore")
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for when, own in (("before", None), ("after", draft)):
        project.set(draft=own)
        assert not (error := project.run().error), error
        for (name, row, spoiled), written in zip(cases, project.rows(), strict=True):
            final = [written["question_ja"], *written["answer_ja"].split("\n\n")]
            is_right = len(final) == len(row) and all(map(_is_one_of, final, row))
            if written["translation_status"] == "ok":
                found[name][f"{'right' if is_right else 'wrong'} {when}"] += 1
            found[name]["rows"] += not own
            found[name]["local"] += is_right and sum(map(str.__ne__, final, spoiled)) == 1
            is_untouched = own and final == spoiled and written["translation_status"] != "ok"
            found[name]["unexplained"] += bool(is_untouched and "reverted" not in str(written["translation_notes"]))
    return found


def _is_one_of(text: str, paragraph: Paragraph) -> bool:
    return re.sub(r"\W", "", text) in (re.sub(r"\W", "", one) for one in paragraph[1:])


def main() -> None:
    lines, figures = [], ("rows", "wrong before", "wrong after", "right after", "local")
    for system in (None, "GPT-4", "Aya23"):
        with tempfile.TemporaryDirectory() as folder:
            found = measure(Project(Path(folder)), rows(system, "--tuned-on" not in sys.argv))
        model = f"WMT24, {system}" if system else "NTREX"
        lines += [[model, name, *(str(own[one]) for one in figures)] for name, own in found.items()]
    heads = ["rows", "wrong and `ok` before", "wrong and `ok` after", "right and `ok` after", "one paragraph replaced"]
    print_table(["texts", "spoiled by", *heads], lines)


if __name__ == "__main__":
    main()
