"""What the page sends to its server."""

from translation_pipeline.review.decisions import Change, Decision


def decide(desk, row, kind, *texts, edits=None, **more):
    """On the row as it was shown. `texts` are the edits of its first texts."""
    return desk.decide(Decision(**row, kind=kind, edits=dict(enumerate(texts)) | (edits or {}), **more))


def undo(desk, change):
    return desk.apply(Change(**change | {"before": change["after"], "after": change["before"]}))


def marks(row, side):
    return [piece for text in row["texts"] for piece, doubts in text["pieces"][side] if doubts]
