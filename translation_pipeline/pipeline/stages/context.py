"""What a model is shown of a text's row. It is part of the memory's keys."""

import re
from dataclasses import replace

from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.prompts import RowContext

_TEXT_CHARS, _ALL_CHARS, _DRAFT_CHARS = 400, 900, 200


def row_context(row: Row, index: int) -> RowContext:
    """The nearest texts come first in the budget."""
    first, preceding = row.shape.preceding[index]
    text, shown, room = row.texts[first], list[tuple[str, str]](), _ALL_CHARS
    for earlier in (row.texts[at] for at in reversed(preceding)):
        if len(prose := _prose(earlier)) > room:
            break
        room -= len(prose)
        shown += [(_label(earlier), prose)] if prose else []
    return RowContext(_label(text) if shown or text.source.role else None, tuple(reversed(shown)))


def with_drafts(context: RowContext, row: Row, index: int, segment: int) -> RowContext:
    """What follows a text differs between the sides of a pair, so only what precedes it is shown."""
    text, preceding = row.texts[index], [row.texts[at] for at in row.shape.preceding[index][1][-1:]]
    before = [(text, segment - 1)] if segment else [(one, len(one.document.segments) - 1) for one in preceding]
    return replace(context, draft_before="".join(_draft(*one) for one in before), draft_after=_draft(text, segment + 1))


def _draft(text: Text, segment: int) -> str:
    best = text.best(segment) if 0 <= segment < len(text.document.segments) else None
    return re.sub(r"\[\d+\]", "…", best.text)[:_DRAFT_CHARS] if best and best.text else ""


def _label(text: Text) -> str:
    """Roles and columns are the corpus's text too."""
    return re.sub(r"[\W_]+", " ", text.source.role or text.source.column).strip()[:30]


def _prose(text: Text) -> str:
    """One line, with no code or markup but what is visible. Of a long text, its beginning and its end."""
    segments = text.document.segments
    prose = " ".join(one.readable() for one in (segments if len(segments) <= 40 else (*segments[:20], *segments[-20:])))
    return prose if len(prose) <= _TEXT_CHARS else f"{prose[: _TEXT_CHARS // 3]} … {prose[-_TEXT_CHARS * 2 // 3 :]}"
