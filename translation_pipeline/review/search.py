"""Finds rows by their words or by the decisions about them, whatever their status."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.corrections import Correction, Corrections
from translation_pipeline.corpus.json_values import is_list
from translation_pipeline.corpus.output.shards import NOTES_COLUMN
from translation_pipeline.review.index import IndexedShard
from translation_pipeline.review.rows import selection_of
from translation_pipeline.settings import Settings


def rows_with_words(shard: IndexedShard, words: str, corrections: Corrections, settings: Settings) -> list[int]:
    """In their texts, translations, notes or corrections, in any letter case."""
    columns, found, first = [*shard.footer.columns, *shard.footer.columns.values(), NOTES_COLUMN], set[int](), 0
    for batch in shard.output.batches(columns):
        for column in batch.rows.columns:
            found.update((first + np.flatnonzero(_holds(column, words))).tolist())
        first += batch.rows.num_rows

    def is_wanted(correction: Correction) -> bool:
        return words.casefold() in (correction.translation or "").casefold()

    return sorted(found.union(decided_rows(shard, corrections, settings, is_wanted)))


def decided_rows(
    shard: IndexedShard, corrections: Corrections, settings: Settings, is_wanted: Callable[[Correction], bool] = bool
) -> Iterator[int]:
    """Whether or not a run has applied the decisions."""
    if any(map(is_wanted, corrections)):
        selection = selection_of(shard, settings)
        rows = (row for batch in selection.batches() for row in selection.rows_of(batch))
        yield from (
            number for number, row in enumerate(rows) if any(map(is_wanted, corrections.of_texts(row).values()))
        )


def _holds(values: pa.Array, words: str) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
    kind, found = values.type, np.zeros(len(values), bool)
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_dictionary(kind):
        return _holds(values.dictionary_decode() if pa.types.is_dictionary(kind) else values.storage, words)
    if is_list(kind):
        found[pc.list_parent_indices(values).to_numpy()[_holds(values.flatten(), words)]] = True
    elif pa.types.is_struct(kind):
        for field in values.flatten():
            found |= _holds(field, words)
    elif kind in (pa.string(), pa.large_string(), pa.string_view()):
        matches = pc.match_substring(values.cast(pa.large_string()), words, ignore_case=True)
        found |= matches.fill_null(False).to_numpy(zero_copy_only=False)
    return found
