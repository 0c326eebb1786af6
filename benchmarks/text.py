"""Measures what reaches the model and what does not: python -m benchmarks.text [tuning]

The figures are for items that no rule was tuned on: the odd-numbered half, and of Code Alpaca every fourth row.
With `tuning` they are for the even-numbered half.
"""

import json
import random
import re
import sys
import textwrap
from itertools import groupby

from tabulate import tabulate

from translation_pipeline.prompts import FAMILIES
from translation_pipeline.text import SegmentOptions, segment_text
from translation_pipeline_tests.public_data import ntrex, public
from translation_pipeline_tests.text.translators import katakana, pack_of, runs_of

BUDGET = FAMILIES["chat"].segment_chars
OPTIONS = SegmentOptions("en", "ja", "markdown", BUDGET)
# Code Alpaca has no labels. These two patterns choose the outputs, and share nothing with the product's rules.
_SENTENCE = re.compile(
    r"^(?:\d\. |- )?[A-Z][a-z]*,?(?: [\w'\"-]+,?){2}(?: [a-z]+){2}|\A[A-Z][a-z]+ .{80}", re.MULTILINE
)
_PROGRAM = re.compile(r"\w\(|[;{}]\s*$|^\s*\w+ ?= ?\S|^(?:SELECT|UPDATE|DELETE|import) |</\w+>", re.MULTILINE)
_INDENTS = {
    "not indented": lambda lines: "\n\n".join(lines),
    "one line, after a tab": lambda lines: "\t" + " ".join(lines),
    "each line after a tab": lambda lines: "\n".join(f"\t{line}" for line in lines),
    "each paragraph after four spaces": lambda lines: "\n\n".join(f"    {line}" for line in lines),
    "wrapped and indented": lambda lines: "\n\n".join(textwrap.indent(textwrap.fill(line), "    ") for line in lines),
    "indented below a headline": lambda lines: "\n\n\t".join(lines),
}


def translate(source):
    document = segment_text(source, OPTIONS)
    return document.assemble([katakana(each.text) for each in document.segments])


def rows(relative):
    text = public(relative).read_text(encoding="utf-8")
    return json.loads(text) if relative.endswith(".json") else [json.loads(line) for line in text.splitlines()]


def documents(language):
    names = public("ntrex/DOCUMENT_IDS.tsv").read_text(encoding="utf-8").split()
    groups = groupby(zip(names, ntrex(language), strict=True), lambda pair: pair[0])
    return [[line.strip() for _, line in group] for _, group in groups]


def programs(half):
    outputs = (row["output"] for row in rows("code-alpaca/train.json")[half])
    return [each for each in outputs if "```" not in each and _PROGRAM.search(each) and not _SENTENCE.search(each)]


def stays_english(source):
    """Whether three English words in a row are left with no finding."""
    result = translate(source)
    return not result.findings and bool(re.search(r"[A-Za-z]{2,}\s+[A-Za-z]{2,}\s+[A-Za-z]{2,}", result.text))


def code_figures(half):
    part = slice(3, None, 4) if half.start else half
    results = [(source, translate(source)) for source in programs(part)]
    yield "Code Alpaca's programs: identical, no finding", [to.text == at and not to.findings for at, to in results]
    yield "the same: changed, no finding", [to.text != at and not to.findings for at, to in results]


def prose_figures(half):
    news = documents("en")[half]
    for name, arrange in _INDENTS.items():
        yield f"NTREX documents, {name}: English left, no finding", [stays_english(arrange(each)) for each in news]
    for name, indent in (("not indented", ""), ("after a tab", "\t")):
        yield f"NTREX sentences, {name}: the same", [stays_english(indent + line) for each in news for line in each]
    problems = [text for row in rows("gsm8k/test.jsonl")[half] for text in (row["question"], row["answer"])]
    yield "GSM8K questions and answers: the same", list(map(stays_english, problems))


def pack_figures(half):
    answers = [segment_text(row["output"], OPTIONS) for row in rows("llama-factory/alpaca_en_demo.json")]
    firsts = [index == run.start for each in answers for run in runs_of(each, BUDGET) for index in run]
    yield "Alpaca's answers (all): packs for each segment", firsts
    rng = random.Random(0)
    faithful, shifted = [], []
    for english, japanese in zip(documents("en")[half], documents("ja")[half], strict=True):
        document = segment_text("\n\n".join(english), OPTIONS)
        if [each.text for each in document.segments] != english:
            continue
        for run in (run for run in runs_of(document, BUDGET) if len(run) > 2):
            pack, lines = pack_of(document, run), japanese[run.start : run.stop]
            faithful.append(pack.unpack("\n\n".join(lines)) == lines)
            shifted.append(pack.unpack("\n\n".join(_shifted(lines, rng))) is None)
    yield "NTREX packs with the human translation: unpacked", faithful
    yield "the same with two paragraphs joined and another divided: refused", shifted


def _shifted(lines, rng):
    joined, divided = rng.sample(range(len(lines) - 1), 2)
    lines = [*lines[:joined], lines[joined] + lines[joined + 1], *lines[joined + 2 :]]
    middle = len(lines[divided]) // 2
    return [*lines[:divided], lines[divided][:middle], lines[divided][middle:], *lines[divided + 1 :]]


def main():
    half = slice(0 if sys.argv[1:] == ["tuning"] else 1, None, 2)
    figures = (figure for measure in (code_figures, prose_figures, pack_figures) for figure in measure(half))
    table = [(name, f"{sum(hits)} of {len(hits)}", f"{sum(hits) / len(hits):.1%}") for name, hits in figures]
    print(tabulate(table, ["data", "count", "share"], tablefmt="github"))


if __name__ == "__main__":
    main()
