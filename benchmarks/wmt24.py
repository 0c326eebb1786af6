"""How often the rules flag real and spoiled translations of WMT24's paragraphs: `python -m benchmarks.wmt24`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from benchmarks import spoilers
from benchmarks.checks import print_table, share
from benchmarks.parallel_texts import wmt24
from translation_pipeline.quality import Hypothesis, review

# Model-written, and avoiding the words that the checks list.
_OPENINGS = ["お待たせしました。", "では、始めます。", "できるだけ自然な表現にしてみました。", "内容はこうなります。"]


def _spoiled(spoil: spoilers.Spoiler, held_out: bool) -> list[Hypothesis]:
    random = Random(0)
    return [bad for good in wmt24("GPT-4", held_out) if (bad := spoil(good, random))]


def _mixed(mix: Callable[[list[str], list[str], Random], list[str]], held_out: bool) -> list[Hypothesis]:
    """GPT-4's sentences mixed with those of another paragraph."""
    random, replies = Random(0), wmt24("GPT-4", held_out)
    others = replies[len(replies) // 2 :] + replies[: len(replies) // 2]
    return [
        replace(good, text="".join(mix(spoilers.sentences(good.text), spoilers.sentences(other.text), random)))
        for good, other in zip(replies, others, strict=True)
    ]


def _with_other_sentence(own: list[str], other: list[str], random: Random, replaced: int) -> list[str]:
    place = random.randrange(len(own))
    return [*own[:place], random.choice(other), *own[place + replaced :]]


REPLIES: dict[str, Callable[[bool], list[Hypothesis]]] = {
    "correct: the human translation": partial(wmt24, "reference"),
    "correct: GPT-4's": partial(wmt24, "GPT-4"),
    "CycleL's, which is nonsense": partial(wmt24, "CycleL"),
    "another paragraph's translation": partial(_mixed, lambda own, other, random: other),
    "cut to 30–70%": partial(_spoiled, spoilers.cut),
    "one number changed": partial(_spoiled, spoilers.changed_number),
    "one sentence dropped": partial(_spoiled, spoilers.dropped_sentence),
    "one sentence replaced": partial(_mixed, partial(_with_other_sentence, replaced=1)),
    "one sentence added": partial(_mixed, partial(_with_other_sentence, replaced=0)),
    "a preamble in unlisted words": partial(_mixed, lambda own, other, random: [random.choice(_OPENINGS), *own]),
}


def main() -> None:
    print_table(["reply", "not `ok`: held out", "not `ok`: tuned on"], map(_row, REPLIES))


def _row(name: str) -> list[str]:
    parts = (REPLIES[name](held_out) for held_out in (True, False))
    return [
        name,
        *(f"{share(any(each.severity for each in review(one)) for one in part)} of {len(part)}" for part in parts),
    ]


if __name__ == "__main__":
    main()
