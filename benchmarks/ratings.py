"""How well flags agree with the people who rated WMT24's replies: `python -m benchmarks.ratings [--tuned-on]`."""

import sys
from collections import defaultdict
from random import Random
from typing import Any, NamedTuple

import translation_pipeline
from benchmarks.checks import print_table, share
from benchmarks.parallel_texts import is_held_out, public_rows, wmt24

_STRONGEST = ("Claude-3.5", "CommandR-plus", "GPT-4", "Gemini-1.5-Pro", "Unbabel-Tower70B")
_ROWS, _PARAGRAPHS = 40, 50  # of each system, and in each row


class Rated(NamedTuple):
    system: str
    source: str
    translation: str
    has_major_error: bool
    findings: list[Any]

    @property
    def is_plain(self) -> bool:
        return is_plain(self.source)


def is_plain(source: str) -> bool:
    """It has no handle, hashtag or address."""
    return not any(sign in source for sign in ("@", "#", "http"))


def rated(held_out: bool) -> list[Rated]:
    return [
        Rated(
            row["system"],
            row["source"],
            row["translation"],
            any(rating["major"] for rating in row["ratings"]),
            translation_pipeline.check(row["source"], row["translation"]),
        )
        for row in public_rows("wmt24-ja/errors.jsonl")
        if is_held_out(row["document"]) == held_out
    ]


def long_rows_ok(replies: list[Rated]) -> list[bool]:
    """Each row is one text, of paragraphs that are drawn at random."""
    random = Random(0)
    rows = (random.sample(replies, _PARAGRAPHS) for _ in range(_ROWS))
    return [
        not translation_pipeline.check(
            "\n\n".join(one.source for one in row), "\n\n".join(one.translation for one in row)
        )
        for row in rows
    ]


def figures(replies: list[Rated]) -> dict[str, list[bool]]:
    def of(system: str, only_plain: bool = False) -> list[Rated]:
        return [one for one in replies if one.system == system and (one.is_plain or not only_plain)]

    return {
        "paragraphs with a major error that are flagged": [
            bool(one.findings) for one in replies if one.has_major_error
        ],
        "other paragraphs that are flagged": [bool(one.findings) for one in replies if not one.has_major_error],
        "rows of 50 paragraphs by five strong LLMs that are `ok`": [
            ok for one in _STRONGEST for ok in long_rows_ok(of(one))
        ],
        "the same for GPT-4's plain paragraphs": long_rows_ok(of("GPT-4", only_plain=True)),
        "people's translations of plain paragraphs that are `ok`": [not one.findings for one in of("reference", True)],
    }


def all_human_ok() -> list[bool]:
    """Of both halves, with the paragraphs that nobody rated."""
    humans = (one for held_out in (False, True) for one in wmt24("reference", held_out) if is_plain(one.segment.text))
    return [not translation_pipeline.check(one.segment.text, one.text) for one in humans]


def main() -> None:
    replies = rated("--tuned-on" not in sys.argv)
    found = figures(replies) | {"the same for all human translations, rated or not": all_human_ok()}
    print_table(["", "number", "share"], ([name, f"{len(own):,}", share(own)] for name, own in found.items()))
    agreed = defaultdict(list)
    for reply in replies:
        for kind in {(one.kind, one.check) for one in reply.findings}:
            agreed[kind].append(reply.has_major_error)
    rows = [[f"`{check}`", kind, str(len(own)), share(own)] for (kind, check), own in sorted(agreed.items())]
    rows.append(["all paragraphs", "", f"{len(replies):,}", share(one.has_major_error for one in replies)])
    print_table(["check", "kind", "flags", "with a major error"], rows)


if __name__ == "__main__":
    main()
