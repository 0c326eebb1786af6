"""The reader of what a text marks as no prose: fences, inline code, math, comments and template code."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from translation_pipeline.text.markdown.math import PROSE_ENVIRONMENT, dollar_math_end, is_math
from translation_pipeline.text.markdown.tags import CODE_ELEMENTS, TAG
from translation_pipeline.text.protect.code import LITERAL
from translation_pipeline.text.protect.spans import Kind, Role, Span, fill_gaps, spliced
from translation_pipeline.text.segment.passage import opens_line

FENCE = re.compile(r"(?P<marks>```++|~~~++)(?P<info>[^`\r\n]*+)(?![^\r\n])")
_BEFORE_FENCE = re.compile(r"(?:\A|[\r\n])[ \t>]*+(?P<marker>(?:[-+*]|\d+[.)])[ \t]++)?\Z|(?P<label>[:>\]] *)\Z")
WHOLE_FENCE = re.compile(r"(```|~~~)(?:[\w-]*\n|json)?(.*)\1", re.DOTALL)  # as a model wraps its reply
_DISPLAY = rf"\$\$ | \\\[ | \\begin(?!{PROSE_ENVIRONMENT})\{{[A-Za-z]+\*?\}}"
_COMMENT = r"<!-- | <\? | <!\[CDATA\[ | \{/\*"
INLINE_OPENER = rf"`+ | {_DISPLAY} | \\\( | {_COMMENT}"  # a single $ may also open a variable
_OPENER = re.compile(
    rf"""(?P<code>`+) | (?P<math>{_DISPLAY} | \\\( | \$) | (?P<comment>{_COMMENT})
      | <(?P<element>{"|".join(CODE_ELEMENTS)})\b | \{{%-?\s*(?P<liquid>highlight|comment|raw|mermaid)\b
      | \{{\{{(?P<sign>[<%])\s*(?P<hugo>highlight|mermaid|code|code-toggle|katex|math)\s""",
    re.VERBOSE,
)
_CLOSERS = {r"\(": r"\)", r"\[": r"\]", "<!--": "-->", "<?": "?>", "<![CDATA[": "]]>", "{/*": "*/}"}
_SIGN = re.compile(r"[`~$\\<{]")
_START = re.compile(rf"(?=[`$\\<{{])(?:(?P<inline>`+ | {_DISPLAY}) | <(?!\?) | \{{)", re.VERBOSE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_REST_OF_LINE = re.compile(r"[ \t\r]*+\n")
_JUDGED = 500  # characters of a formula
# Whatever closes a range that is kept whole.
_CLOSER = re.compile(
    r"""``* | \$\$ | \\[\])] | \\end\{[A-Za-z]+\*?\} | --> | \?> | \]\]> | \*/\} | </[A-Za-z][\w.-]*+\s*+>
      | \{%-?\s*+end[a-z]++\s*+-?%\} | \{\{[<%]\s*+/[\w-]++\s*+[>%]\}\}""",
    re.VERBOSE,
)
_IGNORED = re.compile(r"\s+|(?<=%)-|-(?=%)")


class Closers:
    """Where each closing delimiter stands, so that searches stay linear when a text opens much and closes nothing."""

    def __init__(self, text: str) -> None:
        self._text = text

    def after(self, position: int, closer: str) -> tuple[int, int] | None:
        """The next one, written in lower case and with no spaces."""
        places = self._places.get(closer, [])
        index = bisect_left(places, (position, 0))
        return places[index] if index < len(places) else None

    @cached_property
    def _places(self) -> dict[str, list[tuple[int, int]]]:
        places = defaultdict(list)
        for found in _CLOSER.finditer(self._text):
            places[_IGNORED.sub("", found[0].lower())].append(found.span())
        return places


def literal_at(text: str, start: int, closers: Closers) -> Span | None:
    """What opens there, if it closes too."""
    if not (opener := _OPENER.match(text, start)):
        return None
    if opener[0] == "$":
        return Span(start, end, kind=Kind.MATH) if (end := dollar_math_end(text, start)) else None
    if not (closer := closers.after(start + 2 if opener["comment"] else opener.end(), _closer(opener))):
        return None
    if not opener["math"]:
        return Span(start, closer[1], kind=Kind.CODE) if opener["code"] else Span(start, closer[1], Role.MARK, Kind.TAG)
    body = text[opener.end() : min(closer[0], opener.end() + _JUDGED)]
    if opener[0] in (r"\(", r"\[") and not is_math(body):
        return None
    # A stray `$$` must not swallow the paragraphs up to the next one.
    may_be_stray = len(opener[0]) == 2 and not (opens_line(text, start) and _REST_OF_LINE.match(body))
    is_stray = may_be_stray and _BLANK_LINE.search(text, start, closer[0])
    return None if is_stray else Span(start, closer[1], kind=Kind.MATH)


def literals(text: str) -> list[Span]:
    """For the searches that run before the parser."""
    if not _SIGN.search(text):
        return []
    closers = Closers(text)

    def between(position: int, stop: int) -> Iterator[Span]:
        while found := _START.search(text, position, stop):
            at, position = found.span()
            if not (found["inline"] or opens_line(text, at)):
                continue
            span = literal_at(text, at, closers)
            if not span and (tag := TAG.match(text, at)) and "\n" in tag[0]:
                span = Span(at, tag.end(), Role.MARK, Kind.TAG)
            if span and span.end <= stop and not (span.kind is Kind.CODE and text.find("\n", at, span.end) >= 0):
                yield span
                position = span.end

    fenced = [Span(opener.start(), closer.end(), kind=Kind.FENCE) for opener, closer in fences(text)]
    return fill_gaps(fenced, len(text), between)


def fences(text: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """The opening and the closing line of each. One that never closes is left out."""
    opener = None
    for fence in FENCE.finditer(text) if "```" in text or "~~~" in text else ():
        before = _BEFORE_FENCE.search(text, max(0, fence.start() - 60), fence.start())
        if before and not opener:
            opener = fence
        elif before and opener and not before.lastgroup and _closes(fence, opener):
            yield opener, fence
            opener = None


def blanked(text: str, spans: Iterable[Span]) -> str:
    return spliced(text, ((one.where, LITERAL * len(one.where)) for one in spans))


def opens_formula(text: str) -> bool:
    return bool((opener := _OPENER.match(text)) and opener["math"])


def _closes(fence: re.Match[str], opener: re.Match[str]) -> bool:
    return fence["marks"].startswith(opener["marks"]) and not fence["info"].strip()


def _closer(opener: re.Match[str]) -> str:
    if opener["element"]:
        return f"</{opener['element']}>"
    if opener["liquid"]:
        return "{%end" + opener["liquid"] + "%}"
    if opener["hugo"]:
        return "{{" + opener["sign"] + "/" + opener["hugo"] + opener["sign"].replace("<", ">") + "}}"
    return _CLOSERS.get(opener[0]) or opener[0].lower().replace("begin", "end", 1)
