"""The stand-in model writes in capitals."""

import pytest

from translation_pipeline.text import SegmentOptions, segment_text

CALL = '{"name": "get_weather", "arguments": {"city": "the old harbour", "days": [{"from": "today"}]}}'


def shouted(text, format="markdown"):
    document = segment_text(text, SegmentOptions("en", "de", format, 1000))
    return document.assemble([each.text.upper() for each in document.segments])


@pytest.mark.parametrize("format", ["markdown", "text"])
@pytest.mark.parametrize(
    "data",
    [
        CALL,
        f"[{CALL}]",
        '{\n  "answer": "it rains today",\n\n  "sure": true\n}',
        f"<tool_call>\n{CALL}\n</tool_call>",
        "<tool_response>\n{'result': 'it rains today'}\n</tool_response>",
        """<functioncall> {"name": "find", "arguments": '{"what": "my old keys"}'}""",
        f"[TOOL_CALLS] [{CALL}]",
        "\x01\x02\x04",
    ],
)
def test_tool_data_comes_back_byte_for_byte_amid_translated_prose(data, format):
    assert shouted(data, format).text == data
    assert shouted(f"let me look.\n{data}\nthat is all.", format).text.replace(
        "\n", " "
    ) == f"LET ME LOOK. {data} THAT IS ALL.".replace("\n", " ")
    assembled = shouted(f"let me look.\n\n{data}\n\nthat is all.", format)
    assert (assembled.text, assembled.findings) == (f"LET ME LOOK.\n\n{data}\n\nTHAT IS ALL.", ())


def test_prose_about_the_tags_is_translated():
    assert shouted("put calls in <tool_call> and end with </tool_call> please").text.count("AND END WITH") == 1


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("It prints:\n\n\tthe harbour was quiet that morning", True),
        ("```py\nx = 1\n\nThe harbour was quiet that morning, and nobody came.", True),
        ("```\nThe harbour was quiet that morning, and nobody came.\n```", False),
        ("Run this:\n\n    for name in names: print(name, end=' ')  # Every one of them.", False),
    ],
)
def test_prose_that_markdown_takes_for_code_is_flagged(text, flagged):
    assert [finding.check for finding in shouted(text).findings] == ["untranslated"] * flagged
