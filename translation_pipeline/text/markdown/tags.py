"""HTML and JSX tags."""

import re
from collections.abc import Callable

from markdown_it.common.html_blocks import block_names

from translation_pipeline.text.protect.prose import FUNCTION_WORD
from translation_pipeline.text.protect.spans import Kind, Role, Span, pair

BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_VALUE = rf"""(?:"[^"]*+"|'[^']*+'|{BRACES}|[^\s"'=<>`]++)"""
_ATTRIBUTE = rf"\s++(?:([A-Za-z_:@\#][\w.:@\#-]*+)(?:\s*+=\s*+({_VALUE}))?|{BRACES})"
TAG = re.compile(rf"<(?P<closing>/)?(?P<name>[A-Za-z][A-Za-z0-9.-]*+)(?:{_ATTRIBUTE}){{0,100}}+\s*+(?P<empty>/)?>")
COMPONENT = re.compile(rf"(?=<[A-Z][a-z]){TAG.pattern}")
ATTRIBUTES = re.compile(_ATTRIBUTE)
# `<Enter your name here>` and `a<b and c>d` have the syntax of a tag.
PHRASE_IN_BRACKETS = re.compile(
    rf"""<(?<=<<)[A-Za-z][^<>=\s]*+[ ][^<>=]++>>
      | <(?=[A-Za-z]\w*+(?:[ ]\w++)++>(?!.{{0,200}}</))
        (?: (?:\w++[ ])*?{FUNCTION_WORD}(?:[ ](?<!<[Aa][ ])|>) | (?:[A-Z]\w*+[ ]){{3}} )""",
    re.VERBOSE,
)
_NOT_FOR_TRANSLATION = re.compile(r"""\stranslate=["']?no\b|\bnotranslate\b""")

CODE_ELEMENTS = ("code", "pre", "kbd", "samp", "var", "tt", "script", "style", "textarea", "svg", "math")
_BREAKING = frozenset({*block_names, "br", "pre", "script", "style", "tabs", "tabitem", "template"})
# Browsers accept more than CommonMark does, and an HTML block may begin with a tag that never ends.
_SLOPPY_TAG = re.compile(rf"""<[\w-]++\s[^<>=]*+=["'][^<>]*+>|\A</?(?:{"|".join(block_names)})(?!\S)[^<>]*+>?""")


class TagReader:
    """Reads a passage's tags from left to right, and pairs them."""

    def __init__(self, text: str, closer_after: Callable[[int, str], tuple[int, int] | None]) -> None:
        self._text = text
        self._closer_after = closer_after
        self._open: list[tuple[str, Span]] = []

    def read(self, start: int) -> list[Span]:
        if PHRASE_IN_BRACKETS.match(self._text, start):
            return []
        tag = TAG.match(self._text, start)
        if not tag:
            sloppy = _SLOPPY_TAG.match(self._text, start)
            return [Span(start, sloppy.end(), Role.MARK, Kind.TAG)] if sloppy else []
        name = tag["name"].lower()
        span = Span(start, tag.end(), Role.BREAK if name in _BREAKING else Role.MARK, Kind.TAG)
        opens = not tag["closing"] and not tag["empty"]
        kept_whole = opens and (name in CODE_ELEMENTS or _NOT_FOR_TRANSLATION.search(tag[0]))
        if kept_whole and (closer := self._closer_after(tag.end(), f"</{name}>")):
            return [Span(start, closer[1], Role.BREAK if name in _BREAKING else Role.ATOM, Kind.TAG)]
        if alt := self._around_alt_text(tag):
            return alt
        if span.role is Role.BREAK:
            self._open.clear()
        elif tag["closing"]:
            self._close(name, span)
        elif opens:
            self._open.append((name, span))
        return [span]

    def _close(self, name: str, span: Span) -> None:
        # A few tags that never close, such as <img>, may lie in between.
        for depth in range(1, min(len(self._open), 8) + 1):
            if self._open[-depth][0] == name:
                pair(self._open[-depth][1], span)
                del self._open[-depth:]
                return

    def _around_alt_text(self, tag: re.Match[str]) -> list[Span]:
        for attribute in ATTRIBUTES.finditer(self._text, tag.end("name"), tag.end()):
            if attribute[1] == "alt" and attribute[2] and attribute[2][0] in "\"'":
                opener = Span(tag.start(), attribute.start(2) + 1, kind=Kind.ALT)
                closer = Span(attribute.end(2) - 1, tag.end(), kind=Kind.ALT)
                pair(opener, closer)
                return [opener, closer]
        return []
