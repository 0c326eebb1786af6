"""How well translations that others made are checked: `python -m benchmarks.existing [--tuned-on]`."""

import re
import sys
from collections.abc import Callable
from random import Random

from benchmarks.checks import print_table, share
from benchmarks.parallel_texts import is_held_out, public_rows
from translation_pipeline.quality import review_whole
from translation_pipeline.text import SegmentOptions

OPTIONS = SegmentOptions("en", "ja", "markdown", 1200)
SETS = {
    "agents-docs": ("agents-docs", "text"),
    "polymath": ("polymath", "text"),
    "jhumaneval": ("jhumaneval", "text"),
    "Dolly's instructions": ("dolly", "instruction"),
    "Dolly's answers": ("dolly", "output"),
}
Spoiler = Callable[[str, str, Random], str | None]
_FENCE = re.compile(r"```.*?```", re.S)


def pairs(name: str, held_out: bool) -> list[tuple[str, str]]:
    file, column = SETS[name]
    rows = (row for row in public_rows(f"translated/{file}.jsonl") if is_held_out(str(row["id"])) == held_out)
    return [(row[column], row[f"{column}_ja"]) for row in rows if row[column].strip()]


def is_flagged(source: str, translation: str) -> bool:
    return any(one.severity for one in review_whole(source, translation, OPTIONS))


def _outside_fences(pattern: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(pattern, _FENCE.sub(lambda fence: " " * len(fence[0]), text), re.M))


def _one_character_changed(pattern: str) -> Spoiler:
    def spoil(_: str, translation: str, random: Random) -> str | None:
        spans = _outside_fences(pattern, translation)
        words = r"\\text\{[^}]*\}|\\[A-Za-z]+|([A-Za-z\d])"  # neither prose nor a command's name
        places = [span.start() + one.start() for span in spans for one in re.finditer(words, span[0]) if one[1]]
        if not places:
            return None
        old = translation[at := random.choice(places)]
        new = random.choice([one for one in ("123456789" if old.isdigit() else "abckmnxyz") if one != old])
        return translation[:at] + new + translation[at + 1 :]

    return spoil


def _lost_item(_: str, translation: str, random: Random) -> str | None:
    items = _outside_fences(r"^ *(?:[-*]|\d+\.) .*\n?", translation)
    return translation[: (item := random.choice(items)).start()] + translation[item.end() :] if items else None


SPOILERS: dict[str, Spoiler] = {
    "a character of a code span changed": _one_character_changed(r"`[^`\n]+`"),
    "a character of a formula changed": _one_character_changed(r"\$\$[^$]+\$\$|\$[^$]+\$"),
    "a list item lost": _lost_item,
    "the text left in English": lambda source, *_: source,
}


def spoiled(name: str, held_out: bool) -> list[tuple[str, str]]:
    """Of the texts of agents-docs and polymath that are `ok`, three tries for each."""
    random, good = Random(0), [one for own in list(SETS)[:2] for one in pairs(own, held_out) if not is_flagged(*one)]
    tries = ((source, SPOILERS[name](source, text, random)) for source, text in good for _ in range(3))
    return list(dict.fromkeys((source, bad) for source, bad in tries if bad is not None))


def main() -> None:
    held_out = "--tuned-on" not in sys.argv
    good = {name: [not is_flagged(*one) for one in pairs(name, held_out)] for name in SETS}
    print_table(["texts", "number", "`ok`"], ([name, str(len(own)), share(own)] for name, own in good.items()))
    bad = {name: [is_flagged(*one) for one in spoiled(name, held_out)] for name in SPOILERS}
    print_table(["spoiled by", "number", "flagged"], ([name, str(len(own)), share(own)] for name, own in bad.items()))


if __name__ == "__main__":
    main()
