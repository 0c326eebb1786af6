"""What a model is shown of a text's row."""

import re

from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.prompts import RowContext

_TEXT_CHARS, _ALL_CHARS, _MOST_TEXTS = 400, 900, 6
# Alternatives must not see each other: a choice, or one side of a pair, would then give the other away.
_ALTERNATIVE = re.compile(
    r"chosen|rejected|choice|option|completion|response|ending|candidate|^[A-J]$|^(?:tools|functions)\b", re.I
)
_SIDE = re.compile("chosen|rejected", re.I)
_ORDER = [
    re.compile(names, re.I)
    for names in ("system", "history", "output|answer|solution|chosen|rejected|completion|response")
]


def preceding_texts(row: Row) -> dict[Text, tuple[Text, list[Text]]]:
    """For each text, the first of the row that equals it, and the texts before that one.

    So a prompt that several columns share gets one question, and one translation.
    """
    found: dict[Text, tuple[Text, list[Text]]] = {}
    shared: list[Text] = []
    for column in sorted(row.texts, key=_position):
        earlier, known = list(shared), {text.source: text for text in reversed(shared)}
        for text in row.texts[column]:
            if equal := known.pop(text.source, None):
                found[text] = found[equal]
                continue
            found[text] = text, earlier[-_MOST_TEXTS:]
            is_alternative = _ALTERNATIVE.search(text.origin.path)
            if not is_alternative:
                shared.append(text)
            if not is_alternative or (text.origin.role and _SIDE.search(column)):
                earlier.append(text)
    return found


def row_context(text: Text, preceding: list[Text]) -> RowContext:
    """The nearest texts come first in the budget."""
    shown: list[tuple[str, str]] = []
    room = _ALL_CHARS
    for earlier in reversed(preceding):
        prose = _prose(earlier)
        if len(prose) > room:
            break
        room -= len(prose)
        shown += [(_label(earlier), prose)] if prose else []
    return RowContext(_label(text) if shown or text.origin.role else None, tuple(reversed(shown)))


def _position(column: str) -> int:
    """Whatever the order of `columns`, a system prompt comes first and an answer last."""
    return next((place for place, names in zip((0, 1, 3), _ORDER, strict=True) if names.search(column)), 2)


def _label(text: Text) -> str:
    """Roles and columns are the corpus's text too."""
    return re.sub(r"[\W_]+", " ", text.origin.role or text.column).strip()[:30]


def _prose(text: Text) -> str:
    """One line without code or markup. Of a long text, its beginning and its end."""
    segments = text.document.segments
    parts = []
    for segment in segments if len(segments) <= 40 else (*segments[:20], *segments[-20:]):
        parts.append(segment.text)
        for placeholder in segment.placeholders:
            parts[-1] = parts[-1].replace(placeholder, "…")
    prose = " ".join(parts)
    return prose if len(prose) <= _TEXT_CHARS else f"{prose[: _TEXT_CHARS // 3]} … {prose[-_TEXT_CHARS * 2 // 3 :]}"
