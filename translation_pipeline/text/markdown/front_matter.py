"""Finds the prose in YAML and TOML front matter."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

import yaml

from translation_pipeline.errors import TextError
from translation_pipeline.text.protect.spans import Role, Span
from translation_pipeline.text.segment.passage import MAX_NESTING, NEWLINE, BlockType, ParsedText, Passage

MAX_CHARACTERS = 100_000
# A key's last word decides, so `sidebar_label`, `linkTitle` and `og:description` count.
_PROSE_KEY = re.compile(
    r"""(?:^|[-_:.]|(?=[A-Z]))
        (?i:title|subtitle|title_?template|description|summary|abstract|excerpt|tagline|headline|heading|lead
           |text|details|caption|alt|label|message)$""",
    re.VERBOSE,
)
_OPENING = re.compile(rf"\ufeff?(---|\+\+\+)[ \t]*{NEWLINE}")
_CLOSINGS = {
    "---": re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*+(?![^\r\n])"),
    "+++": re.compile(r"(?<=[\r\n])\+\+\+[ \t]*+(?![^\r\n])"),
}
_FIRST_KEY = re.compile(r"""(?:\s*+\#[^\r\n]*+)*+\s*+(?:["']?[\w.:-]+?["']?[ ]*(?::\s|=)|\[[\w.\[]+\])""")
_VALUES = {
    # Some generators accept what YAML does not, such as `title: Part 1: Basics`. Its one-line values are read.
    "---": re.compile(r"""^[ \t-]*+([\w-]++):[ \t]++["']?(?P<line>\w[^\r\n]*[^\s"'])""", re.MULTILINE),
    "+++": re.compile(
        r"""^[ \t]*+([\w.-]++)[ \t]*+=[ \t]*+
            (?: "{3}(?P<long>(?s:.)*?)"{3} | "(?P<basic>(?:[^"\\\r\n]|\\.)*+)" | '(?P<literal>[^'\r\n]*+)' )""",
        re.MULTILINE | re.VERBOSE,
    ),
}
_VALUE_TYPES = {"line": BlockType.BLOCK_VALUE, "literal": BlockType.TOML_LITERAL}
_SCALAR_START = re.compile(r"(?:[&!]\S*\s+)*(?:[\"']|[|>][^\r\n]*)?")
_NEEDS_QUOTES = re.compile(r"""^[-?:#&*!|>'"%@`,\[\]{}]|:(?:\s|$)|\s#|\t""")
_QUOTED = {"'": BlockType.SINGLE_QUOTED, '"': BlockType.DOUBLE_QUOTED}
_ESCAPES = {
    BlockType.SINGLE_QUOTED: re.compile("''"),
    BlockType.DOUBLE_QUOTED: re.compile(r"\\(?:x\w{2}|u\w{4}|U\w{8}|[^\r\n]|(?=[\r\n]))"),
}


def read_front_matter(text: str) -> tuple[ParsedText, int]:
    """With where it ends."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSINGS[opening[1]].search(text, opening.end())
    if not opening or not closing or not _FIRST_KEY.match(text, start := opening.end(), stop := closing.start()):
        return ParsedText([], []), int(text.startswith("\ufeff"))
    if stop > MAX_CHARACTERS:
        raise TextError(f"the front matter is longer than {MAX_CHARACTERS:,} characters")
    if opening[1] == "---":
        with suppress(yaml.YAMLError, ValueError):
            events = list(_events(text[start:stop]))
            outline = [f"front matter {type(event).__name__}" for event in events]
            return ParsedText(list(_passages(text, start, iter(events))), outline), closing.end()
    passages = [
        _passage(text, *one.span(one.lastgroup), _VALUE_TYPES.get(one.lastgroup, BlockType.DOUBLE_QUOTED))
        for one in _VALUES[opening[1]].finditer(text, start, stop)
        if one.lastgroup and _PROSE_KEY.search(one[1])
    ]
    return ParsedText(passages, ["front matter"]), closing.end()


def escape_spans(passage: Passage, start: int, end: int) -> Iterator[Span]:
    """A quoted value's escapes. The model sees an escaped quotation mark as the mark itself."""
    for found in _ESCAPES[passage.block_type].finditer(passage.source, start, end):
        is_quote = found[0][-1] in "\"'"
        yield Span(*found.span(), Role.SPELLING, substitute=found[0][-1]) if is_quote else Span(*found.span())


def is_plain_string(value: str, *, in_flow: bool) -> bool:
    """Whether YAML reads these characters as a string when they stand with no quotes."""
    ends_flow = in_flow and any(each in value for each in ",?[]{}")
    return not (ends_flow or _NEEDS_QUOTES.search(value)) and _resolves_to_string(value)


def _resolves_to_string(value: str) -> bool:
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(value[:1], [])
    return not any(pattern.match(value) for _, pattern in resolvers)


def _events(block: str) -> Iterator[yaml.Event]:
    depth = 0
    for event in yaml.parse(block, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise TextError(f"the front matter is nested more than {MAX_NESTING} levels deep")
        yield event


def _passages(
    text: str, offset: int, events: Iterator[yaml.Event], parent: yaml.Event | None = None, key: str = ""
) -> Iterator[Passage]:
    """Of the events up to the end of `parent`. A list passes on its own key."""
    for index, event in enumerate(takewhile(lambda one: not isinstance(one, yaml.CollectionEndEvent), events)):
        is_key = isinstance(parent, yaml.MappingStartEvent) and index % 2 == 0
        key = getattr(event, "value", "") if is_key else key
        if isinstance(event, yaml.CollectionStartEvent):
            yield from _passages(text, offset, events, event, key)
        elif isinstance(event, yaml.ScalarEvent) and not (is_key or event.tag) and _PROSE_KEY.search(key):
            if not (event.style or _resolves_to_string(event.value)):
                continue
            assert event.start_mark and event.end_mark
            start, end = offset + event.start_mark.index, offset + event.end_mark.index
            start = opener.end() if (opener := _SCALAR_START.match(text, start, end)) else start
            plain = BlockType.FLOW_VALUE if getattr(parent, "flow_style", False) else BlockType.PLAIN_VALUE
            block_type = _QUOTED.get(event.style, BlockType.BLOCK_VALUE) if event.style else plain
            yield _passage(text, start, end - (event.style in _QUOTED), block_type)


def _passage(text: str, start: int, end: int, block_type: BlockType) -> Passage:
    source = view = text[start:end]
    if block_type is BlockType.DOUBLE_QUOTED:  # its escapes are not Markdown's
        view = _ESCAPES[block_type].sub(lambda escape: '"' * len(escape[0]), source)
    return Passage(start, source, view, block_type)
