"""Seeded random documents."""

import random
import re

import pytest

from translation_pipeline.text import segment_text
from translation_pipeline.text.document import SegmentedText
from translation_pipeline.text.markdown.blocks import read_markdown
from translation_pipeline.text.markdown.structure import block_difference
from translation_pipeline_tests.text.translators import (
    katakana,
    options,
    pack_of,
    reassemble,
    runs_of,
    structure,
    translate,
)

SCRAPS = [
    *[
        "word",
        "Two words",
        "語です。",
        "é",
        ". ",
        ", ",
        "? ",
        " ",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\t",
        "    ",
        "\u3000",
        "\u2028",
        "\x00",
        "￼",
        "\ufeff",
        "1. ",
        "- ",
        "> ",
        "# ",
    ],
    *[
        "*",
        "**",
        "_",
        "~~",
        "`",
        "```",
        "$",
        "$$",
        "\\",
        "\\(",
        "\\)",
        "[",
        "]",
        "](a)",
        "![",
        "[1]",
        "X1X",
        "<",
        ">",
        "<b>",
        "</b>",
        "<div>",
        "<!--",
        "-->",
        "&amp;",
        "{{",
        "}}",
        "{#a}",
        "|",
        "7",
    ],
    *["|-|\n", "---\n", "title: ", '"', "'", ":::tip ", "!!! note\n", "[a]: b\n", "[a]", "[^a]: ", "<eos>", "a.io/b"],
]
# What is found before Markdown is parsed.
MORE_SCRAPS = [
    *["Human: ", "\nAssistant: ", "<think>", "</think>", "A. ", "B) ", "(A) ", "\nB. ", "f(x);", "x = ", "{", "}"],
    *["\\textbf{", "\\text{ some words}", "\\section{", "\\item ", "\\N", "\n$$a$$\n", "[[", "]]", "[[a b|", "pip "],
    *["{n, plural, one {# cat}}", '<Box title="a b">', "go(a=1)", "SELECT a FROM b", '"""', "Go on.", "# a"],
    *["\x05", "\x07\x02\x04", "\x0e"],
]
INLINE = ["{}", "{}", "{},", "**{}**", "*{}*", "_{}_", "~~{}~~", "[{}](a_b.md#c)", "<b>{}</b>", "({})", '"{}"']
BLOCKS = ["{}", "# {}", "- {}\n  - {}", "1. {}\n\n   ```\n   a b\n   ```", "> {}", "| {} | {} |\n|-|-|", "<p>{}</p>"]


def soup(rng):
    return "".join(rng.choices(SCRAPS, k=rng.randint(1, 25)))


def phrase(rng, depth=0):
    words = [rng.choice(["cat", "The dog", "it ran.", "`x*y`", "![a map](m.png)"]) for _ in range(rng.randint(1, 3))]
    if depth < 2:
        words += [rng.choice(INLINE).format(phrase(rng, depth + 1)) for _ in range(rng.randint(0, 2))]
    return " ".join(rng.sample(words, len(words)))


def page(rng):
    return "\n\n".join(rng.choice(BLOCKS).format(phrase(rng), phrase(rng)) for _ in range(rng.randint(1, 3)))


def settings(rng):
    return {
        "format": rng.choice(["markdown", "markdown", "text"]),
        "budget": rng.choice([20, 60, 1000]),
        "single_sentences": rng.random() < 0.3,
        "placeholder": rng.choice(["[{}]", "X{}X"]),
        "context_chars": rng.choice([0, 30]),
    }


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_sound_segments_and_comes_back(seed):
    rng = random.Random(seed)
    for _ in range(400):
        source, changes = soup(rng), settings(rng)
        document = segment_text(source, options(**changes))
        assert document.assemble([each.text for each in document.segments]).text == source
        placeholder = re.compile(r"\[\d+\]" if changes["placeholder"] == "[{}]" else r"X\d+X")
        for each in document.segments:
            found = placeholder.findall(each.text)
            numbered = [changes["placeholder"].format(number + 1) for number in range(len(found))]
            assert found == numbered == list(each.placeholders)
            assert each.text.splitlines() == [each.text.strip()]
            assert len(each.text) <= changes["budget"]
            assert any(map(str.isalpha, placeholder.sub("", each.text)))


@pytest.mark.parametrize("seed", range(2))
def test_assembly_loses_and_invents_nothing(seed):
    """Postprocessing may add only spaces, backslashes, quotation marks and a reference's label."""
    rng = random.Random(seed)
    added = re.compile(r'[\s\\>"]|\[a\]|\[|\]')
    for _ in range(400):
        source = soup(rng)
        assert added.sub("", reassemble(source, **settings(rng))) == added.sub("", source)


@pytest.mark.parametrize("seed", range(2))
def test_a_changed_structure_is_always_reported(seed):
    rng = random.Random(seed)
    reported = 0
    for _ in range(120):
        source = page(rng)
        result = translate(source, katakana, single_sentences=rng.random() < 0.5)
        assert result.findings or structure(result.text) == structure(source)
        reported += bool(result.findings)
    assert reported <= 6


def test_the_shortcut_for_plain_lines_changes_nothing():
    rng = random.Random(0)
    scraps = [*SCRAPS, *MORE_SCRAPS, *["word ", "Two", "%", ":", "s", "www", "1", ")", "!", "-"] * 12]
    for _ in range(1500):
        source, translation = ("".join(rng.choices(scraps, k=rng.randint(1, 5))) for _ in range(2))
        how = options(**settings(rng))
        quick, full = segment_text(source, how), SegmentedText(source, how)
        assert quick.segments == full.segments
        if len(full.segments) == 1 and not full.segments[0].placeholders:
            assert quick.assemble([translation]) == full.assemble([translation])


def test_the_shortcut_for_lines_that_open_alike_changes_nothing():
    rng, changed = random.Random(0), 0
    for _ in range(1500):
        source = rng.choice([mixture, page])(rng)
        translation = re.sub("word|cat|Two", lambda _: rng.choice([*SCRAPS, *["語"] * 60]), source)
        outline = read_markdown(source).outline
        changed += (is_changed := read_markdown(translation).outline != outline)
        assert bool(block_difference(outline, source, translation)) == is_changed
    assert changed > 20


def mixture(rng):
    return "".join(rng.choices([*SCRAPS, *MORE_SCRAPS, *["word ", "\n"] * 10], k=rng.randint(1, 25)))


@pytest.mark.parametrize("seed", range(2))
def test_hidden_parts_come_back_and_reach_no_model(seed):
    rng = random.Random(seed)
    added = re.compile(r'[\s\\>"]|\[a\]|\[|\]')
    for _ in range(400):
        source, changes = mixture(rng), {**settings(rng), "patterns": rng.choice([(), ("word",), (r"(?s)T.*?\.",)])}
        assert added.sub("", reassemble(source, **changes)) == added.sub("", source)
        assert not any(
            re.search(r"[\x00-\x08\x0e]", each.text) for each in segment_text(source, options(**changes)).segments
        )


@pytest.mark.parametrize("seed", range(2))
def test_an_unchanged_pack_unpacks_to_its_segments(seed):
    rng = random.Random(seed)
    for _ in range(300):
        document = segment_text(rng.choice([mixture, page])(rng), options(budget=rng.choice([60, 1000])))
        runs = runs_of(document, budget := rng.choice([40, 1000]))
        assert [index for run in runs for index in run] == list(range(len(document.segments)))
        for run in (part for whole in runs for part in (whole, whole[1:], whole[:-1]) if len(part) > 1):
            pack = pack_of(document, run)
            assert len(pack.segment.text) <= budget
            assert re.findall(r"\[\d+\]", pack.segment.text) == list(pack.segment.placeholders)
            assert pack.unpack(pack.segment.text) == [document.segments[index].text for index in run]
