"""How many rows of real translations a whole run flags: `python -m benchmarks.rows [--show]`.

LaBSE runs on the CPU. Its scores stay in the translation memory, so only the first run is slow.
"""

import sys

import pandas as pd

import translation_pipeline
from benchmarks import existing
from benchmarks.checks import print_table, share
from benchmarks.meaning import ON_THE_CPU
from benchmarks.parallel_texts import wmt24

_PROSE = "the same, without those that are only handles or tags"
_SETTINGS = {"source_lang": "en", "target_lang": "ja", "existing": {"columns": {"en": "ja"}}}


def checked(pairs: list[tuple[str, str]]) -> list[pd.DataFrame]:
    """By the rules, then with the score."""
    table = pd.DataFrame(pairs, columns=["en", "ja"])
    settings = _SETTINGS | {"language_bound": "ignore", "max_flagged_share": 1}
    return [translation_pipeline.translate(table, settings | more) for more in ({}, ON_THE_CPU)]


def main() -> None:
    paragraphs = {part: [(one.segment.text, one.text) for one in wmt24("GPT-4", part)] for part in (True, False)}
    sets = {
        "GPT-4's paragraphs, held out": paragraphs[True],
        "GPT-4's paragraphs, all": (every := paragraphs[True] + paragraphs[False]),
        _PROSE: [pair for pair in every if not all(word[0] in "@#" for word in pair[0].split())],
        **{
            f"{name}, {'held out' if part else 'tuned on'}": existing.pairs(name, part)
            for name in ("Dolly's instructions", "Dolly's answers")
            for part in (True, False)
        },
    }
    tables = {name: checked(pairs) for name, pairs in sets.items()}
    lost = {name: [list(one["translation_status"] != "ok") for one in own] for name, own in tables.items()}
    rows = ([name, str(len(own[0])), *map(share, own)] for name, own in lost.items())
    print_table(["texts", "number", "not `ok`: rules", "with the score"], rows)
    for name, (_, scored) in tables.items() if "--show" in sys.argv else ():
        for row in scored[scored["translation_status"] != "ok"].itertuples():
            print(f"{name} {row.Index}: {row.translation_notes}\n  {row.en!r}\n  {row.ja!r}")


if __name__ == "__main__":
    main()
