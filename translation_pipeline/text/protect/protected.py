"""What is protected in every format: control tokens, addresses, GSM8K's markers and look-alike placeholders."""

import re
from collections.abc import Iterator
from functools import cache

from translation_pipeline.text.protect.spans import Kind, Role, Span
from translation_pipeline.text.protect.stand_ins import NUMBER
from translation_pipeline.text.segment.passage import UNSPACED

CONTROL_TOKEN = r"""(?:
    <[|｜][^<>\s]{1,80}> | <[^<>\s|｜]{1,40}[|｜](?:LLM-jp)?> | <[|｜][^<>\r\n|｜]{1,80}[|｜]> | <</?SYS>>
  | </?(?:s|bos|eos|pad|unk|sep|cls|mask|think|tool_(?:call|response)s?|(?:start|end)_of_[a-z]{1,20}
        |(?:extra_id_|unused|reserved_)\d{1,5}|image_soft_token)>
  | \[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|THINK|CLS|SEP|MASK|PAD|UNK|gMASK)\]
)"""
CONTROL = re.compile(CONTROL_TOKEN, re.VERBOSE)
# The result that follows belongs to the marker: a model would put words between the two.
CALCULATION = r"<<(?=[^<>\r\n]{0,200}=)[^<>\r\n]{1,200}>>(?:-?\.?\d+(?:[.,]\d+)*)?"

# Japanese follows an address with no space, so it is part of one only where a path's part begins with it.
_PATH_PART = rf"""(?:
    [^\s<>"`()\[\]{{}}|\\“”‘’«»…—{UNSPACED}] | (?<=[/=\#])[^\W\x00-\x7f]++ | \([^\s()<>]*+\) | \[\w*+\] | \{{[\w.]++\}}
  | (?<=[/=:]) <[\w-]++> (?=[/:.?&@])
)"""
_PATH = rf"""{_PATH_PART}+(?<![.,;:!?'*_~])"""
ADDRESS = rf"""(?<![A-Za-z0-9])(?:
    (?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.|mailto:)(?=[\w/\[{{<]){_PATH}
  | (?<![._%+-])[A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}}+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++
  | (?<![.-])(?:[a-z0-9-]{{1,63}}+\.){{1,8}}(?:com|org|net|edu|gov|io|dev)(?:\.[a-z]{{2}})?(?![A-Za-z0-9-])
    (?:/(?:{_PATH})?)?
)"""

# U+FFF9 to U+FFFC stand in for spans while a passage is segmented.
_UNPRINTABLE = r"\x00-\x08\x0e-\x1b\x7f\ufeff\ufff9-\ufffc"
_LINE_SEPARATORS = r"\x0b\x0c\x1c-\x1e\x85\u2028\u2029"
_HINT = re.compile(rf"[<\[@{_UNPRINTABLE}{_LINE_SEPARATORS}]|[:.][/a-z]|www")
_PROTECTED = re.compile(
    rf"""[\x05\x0e]{NUMBER} | (?P<block>[\x06\x07]{NUMBER})
       | (?P<mark>{CONTROL_TOKEN}|(?:(?![\x05-\x07\x0e]{NUMBER})[{_UNPRINTABLE}])+)
       | (?P<address>{ADDRESS}) | {CALCULATION} | (?P<separator>[{_LINE_SEPARATORS}]+)""",
    re.VERBOSE,
)
_WIDE_BRACKETS = {"[": "【〔", "]": "】〕"}
_ROLES: dict[str | None, Role] = {"mark": Role.MARK, "separator": Role.BREAK, "block": Role.BREAK}


def protected_spans(text: str, start: int, end: int) -> Iterator[Span]:
    if _HINT.search(text, start, end):
        for found in _PROTECTED.finditer(text, start, end):
            kind = Kind.ADDRESS if found.lastgroup == "address" else Kind.OTHER
            yield Span(*found.span(), _ROLES.get(found.lastgroup, Role.ATOM), kind)


@cache
def look_alike(placeholder: str, is_reply: bool = False) -> re.Pattern[str]:
    """Matches the placeholders of one style, also as a model may respell them: `[ 1 ]`, `【１】`, `x1x`.

    Its group is the number. In a source, `x 1 x` is a product.
    """
    before, _, after = placeholder.format("\0").partition("\0")
    space = "" if before[-1:].isalnum() and not is_reply else " ?"
    return re.compile(rf"{either_width(before)}{space}(\d{{1,9}}){space}{either_width(after)}", re.IGNORECASE)


def either_width(text: str) -> str:
    wide = (_WIDE_BRACKETS.get(each, "") + chr(ord(each) + 0xFEE0) * ("!" <= each <= "~") for each in text)
    return "".join(f"[{re.escape(each)}{others}]" for each, others in zip(text, wide, strict=True))
