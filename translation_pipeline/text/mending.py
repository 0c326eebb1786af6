"""Makes a translation fit its place in a Markdown text, with no change of words."""

import re

from translation_pipeline.text.passage import Passage, Place
from translation_pipeline.text.sentences import gap_between
from translation_pipeline.text.skeleton import Piece
from translation_pipeline.text.spans import Kind, Role

_LINE_BREAK = re.compile(r"(?:(?<![ \t])[ \t]++)?[\r\n]\s*+")
_BLOCK_MARKER = re.compile(
    r"""\d{1,9}(?=[.)](?:\s|$))
      | (?=(?:[-+*]|\#{1,6})(?:\s|$) | > | ``` | ~~~ | ::: | /// | (?:!!!|\?\?\?)[ ]\w+$
           | [-=*_|:][-=*_|: ]*$ | \[[^\]]*\]:)""",
    re.VERBOSE,
)
_CLOSING_HASHES = re.compile(r"(?<!\S)(?=#+$)")
_BARE_PIPE = re.compile(r"(?<!\\)\|")
_ESCAPES = {
    Place.SINGLE_QUOTED: str.maketrans({"'": "''"}),
    Place.DOUBLE_QUOTED: str.maketrans({'"': '\\"', "\\": "\\\\"}),
    Place.TOML_LITERAL: str.maketrans({"'": "’"}),
    Place.QUOTED_TITLE: str.maketrans({'"': "&quot;"}),
}
_ENTITIES = {'"': "&quot;", "'": "&#39;"}
PARAGRAPHS = (Place.PARAGRAPH, Place.NESTED_PARAGRAPH)


def fit_to_place(pieces: list[Piece], passage: Passage, target_lang: str) -> None:
    place = passage.place
    quote = ""  # of the attribute that the piece is in
    for index, piece in enumerate(pieces):
        if piece.span and piece.span.kind is Kind.ALT:
            quote = piece.text[-1] if piece.span.role is Role.OPEN else ""
        if not piece.is_new:
            continue
        if "\n" in piece.text or "\r" in piece.text:
            piece.text = _unbreak(piece.text, place, target_lang)
        if quote:
            piece.text = piece.text.replace(quote, _ENTITIES[quote])
        if place in PARAGRAPHS and _starts_line(pieces, index):
            piece.text = _escape_block_marker(piece.text, ends_line=_ends_line(pieces, index))
        elif place is Place.CELL:
            piece.text = _BARE_PIPE.sub(r"\\|", piece.text)
        elif place is Place.HEADING and index == len(pieces) - 1:
            piece.text = _CLOSING_HASHES.sub(r"\\", piece.text)
        elif place in _ESCAPES:
            piece.text = piece.text.translate(_ESCAPES[place])


def keep_references(pieces: list[Piece], passage: Passage) -> None:
    """`[guide]` names its definition by its label, so it becomes `[手引き][guide]`."""
    places = {piece.span: index for index, piece in enumerate(pieces) if piece.span}
    for span, index in places.items():
        if span.kind is Kind.LINK and span.substitute and span.partner:
            label = "".join(piece.text for piece in pieces[places[span.partner] + 1 : index])
            runs_on = index + 1 < len(pieces) and pieces[index + 1].text.startswith(("(", "[", ":"))
            if runs_on or label != passage.source[span.partner.end : span.start]:
                pieces[index].text = span.substitute


def escape_literals(pieces: list[Piece], source_prose: str) -> None:
    """Escapes the characters that were no markup in the source, and may have become so by moving."""
    table = {ord(each): "\\" + each for each in "\\*_`[]<~$" if each in source_prose}
    for piece in pieces:
        if piece.is_new:
            piece.text = piece.text.translate(table)


def _unbreak(text: str, place: Place, target_lang: str) -> str:
    def mended(found: re.Match[str]) -> str:
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        is_harmless = place is Place.PARAGRAPH and found[0] == "\n" and before != "\\" and after.isalpha()
        return found[0] if is_harmless else gap_between(before, after, target_lang)

    return _LINE_BREAK.sub(mended, text)


def _escape_block_marker(text: str, *, ends_line: bool) -> str:
    marker = _BLOCK_MARKER.match(text if ends_line else text + "x")
    return f"{text[: marker.end()]}\\{text[marker.end() :]}" if marker else text


def _starts_line(pieces: list[Piece], index: int) -> bool:
    return index == 0 or _is_line_end(pieces[index - 1])


def _ends_line(pieces: list[Piece], index: int) -> bool:
    return index == len(pieces) - 1 or _is_line_end(pieces[index + 1])


def _is_line_end(piece: Piece) -> bool:
    return piece.span is not None and piece.span.kind is Kind.LINE_END
