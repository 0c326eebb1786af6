"""What must not reach the model. The test translator writes in capitals."""

import pytest

from translation_pipeline.errors import TextError
from translation_pipeline.text import Assembled
from translation_pipeline.text.protect import hiding
from translation_pipeline_tests.text.translators import reply, texts, translate

both_formats = pytest.mark.parametrize("format", ["markdown", "text"])
CODE = [
    "def total(prices):\n    result = 0\n    for price in prices:\n        result += price\n    return result",
    '# Add them up\ndef add(a, b):\n    """Returns the sum.\n\nBoth are numbers."""\n\n    return a + b\n\n# Output: 3',
    "class Person\n{\n private:\n   string name;\n};",
    "// Say hello to the user\nfunction greet(name) {\n  /* it is that\n  simple */\n  return `hello ${name}`;\n}",
    "def odd?(number)\n  if number.odd?\n    true\n  end\nend",
    "function build(\n  config?: Config,\n): Promise<Output>",
    "rows = [[1, 2],\n        [3, 4]]",
    "  if value in seen:\n    continue\n  else:\n    pass\n",
    "p {\n  font-weight: bold;\n}",
    '(defun square (x)\n  "Square a number."\n  (* x x))\n\n(print (square 4))',
    "name: build\n\njobs:\n  test:\n    steps:\n      - name: Run the tests\n        run: make test",
    "version: 3\ndebug: true",
    "SELECT name\nFROM people\nWHERE age > 20",
    "select * from people",
    "pip install requests",
    "$ tar -xzf files.tgz",
    "#!/bin/bash\nfor name in *; do\n  echo $name\ndone",
    "<!DOCTYPE html>\n<html>\n<title>My page</title>\n</html>",
    "[asy]\nunitsize(3 cm);\npair P, Q, R;\ndraw(P--Q--R--cycle);\n[/asy]",
    '[get_weather(city="the old harbour")]',
]


@both_formats
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("code", CODE)
def test_code_with_no_fence_is_kept_amid_translated_prose(code, line_end, format):
    code, blank = code.replace("\n", line_end), line_end * 2
    assert translate(code, format=format) == Assembled(code)
    result = translate(f"Try this:{blank}{code}{blank}That is all.", format=format)
    assert result == Assembled(f"TRY THIS:{blank}{code}{blank}THAT IS ALL.")


@pytest.mark.parametrize(
    "line",
    [
        "Select one from the list;",
        "SELECT ALL THAT APPLY",
        "git is a version control system",
        "cat food is cheap",
        "(let me know (soon))",
        "docker container not starting",
        "Note: see section 3(b);",
        "reduce cost(s);",
        "x = number of apples;",
        "Total = price * 3",
        "P(heads) = 0.5",
        "Paris (France)",
        "Use len(x) here",
        "return on investment",
        "C. S. Lewis wrote it.",
        "E. coli grows fast.",
        "System: Windows 10",
        "Action: I called them.",
    ],
)
def test_prose_that_resembles_code_or_a_label_is_sent_whole(line):
    assert texts(line) == [line]


@pytest.mark.parametrize(
    "source", ["<table>\n  <tr><td>Name</td></tr>\n  <td>Age</td>\n</table>", "go();\n\nThen:\n\nwhile (ready) wait"]
)
def test_translating_what_may_be_code_is_reported(source):
    (finding,) = translate(source).findings
    assert (finding.check, "may be code" in finding.detail) == ("broken_structure", True)


def test_prose_between_commands_is_translated():
    source = "# Setup\n\n1. Install\npip install a\n2. Start it\nnpm start\n\n# Usage\n\ngo_on()\nNext steps"
    assert texts(source) == ["Setup", "Install", "Start it", "Usage", "Next steps"]


@both_formats
@pytest.mark.parametrize(
    "template",
    [
        "\n\nHuman: {}\n\nAssistant: {}",
        'USER: {}\n\n\nASSISTANT: <functioncall> {{"a": 1}}\n\nFUNCTION RESPONSE: {{"a": 4}}\n\nASSISTANT: {}',
        "USER: {} ASSISTANT: {}",
        "User: {}\nAI: {}",
        "### Instruction:\n{}\n\n### Response:\n{}",
        "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n{}",
        "<s>[INST] {} [/INST] {}",
        "<think>{}</think>{}",
        "{}\n</think>\n\n{}",
        'Thought: {}\nAction: get_weather\nAction Input: {{"city": "Oslo"}}\nFinal Answer: {}',
        "A. {}\nB. {}",
        "(a) {}\n(b) {}",
    ],
)
def test_labels_are_kept_and_end_a_segment(template, format):
    source = template.format("Is it warm?", "No, it is cold.")
    assert texts(source, format=format) == ["Is it warm?", "No, it is cold."]
    assert reply(source, "暖かい？", "寒い。", format=format) == Assembled(template.format("暖かい？", "寒い。"))


def test_a_byte_order_mark_hides_no_marker():
    assert texts("\ufeffHuman: go\n\nAssistant: ```\nHuman: a b\n```") == ["go"]


def test_a_turn_may_begin_with_any_block():
    source = "Human: go\n\nAssistant: ```\nHuman: a b\n```\n\nHuman: thanks\n\nAssistant: 1. one\n2. two"
    assert texts(source) == ["go", "thanks", "one", "two"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Reason between <think> and </think> tags.", ["Reason between [1] and [2] tags."]),
        ("End it with `</think>`. Then stop.", ["End it with [1]. Then stop."]),
        ("B. Kiwi", ["Kiwi"]),
        ("So $ speed = distance / time $ holds.", ["So [1] holds."]),
        ("Then \\begin{align} ab &= cd \\\\\n- ef &= gh \\end{align} follows.", ["Then [1] follows."]),
        ("Open https://{host}/admin/users now.", ["Open [1] now."]),
        ("Open https://<host>:<port>/admin/users now.", ["Open [1] now."]),
        ("Which? (A) Swift (B) Kiwi", ["Which? [1] Swift [2] Kiwi"]),
        ('I call get_weather(city="Oslo") now.', ["I call [1] now."]),
        ("See [[Garden Plan]] and [[Seed List|the seeds]] now.", ["See [1] and [2]the seeds[3] now."]),
        ("You have {n, plural, one {# box} other {# boxes}} left.", ["You have [1] left.", "[1] box", "[1] boxes"]),
    ],
)
def test_what_stands_within_a_sentence_is_masked(source, expected):
    assert texts(source) == expected


def test_a_nested_icu_message_keeps_its_keywords():
    source = "{g, select, male {he has {n, plural, one {# cat} other {# cats}}} other {they like {name}}}"
    expected = "{g, select, male {HE HAS {n, plural, one {# CAT} other {# CATS}}} other {THEY LIKE {name}}}"
    assert translate(source) == Assembled(expected)


@both_formats
def test_the_users_patterns_are_masked(format):
    patterns = (r"order-\d+", r"\d+ east", "z*")
    assert texts("Send order-12 east now", patterns=patterns, format=format) == ["Send [1] now"]
    assert translate("send order-12 to me", patterns=patterns, format=format).text == "SEND order-12 TO ME"


@pytest.mark.parametrize(
    ("pattern", "source", "expected"),
    [
        (r"(?s)<think>.*?</think>", "<think>one\n\n- two</think>three", "<think>one\n\n- two</think>THREE"),
        (r"(?m)^Assistant: .*", "Human: one\nAssistant: two *a* b", "Human: ONE\nAssistant: two *a* b"),
        (r"id-\d", "see [the id-1 page](a/id-1)", "SEE [THE id-1 PAGE](a/id-1)"),
        (r"\$.*\$", r"so $\text{the price of the box}$", r"SO $\text{the price of the box}$"),
    ],
)
def test_a_pattern_is_matched_against_the_whole_source(pattern, source, expected):
    assert translate(source, patterns=(pattern,)) == Assembled(expected)


def test_a_pattern_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr(hiding, "PATTERN_SECONDS", 0.01)
    with pytest.raises(TextError, match="took more than"):
        texts("a" * 60 + "!", patterns=("(a|aa)+$",))


@pytest.mark.parametrize(
    "text",
    [
        "pros: cheap and fast\ncons: very loud",
        "apples: 5\npears: 3\nplums: 2",
        "Good options:\n\n    Tripod: a sturdy one\n    Lens: wide and fast",
        "Tips:\n\n    Place: Look for a dark field.\n\n    Lens: Start with a wide one.\n\nHave fun.",
    ],
)
def test_labelled_lines_are_neither_yaml_nor_indented_code(text):
    assert translate(text) == Assembled(text.upper())
