"""How often exchanged blocks of a pack are seen: `python -m benchmarks.order [--tuned-on]`."""

import sys
from collections.abc import Callable
from random import Random

from benchmarks.checks import print_table
from benchmarks.parallel_texts import is_held_out, public_rows, wmt24
from translation_pipeline.text.align.order import disorder
from translation_pipeline_tests.public_data import ntrex, public

Pairs = list[tuple[str, str]]


def _sentences(held_out: bool) -> Pairs:
    names = public("ntrex/DOCUMENT_IDS.tsv").read_text(encoding="utf-8").splitlines()
    lines = zip(names, ntrex("en"), ntrex("ja"), strict=True)
    return [(source, text) for name, source, text in lines if is_held_out(name) == held_out]


def _questions_and_answers(held_out: bool) -> Pairs:
    rows = (row for row in public_rows("translated/dolly.jsonl") if is_held_out(str(row["id"])) == held_out)
    return [
        (row[one], row[f"{one}_ja"]) for row in rows if "\n" not in row["output"] for one in ("instruction", "output")
    ]


PACKS: dict[str, Callable[[bool], Pairs]] = {
    "NTREX's sentences": _sentences,
    "GPT-4's paragraphs": lambda held_out: [(one.segment.text, one.text) for one in wmt24("GPT-4", held_out)],
    "Dolly's questions and answers": _questions_and_answers,
}


def rates(pairs: Pairs, blocks: int) -> tuple[int, float, float]:
    """The packs; the share of them that is refused as it is, and with two neighbours exchanged."""
    random, starts, refused, seen = Random(0), range(0, len(pairs) - blocks + 1, blocks), 0, 0
    for start in starts:
        sources, texts = map(list, zip(*pairs[start : start + blocks], strict=True))
        refused += disorder(sources, texts, "en", "ja") > 0
        at = random.randrange(blocks - 1)
        texts[at : at + 2] = texts[at + 1], texts[at]
        seen += disorder(sources, texts, "en", "ja") > 0
    return len(starts), refused / len(starts), seen / len(starts)


def main() -> None:
    found = {
        (name, size): rates(own("--tuned-on" not in sys.argv), size) for name, own in PACKS.items() for size in (2, 6)
    }
    lines = (
        [name, str(size), str(packs), f"{refused:.1%}", f"{seen:.1%}"]
        for (name, size), (packs, refused, seen) in found.items()
    )
    print_table(["texts", "blocks", "packs", "good packs refused", "exchanges seen"], lines)


if __name__ == "__main__":
    main()
