"""Puts one passage together from its translations, and makes it fit its place with no change of words."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from translation_pipeline.finding import Finding
from translation_pipeline.text.markdown.dialects import SPEECH
from translation_pipeline.text.markdown.front_matter import is_plain_string
from translation_pipeline.text.markdown.structure import inline_difference
from translation_pipeline.text.protect.spans import Kind, Role
from translation_pipeline.text.restore.spacing import adjust_spacing
from translation_pipeline.text.segment.chunks import Chunk
from translation_pipeline.text.segment.lines import LINE_END
from translation_pipeline.text.segment.passage import BlockType, Passage
from translation_pipeline.text.segment.sentences import gap_between
from translation_pipeline.text.segment.skeleton import Piece, Skeleton

_BETWEEN_SENTENCES = re.compile(r"(?:[^\S\n\t]|\x00)*")
_BLOCK_MARKER = re.compile(
    r"""\d{1,9}(?=[.)](?:\s|$))
      | (?=(?:[-+*]|\#{1,6})(?:\s|$) | > | ``` | ~~~ | ::: | /// | (?:!!!|\?\?\?)[ ]\w+$
           | [-=*_|:][-=*_|: ]*$ | \[[^\]]*\]:)""",
    re.VERBOSE,
)
_CLOSING_HASHES = re.compile(r"(?<!\S)(?=#+$)")
_BARE_PIPE = re.compile(r"(?<!\\)\|")
_ESCAPES = {
    BlockType.SINGLE_QUOTED: str.maketrans({"'": "''"}),
    BlockType.DOUBLE_QUOTED: str.maketrans({'"': '\\"', "\\": "\\\\"}),
    BlockType.TOML_LITERAL: str.maketrans({"'": "’"}),
    BlockType.QUOTED_TITLE: str.maketrans({'"': "&quot;"}),
}
_ENTITIES = {'"': "&quot;", "'": "&#39;"}
_PARAGRAPHS = (BlockType.PARAGRAPH, BlockType.NESTED_PARAGRAPH, BlockType.UNDERLINED)
_TAKES_BACKSLASHES = (*_PARAGRAPHS, BlockType.HEADING, BlockType.CELL, BlockType.TITLE)
_UNQUOTED = (BlockType.PLAIN_VALUE, BlockType.FLOW_VALUE)


class Assembled(NamedTuple):
    text: str
    findings: tuple[Finding, ...] = ()  # that only the whole text shows
    arguments: tuple[tuple[str, str], ...] = ()  # those that the text quotes, each with its translation


def fill(skeleton: Skeleton, chunks: list[Chunk], translations: Iterator[str], target_lang: str) -> Iterator[Piece]:
    """The translated passage. Takes one translation for each chunk."""
    position, previous = 0, ""
    for chunk in chunks:
        translation = next(translations).strip()
        if previous and _BETWEEN_SENTENCES.fullmatch(skeleton.text, position, chunk.places.start):
            yield Piece(gap_between(previous, translation, target_lang))
        else:
            yield from skeleton.pieces(position, chunk.places.start)
        yield from chunk.unmask(translation)
        position, previous = chunk.places.stop, translation
    yield from skeleton.pieces(position, len(skeleton.text))


def postprocess(
    skeleton: Skeleton, filled: Iterable[Piece], references: Container[str], target_lang: str
) -> tuple[str, str]:
    """The passage's text, and what still differs in its structure."""
    block_type, pieces = skeleton.passage.block_type, [piece for piece in filled if piece.text]
    if block_type is BlockType.TEXT:
        return "".join(piece.text for piece in pieces), ""
    attempts = (
        (each, inline_difference(skeleton, each, references)) for each in _variants(skeleton, pieces, target_lang)
    )
    adjusted, difference = next(attempts)
    if difference:
        adjusted, difference = next((attempt for attempt in attempts if not attempt[1]), (adjusted, difference))
    text = "".join(piece.text for piece in adjusted)
    if block_type in _UNQUOTED and not is_plain_string(text, in_flow=block_type is BlockType.FLOW_VALUE):
        text = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return text, difference


def _variants(skeleton: Skeleton, pieces: list[Piece], target_lang: str) -> Iterator[list[Piece]]:
    """Adjusted copies, from the smallest change to the largest."""
    passage = skeleton.passage
    for escaped in (False, True) if passage.block_type in _TAKES_BACKSLASHES else (False,):
        for cautious in (False, True):
            adjusted = [Piece(piece.text, piece.span, piece.is_new) for piece in pieces]
            if escaped:
                _escape_literals(adjusted, skeleton.text)
            _fit_to_block(adjusted, passage, target_lang)
            if skeleton.spans:
                adjusted = adjust_spacing([piece for piece in adjusted if piece.text], target_lang, cautious=cautious)
                _keep_references(adjusted, passage)
            yield adjusted


def _fit_to_block(pieces: list[Piece], passage: Passage, target_lang: str) -> None:
    block_type = passage.block_type
    quote = ""  # of the attribute that the piece is in
    for index, piece in enumerate(pieces):
        if piece.span and piece.span.kind is Kind.ALT:
            quote = piece.text[-1] if piece.span.role is Role.OPEN else ""
        if not piece.is_new:
            continue
        if "\n" in piece.text or "\r" in piece.text:
            piece.text = _unbreak(piece.text, block_type, target_lang)
        if quote:
            piece.text = piece.text.replace(quote, _ENTITIES[quote])
        if block_type in _PARAGRAPHS and _is_line_edge(pieces, index - 1):
            if SPEECH.match(piece.text) and SPEECH.match(passage.source):
                continue
            piece.text = _escape_block_marker(piece.text, ends_line=_is_line_edge(pieces, index + 1))
        elif block_type is BlockType.CELL:
            piece.text = _BARE_PIPE.sub(r"\\|", piece.text)
        elif block_type is BlockType.HEADING and index == len(pieces) - 1:
            piece.text = _CLOSING_HASHES.sub(r"\\", piece.text)
        elif block_type in _ESCAPES:
            piece.text = piece.text.translate(_ESCAPES[block_type])


def _keep_references(pieces: list[Piece], passage: Passage) -> None:
    """`[guide]` names its definition by its label, so it becomes `[手引き][guide]`."""
    places = {piece.span: index for index, piece in enumerate(pieces) if piece.span}
    for span, index in places.items():
        if span.kind is Kind.LINK and span.substitute and span.partner:
            label = "".join(piece.text for piece in pieces[places[span.partner] + 1 : index])
            runs_on = index + 1 < len(pieces) and pieces[index + 1].text.startswith(("(", "[", ":"))
            if runs_on or label != passage.source[span.partner.end : span.start]:
                pieces[index].text = span.substitute


def _escape_literals(pieces: list[Piece], source_prose: str) -> None:
    """Escapes the characters that were no markup in the source, and may have become so by moving."""
    table = {ord(each): "\\" + each for each in "\\*_`[]<~$" if each in source_prose}
    for piece in pieces:
        if piece.is_new:
            piece.text = piece.text.translate(table)


def _unbreak(text: str, block_type: BlockType, target_lang: str) -> str:
    def joined(found: re.Match[str]) -> str:
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        is_harmless = block_type is BlockType.PARAGRAPH and found[0] == "\n" and before != "\\" and after.isalpha()
        return found[0] if is_harmless else gap_between(before, after, target_lang)

    return LINE_END.sub(joined, text)


def _escape_block_marker(text: str, *, ends_line: bool) -> str:
    marker = _BLOCK_MARKER.match(text if ends_line else text + "x")
    return f"{text[: marker.end()]}\\{text[marker.end() :]}" if marker else text


def _is_line_edge(pieces: list[Piece], index: int) -> bool:
    span = pieces[index].span if 0 <= index < len(pieces) else None
    return span.kind is Kind.LINE_END if span else index in (-1, len(pieces))
