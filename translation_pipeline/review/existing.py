"""The user's existing translation, beside the source's texts."""

from itertools import accumulate
from math import log

from translation_pipeline.corpus.fields.selection import SourceCell

_OTHER_ROLE = 10.0  # outweighs any difference in length


def existing_texts(cell: SourceCell) -> list[str | None]:
    """One for each text. Where the turns do not pair, a run uses none, but a reviewer can start from the likeliest."""
    if not (theirs := cell.unpaired_texts):
        return list(cell.existing) or [None] * len(cell.texts)
    values, lacking = [text.value for text in theirs], len(cell.texts) - len(theirs)
    at = _gap(cell) if lacking else 0
    if lacking >= 0:
        return [*values[:at], *[None] * lacking, *values[at:]]
    at = max(at - 1, 0)  # further turns go with the one before them
    return [*values[:at], "\n\n".join(values[at : at - lacking + 1]), *values[at - lacking + 1 :]]


def _gap(cell: SourceCell) -> int:
    """How many turns pair from the beginning, if the others pair from the end. By their roles and lengths."""
    sides = cell.texts, cell.unpaired_texts
    ours, theirs = (sum(len(text.value) + 1 for text in side) / len(side) for side in sides)
    from_start, from_end = (
        [
            0.0,
            *accumulate(
                _OTHER_ROLE * (one.role != other.role)
                + abs(log((len(one.value) + 1) / ours * theirs / (len(other.value) + 1)))
                for one, other in zip(sides[0][::step], sides[1][::step], strict=False)
            ),
        ]
        for step in (1, -1)
    )
    return min(range(len(from_start)), key=lambda at: from_start[at] + from_end[-1 - at])
