"""Which rows a stage reads, where it does not read all."""

import hashlib
import json

from translation_pipeline.pipeline.rows.row import Row


def is_sampled(row: Row, share: float, seed: int | str) -> bool:
    """By the source alone, so that another model or another order of rows gets the same sample."""
    if share >= 1:
        return True
    chosen = (text.source.value for text in row.texts if not text.source.is_value)
    digest = hashlib.sha256(json.dumps([seed, *chosen]).encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64
