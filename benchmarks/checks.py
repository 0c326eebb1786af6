"""False positives, detection rates and cost of every check on a reply: `python -m benchmarks.checks [--tuned-on]`."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, NamedTuple

from benchmarks import spoilers
from benchmarks.parallel_texts import (
    chat_lines,
    documentation,
    paragraphs,
    published,
    questions,
    sentences,
    tool_descriptions,
    wmt24,
    word_problems,
)
from translation_pipeline.quality import Hypothesis, review, unwrap
from translation_pipeline.quality.pair import Pair
from translation_pipeline.quality.reviewing import CHECKS as MODULES

CHECKS = {module.__name__.rpartition(".")[2]: module.check for module in MODULES}
GOOD: dict[str, Callable[[], list[Hypothesis]]] = {
    "NTREX en→ja": partial(sentences, "en", "ja"),
    "NTREX en→de": partial(sentences, "en", "de"),
    "NTREX ja→en": partial(sentences, "ja", "en"),
    "NTREX de→en": partial(sentences, "de", "en"),
    "NTREX de→ja": partial(sentences, "de", "ja"),
    "NTREX paragraphs en→ja": partial(paragraphs, "en", "ja"),
    "NTREX paragraphs en→de": partial(paragraphs, "en", "de"),
    "MGSM en→ja": partial(word_problems, "en", "ja"),
    "MGSM en→de": partial(word_problems, "en", "de"),
    "Vite docs en→ja": documentation,
    "WMT24's chat lines, rated 90 or higher": chat_lines,
}
# Each of these has a part that the checks were tuned on, and a part that is held out.
SPLIT: dict[str, Callable[[bool], list[Hypothesis]]] = {
    "WMT24, human": partial(wmt24, "reference"),
    "WMT24, GPT-4": partial(wmt24, "GPT-4"),
    "Dolly's instructions": partial(published, "dolly", "instruction"),
    "TruthfulQA's questions, six models": partial(questions, answered=False),
    "agents-docs' segments": partial(published, "agents-docs", "text"),
    "tool descriptions, model-written": tool_descriptions,
}


class Trial(NamedTuple):
    """A kind of bad reply, and the check that is meant for it."""

    check: str
    spoil: spoilers.Spoiler | None  # None: the human translation into the other language
    texts: Callable[[str, str], list[Hypothesis]] = sentences


TRIALS = {
    "no words": Trial("empty", spoilers.empty),
    "cut to 30–70%, with a normal finish": Trial("cut_off", spoilers.cut),
    "the source": Trial("echo", spoilers.echo),
    "German for Japanese, or the reverse": Trial("wrong_language", None),
    "Chinese": Trial("wrong_language", spoilers.chinese),
    "kana removed": Trial("wrong_language", spoilers.without_kana),
    "second half left in English": Trial("wrong_language", spoilers.half_translated),
    "exact loop": Trial("loop", spoilers.exact_loop),
    "loop with variations": Trial("loop", spoilers.varied_loop),
    "preamble": Trial("preamble", spoilers.preamble),
    "trailing note": Trial("note", spoilers.note),
    "leaked reasoning": Trial("reasoning", spoilers.reasoning),
    "refusal": Trial("answer", spoilers.refusal),
    "word problem solved": Trial("answer", spoilers.solution, word_problems),
    "one sentence of a paragraph dropped": Trial("length", spoilers.dropped_sentence, paragraphs),
    "placeholder lost, doubled or invented": Trial("spans", spoilers.broken_span),
    "one number changed": Trial("numbers", spoilers.changed_number),
    "unit or currency changed": Trial("units", spoilers.changed_unit, word_problems),
    "markup added": Trial("structure", spoilers.added_markup),
    "term not used": Trial("glossary", spoilers.unused_term),
}


def spoiled(trial: Trial, target_lang: str, every: int = 1) -> list[Hypothesis]:
    """The trial's bad replies, the same in each run."""
    if trial.spoil is None:
        other = trial.texts("en", "de" if target_lang == "ja" else "ja")
        return [replace(candidate, target_lang=target_lang) for candidate in other[::every]]
    random = Random(0)
    return [bad for good in trial.texts("en", target_lang)[::every] if (bad := trial.spoil(good, random))]


def main() -> None:
    held_out = "--tuned-on" not in sys.argv
    good = {name: texts() for name, texts in GOOD.items()} | {name: texts(held_out) for name, texts in SPLIT.items()}
    print_table(["translations", "texts", "not `ok`", "by check"], (_false_alarms(*one) for one in good.items()))
    answered = questions(held_out, answered=True)
    caught = ["a model obeyed the text", str(len(answered)), share(bool(review(one)) for one in answered)]
    print_table(["real bad replies", "texts", "caught"], [caught])
    print_table(
        ["bad reply", "check", "ja: this check", "ja: any check", "de: this check", "de: any check"],
        map(_catches, TRIALS),
    )
    print_table(
        ["wrapper", "ja: restored exactly", "de: restored exactly"], map(_restored, ["preamble", "trailing note"])
    )
    print_table(["µs a sentence", "en→ja", "en→de"], _costs())


def _false_alarms(name: str, candidates: list[Hypothesis]) -> list[str]:
    verdicts = [{finding.check for finding in review(candidate) if finding.severity} for candidate in candidates]
    counts = {check: sum(check in verdict for verdict in verdicts) for check in CHECKS}
    by_check = ", ".join(f"{check} {count}" for check, count in counts.items() if count)
    return [name, f"{len(verdicts):,}", share(map(bool, verdicts)), by_check]


def _catches(name: str) -> list[str]:
    trial = TRIALS[name]
    row = [name, f"`{trial.check}`"]
    for target_lang in ("ja", "de"):
        verdicts = [{finding.check for finding in review(bad)} for bad in spoiled(trial, target_lang)]
        row += [share(trial.check in verdict for verdict in verdicts), share(map(bool, verdicts))]
    return row


def _restored(name: str) -> list[str]:
    pairs = (zip(spoiled(TRIALS[name], code), sentences("en", code), strict=True) for code in ("ja", "de"))
    return [name, *(share(unwrap(bad) == good.text.strip() for bad, good in of_language) for of_language in pairs)]


def _costs() -> list[list[str]]:
    candidates = [sentences("en", target_lang) for target_lang in ("ja", "de")]
    pairs = [[Pair(candidate) for candidate in of_language] for of_language in candidates]
    return [
        ["measuring both texts", *(_microseconds(Pair, inputs) for inputs in candidates)],
        *([f"`{name}`", *(_microseconds(check, inputs) for inputs in pairs)] for name, check in CHECKS.items()),
        ["whole review", *(_microseconds(review, inputs) for inputs in candidates)],
    ]


def _microseconds(function: Callable[[Any], object], inputs: Sequence[object]) -> str:
    """The mean processor time of a call, in the best of five passes."""
    passes = []
    for _ in range(5):
        began = time.process_time()
        for one in inputs:
            function(one)
        passes.append(time.process_time() - began)
    return f"{min(passes) / len(inputs) * 1e6:.1f}"


def share(outcomes: Iterable[bool]) -> str:
    results = list(outcomes)
    return f"{sum(results) / len(results):.1%}" if results else "–"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    main()
