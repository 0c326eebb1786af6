import json
import re
import textwrap
from itertools import groupby

import pytest

from translation_pipeline.text import Assembled
from translation_pipeline_tests.public_data import ntrex, public
from translation_pipeline_tests.text.translators import (
    SITE_PARSER,
    commonmark_examples,
    katakana,
    structure,
    texts,
    translate,
)

pytestmark = pytest.mark.slow
T5 = {"single_sentences": True, "placeholder": "X{}X", "budget": 400}


def json_lines(relative):
    return [json.loads(line) for line in public(relative).read_text(encoding="utf-8").splitlines()]


def news_documents():
    names = public("ntrex/DOCUMENT_IDS.tsv").read_text(encoding="utf-8").split()
    groups = groupby(zip(names, ntrex("en"), strict=True), lambda pair: pair[0])
    return [[" ".join(line.split()) for _, line in group] for _, group in groups]


def latin_letters(page):
    inline = (child for token in SITE_PARSER.parse(page) for child in token.children or [])
    return sum(len(re.findall("[A-Za-z]", child.content)) for child in inline if child.type == "text")


def test_commonmark_examples_come_back_identical():
    examples = commonmark_examples()
    assert len(examples) == 655
    assert [example for example in examples if translate(example, str).text != example] == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_commonmark_examples_keep_their_structure_or_say_so(line_end):
    examples = [example.replace("\n", line_end) for example in commonmark_examples()]
    results = [(example, translate(example, katakana)) for example in examples]
    broken = [result for example, result in results if structure(result.text) != structure(example)]
    print(f"{len(examples) - len(broken)} of {len(examples)} keep their structure")
    assert all(result.findings for result in broken)
    assert sum(bool(result.findings) for _, result in results) <= 1


@pytest.mark.parametrize("changes", [{}, T5], ids=["paragraphs", "sentences"])
@pytest.mark.integration
def test_vite_pages_keep_their_structure_and_lose_their_english(changes):
    pages = [path.read_text(encoding="utf-8") for path in public("vite-docs/en").rglob("*.md")]
    results = [translate(page, katakana, **changes) for page in pages]
    assert len(pages) == 33
    for page, result in zip(pages, results, strict=True):
        assert result.findings == ()
        assert structure(result.text, SITE_PARSER) == structure(page, SITE_PARSER)
    left = sum(latin_letters(result.text) for result in results) / sum(map(latin_letters, pages))
    print(f"{left:.2%} of the prose is left")
    assert left <= 0.02


@pytest.mark.integration
def test_gsm8k_answers_keep_their_markers_and_lines():
    markers = re.compile(r"<<.*?>>|#### .*|\n")
    for answer in (row["answer"] for row in json_lines("gsm8k/test.jsonl")):
        result = translate(answer, katakana)
        assert (markers.findall(result.text), result.findings) == (markers.findall(answer), ())
        assert not re.search("[A-Za-z]{3}", result.text)


def test_chat_answers_keep_their_code_and_lines():
    rows = json_lines("mt-bench/reference_answer.gpt-4.jsonl")
    for answer in (turn for row in rows for turn in row["choices"][0]["turns"]):
        result = translate(answer, katakana)
        assert (structure(result.text), result.findings) == (structure(answer), ())
        assert result.text.count("\n") == answer.count("\n")


def test_news_with_a_sentence_a_line_is_split_at_its_lines():
    for lines in news_documents():
        assert texts("\n".join(lines), format="text") == texts("\n\n".join(lines), format="text")


@pytest.mark.parametrize("width", [50, 72, 100])
def test_hard_wrapped_news_is_split_as_if_it_were_not(width):
    paragraphs = [" ".join(lines[start : start + 2]) for lines in news_documents() for start in range(1, len(lines), 2)]
    wrapped = [textwrap.fill(each, width, break_on_hyphens=False, break_long_words=False) for each in paragraphs]
    same = sum(texts(one) == texts(other) for one, other in zip(wrapped, paragraphs, strict=True))
    print(f"{same} of {len(paragraphs)} paragraphs at {width} columns")
    assert same >= 0.95 * len(paragraphs)


def test_indented_news_is_split_as_if_it_were_not():
    for lines in news_documents():
        assert texts("\n\n".join(f"\t{line}" for line in lines)) == texts("\n\n".join(lines))


def test_python_programs_with_no_fence_are_kept():
    outputs = [row["output"] for row in json.loads(public("code-alpaca/train.json").read_text(encoding="utf-8"))]
    programs = [each for each in outputs if each.startswith(("def ", "import ", "class "))]
    assert len(programs) == 276
    assert sum(translate(each, katakana) == Assembled(each) for each in programs) >= 0.97 * len(programs)
