"""Prose that must reach the model, though it stands in markup. The test translator writes in capitals."""

import pytest

from translation_pipeline.text import Assembled
from translation_pipeline_tests.text.translators import reply, texts, translate

CASES = {
    "latex style": (r"we use \textbf{rain \emph{water}} here", r"WE USE \textbf{RAIN \emph{WATER}} HERE"),
    "latex footnote": (r"so.\footnote{see \href{a.b/c}{this}} ok", r"SO.\footnote{SEE \href{a.b/c}{THIS}} OK"),
    "latex environments": (
        "\\section{one}\n\n\\begin{abstract}\ntwo\n\\end{abstract}\n\n\\begin{itemize}\n\\item three\n\\end{itemize}",
        "\\section{ONE}\n\n\\begin{abstract}\nTWO\n\\end{abstract}\n\n\\begin{itemize}\n\\item THREE\n\\end{itemize}",
    ),
    "latex indented": (
        "\\begin{proof}\n    Let $x$ be even.\n\n    Then it holds.\n\\end{proof}",
        "\\begin{proof}\n    LET $x$ BE EVEN.\n\n    THEN IT HOLDS.\n\\end{proof}",
    ),
    "latex figure": (
        "\\begin{figure}[ht]\n\\includegraphics[width=3cm]{a.png}\n\\caption{moss}\n\\end{figure}",
        "\\begin{figure}[ht]\n\\includegraphics[width=3cm]{a.png}\n\\caption{MOSS}\n\\end{figure}",
    ),
    "words in math": (r"so $\text{price per box} = \text{rank}$", r"SO $\text{PRICE PER BOX} = \text{rank}$"),
    "latex as code": (
        "so `\\text{the price}`\n\n```\n\\text{the price}\n```",
        "SO `\\text{the price}`\n\n```\n\\text{the price}\n```",
    ),
    "escapes": (r"go.\NNobody\ncame \nabla C:\new\name", r"GO.\NNOBODY\nCAME \nabla C:\new\name"),
    "jsx title": ('<Box title="one" type="tip">\ntwo\n</Box>', '<Box title="ONE" type="tip">\nTWO\n</Box>'),
    "indented": (
        "    Jo had $100. She spent 1/5.\n\n\tIt was gone.",
        "    JO HAD $100. SHE SPENT 1/5.\n\n\tIT WAS GONE.",
    ),
    "indented headline": ("\tBoats come home", "\tBOATS COME HOME"),
    "comparison": ("if a<b and it was dry then c>d holds", "IF A<B AND IT WAS DRY THEN C>D HOLDS"),
    "blank to fill": (
        "<please enter your name here>\n\n<<Rising Waters>>",
        "<PLEASE ENTER YOUR NAME HERE>\n\n<<RISING WATERS>>",
    ),
    "real tags": ("a <video controls muted> b", "A <video controls muted> B"),
    "speech": ("[Alice]: Hello\n[Bob]: Goodbye", "[ALICE]: HELLO\n[BOB]: GOODBYE"),
}
SINCE = "Since\n\\[ 7k = 14 \\]\nwe can divide by\n\\[ 7 \\]\nto get it."


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("name", CASES)
def test_prose_in_markup_is_translated(name, line_end):
    source, expected = (text.replace("\n", line_end) for text in CASES[name])
    assert translate(source) == Assembled(expected)


def test_an_embedded_translation_cannot_end_its_place():
    assert reply(r"$\text{half price}$", "50%}引き").text == r"$\text{50\%\}引き}$"
    assert reply('<Box title="A cat" />', '"猫"').text == '<Box title="&quot;猫&quot;" />'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("[1]なので、[2]で割る。", "\\[ 7k = 14 \\]\nなので、\n\\[ 7 \\]\nで割る。"),
        ("ここで[2]で割る。理由は[1]。", "ここで\n\\[ 7 \\]\nで割る。理由は\n\\[ 7k = 14 \\]。"),
        ("[1] [2] で割る。", "\\[ 7k = 14 \\]\n\\[ 7 \\]\nで割る。"),
    ],
)
def test_a_sentence_across_display_math_is_one_segment(translation, expected, line_end):
    source = SINCE.replace("\n", line_end)
    assert texts(source) == ["Since [1] we can divide by [2] to get it."]
    assert reply(source, translation) == Assembled(expected.replace("\n", line_end))


def test_display_math_between_sentences_is_not_masked():
    assert texts("It is so:\n$$a$$\nwhere it ends.\n$$b$$\nNext") == ["It is so:", "where it ends.", "Next"]


def test_a_heading_that_a_link_points_to_keeps_its_anchor():
    source = "[Go](#clean-up), [on](#clean-up-1)\n\n## Clean up\n\n## Clean up\n\n## Other"
    result = reply(source, "[1]甲[2]、[3]乙[4]", "掃除", "掃除", "他")
    assert result == Assembled(
        "[甲](#clean-up)、[乙](#clean-up-1)\n\n## 掃除 {#clean-up}\n\n## 掃除 {#clean-up-1}\n\n## 他"
    )
    assert reply("[Go](#a)\n\n# A {#a}", "甲", "乙").text == "[甲](#a)\n\n# 乙 {#a}"


@pytest.mark.parametrize(
    "source",
    [
        "Chapter One\n~~~~~~~~~~~\nThe harbour was painted today.\n\nChapter Two\n~~~~~~~~~~~\nThe garden was too.",
        "\\begin{tabular}{c}\nThe harbour was painted today\n\\end{tabular}",
        "It has\n\\begin{tabular}{c}\nThe harbour was painted today\n\\end{tabular}\nin it.",
        r"See \hl{The harbour was painted today} here.",
        "| a |\n|---|\n| b | The harbour was painted today |",
        "$$\nThe harbour was painted today\n$$",
    ],
)
def test_prose_that_was_never_sent_is_reported(source):
    (finding,) = translate(source).findings
    assert (finding.check, finding.detail.split('"')[1]) == ("untranslated", "The harbour was painted today")


@pytest.mark.parametrize(
    "template",
    [
        "```\n{}\n```",
        "See `{}`.",
        "<!-- {} -->",
        "<pre>{}</pre>",
        '[a](b "{}")',
        '<a title="{}">b</a>',
        "So:\n\n    # {}\n\n    go()",
    ],
)
def test_prose_that_is_marked_as_kept_is_not_reported(template):
    assert translate(template.format("The harbour was painted today")).findings == ()


def test_unsent_prose_is_reported_in_other_languages():
    assert translate("例:\n\n    港は今日ペンキを塗られた", source_lang="ja", target_lang="en").findings
    assert not translate("例:\n\n    the harbour was painted today", source_lang="ja", target_lang="en").findings
