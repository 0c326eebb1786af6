"""Chooses the score's limits for LaBSE, and cross-validates that choice: `python -m benchmarks.limits`."""

import asyncio
import json
import os
from functools import cache
from hashlib import sha256
from itertools import product, starmap
from statistics import NormalDist

import numpy as np

from benchmarks.checks import print_table, share
from benchmarks.meaning import ON_THE_CPU
from benchmarks.parallel_texts import is_held_out
from benchmarks.wmt24 import REPLIES
from translation_pipeline.pipeline.scorers.similarity import Limits, Similarity
from translation_pipeline.prompts.exchange import Reply, Request
from translation_pipeline.quality import Hypothesis, review, score_clears
from translation_pipeline.serving.ctranslate2_server.encoder import Encoder
from translation_pipeline_tests.public_data import public

_FOLDS = 5
_GRID = list(starmap(Limits, product((0.55, 0.6, 0.65), (0.45, 0.49, 0.53, 0.57), (0, 0.1, 0.2), (0, 0.015, 0.03))))
# The share to be doubted: at most this of correct replies, and at least this of the others.
_GOALS = {
    "correct: GPT-4's": 0.03,
    "CycleL's, which is nonsense": 0.97,
    "another paragraph's translation": 0.97,
    "one sentence dropped": 0.8,
    "one sentence replaced": 0.85,
    "one sentence added": 0.85,
    "a preamble in unlisted words": 0.85,
}


async def _verdicts(replies: list[Hypothesis]) -> np.ndarray:
    """Whether the rules or the score doubt a reply. A row for each reply, and a column for each of `_GRID`."""
    encoder = Encoder(ON_THE_CPU["score"]["model"], 256, os.cpu_count() or 1)
    vector = cache(lambda text: encoder.embed([encoder.tokens(text)])[0])

    async def ask(request: Request, urgent: bool) -> Reply:
        return Reply("", vectors=list(map(vector, request.to_embed)))

    scorer, verdicts = Similarity(ask, "en", "ja"), np.ones((len(replies), len(_GRID)), bool)
    for row, reply in enumerate(replies):
        findings = review(reply)
        for column, scorer.limits in enumerate(_GRID) if all(score_clears(one, 1) for one in findings) else ():
            score = (await scorer.score(reply.segment.text, reply.text, False)).value
            verdicts[row, column] = score < 0.5 or not all(score_clears(one, score) for one in findings)
    return verdicts


def _best(verdicts: np.ndarray, kinds: np.ndarray) -> int:
    """The column that is most likely to meet every goal on another sample of this size."""
    chances = np.ones(len(_GRID))
    for kind, goal in _GOALS.items():
        own = verdicts[kinds == kind]
        margins = (own.mean(axis=0) - goal) * (-1 if kind.startswith("correct") else 1)
        chances *= list(map(NormalDist(sigma=(goal * (1 - goal) / len(own)) ** 0.5).cdf, margins))
    return int(chances.argmax())


def main() -> None:
    rows = map(json.loads, public("wmt24-ja/segments.jsonl").read_text(encoding="utf-8").splitlines())
    document_of = {row["source"]: row["document"] for row in rows}
    replies = [(kind, one) for kind, own in REPLIES.items() for held_out in (False, True) for one in own(held_out)]
    kinds, documents = np.array([(kind, document_of[one.segment.text]) for kind, one in replies]).T
    verdicts = asyncio.run(_verdicts([one for _, one in replies]))

    in_order = sorted(set(documents), key=lambda name: sha256(name.encode()).digest())
    folds, doubted = np.array([in_order.index(name) % _FOLDS for name in documents]), np.zeros(len(replies), bool)
    for inside in (folds == fold for fold in range(_FOLDS)):
        doubted[inside] = verdicts[inside, _best(verdicts[~inside], kinds[~inside])]
    tuned_on = np.array([not is_held_out(name, 4) for name in documents])
    chosen = _best(verdicts[tuned_on], kinds[tuned_on])
    print(f"Chosen without the held-out documents: {_GRID[chosen]}\n")
    print_table(
        ["reply", "replies", "doubted by rules", "with the score, cross-validated", "with the chosen limits"],
        (
            [
                kind,
                str((kinds == kind).sum()),
                share(bool(review(one)) for own, one in replies if own == kind),
                share(doubted[kinds == kind]),
                share(verdicts[kinds == kind, chosen]),
            ]
            for kind in REPLIES
        ),
    )


if __name__ == "__main__":
    main()
