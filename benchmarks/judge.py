"""Measures a judge against the people who rated WMT24's Japanese: `python -m benchmarks.judge URL`.

A reply is bad if its first rater marked a major error. Set VLLM_API_KEY if the server needs a key.
"""

import argparse
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from random import Random
from typing import Any

import pandas as pd

import translation_pipeline
from benchmarks.checks import print_table, share
from benchmarks.meaning import ON_THE_CPU, Checkers
from benchmarks.parallel_texts import public_rows
from translation_pipeline.errors import PipelineError
from translation_pipeline.quality import Hypothesis
from translation_pipeline.serving.listing import served_models
from translation_pipeline.settings import ServerSettings
from translation_pipeline.text import Segment

Opinion = tuple[bool, float]  # whether it flags a reply, and a value that is higher for a better one


def is_bad(row: dict[str, Any]) -> bool:
    return row["ratings"][0]["major"] > 0


def sample(rows: list[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    """Half of them are bad. None of the measures depends on that share, and few replies are bad."""
    kinds = ([row for row in rows if is_bad(row) == kind] for kind in (True, False))
    return [row for own in kinds for row in Random(0).sample(own, min(max(count // 2, 1), len(own)))]


def rated_twice(rows: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """A row with another rating of the same words, which two systems may both have written. In both orders."""
    alike = defaultdict(list)
    for row in rows:
        alike[row["source"], row["translation"]] += [row | {"ratings": [rating]} for rating in row["ratings"]]
    return ((first, second["ratings"][0]) for own in alike.values() for first, second in permutations(own[:2], 2))


def auc(bad: Sequence[float], good: Sequence[float]) -> float:
    """The chance that a good reply gets a higher value than a bad one. A tie counts half."""
    ranks = pd.Series([*good, *bad]).rank()[: len(good)]
    return float((ranks.sum() - len(good) * (len(good) + 1) / 2) / (len(good) * len(bad)))


def measures(name: str, rows: list[dict[str, Any]], opinions: list[Opinion]) -> list[str]:
    bad, good = (
        [one for row, one in zip(rows, opinions, strict=True) if is_bad(row) == kind] for kind in (True, False)
    )
    flagged = (share(flags for flags, _ in own) for own in (bad, good))
    area = auc([value for _, value in bad], [value for _, value in good])
    return [name, f"{len(bad):,}", f"{len(good):,}", *flagged, f"{area:.2f}"]


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a chat server's address, such as http://127.0.0.1:8000")
    parser.add_argument("--model", help="default: the first that the server lists")
    parser.add_argument("--replies", type=int, default=400, metavar="N", help="how many to judge (default: 400)")
    parser.add_argument("--no-score", action="store_true", help="leave out LaBSE, which is 1.9 GB and runs on the CPU")
    flags = parser.parse_args(words)
    everything = public_rows("wmt24-ja/errors.jsonl")
    rows = sample(everything, flags.replies)
    replies = [Hypothesis(Segment(row["source"]), row["translation"], "en", "ja") for row in rows]
    try:
        url, key = str(ServerSettings(url=flags.url).url), os.environ.get("VLLM_API_KEY", "").strip()
        model = flags.model or next(iter(served_models(url, key, [key] if key else [])), "")
        judge = {"judge": {"model": model, "server": {"url": url}}}
        checkers = Checkers(judge if flags.no_score else judge | ON_THE_CPU, replies)
    except (PipelineError, ValueError) as error:
        raise SystemExit(str(error)) from None

    findings = [translation_pipeline.check(row["source"], row["translation"]) for row in rows]
    table = [measures("the rules", rows, [(bool(own), -len(own)) for own in findings])]
    for name, scores in checkers.scores.items():
        table.append(
            measures(f"the {name}", rows, [(scores[one] < checkers.limits[name], scores[one]) for one in replies])
        )
    firsts, seconds = zip(*rated_twice(everything), strict=True)
    table.append(measures("a second rater", list(firsts), [(one["major"] > 0, one["score"]) for one in seconds]))
    print_table(["checker", "bad replies", "other replies", "recall", "false alarms", "AUC"], table)
    print(f"{model} gave no verdict on {checkers.unanswered['judge']:,} replies, which count as flagged.")
    print("Few replies have a second rating. The data's SOURCES.md gives 26% and 4.5% for all of WMT24's documents.")


if __name__ == "__main__":
    main()
