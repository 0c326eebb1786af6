"""Finds rows by their words or by the decisions about them, whatever their status."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.corrections import Correction, Corrections, row_digest
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.json_values import is_list
from translation_pipeline.corpus.output.shards import NOTES_COLUMN
from translation_pipeline.review.existing import existing_texts
from translation_pipeline.review.index import IndexedShard
from translation_pipeline.review.rows import ShownRow, selection_of, shown_rows
from translation_pipeline.settings import Settings


def rows_with_words(shard: IndexedShard, words: str, corrections: Corrections, settings: Settings) -> list[int]:
    """In what the page shows of them: their texts, translations, notes or corrections. In any letter case."""
    footer, likely, first = shard.footer, set[int](), 0
    for batch in shard.output.batches(
        [*footer.columns, *footer.columns.values(), *footer.existing_columns, NOTES_COLUMN]
    ):
        for column in batch.rows.columns:
            likely.update((first + np.flatnonzero(_holds(column, words))).tolist())
        first += batch.rows.num_rows

    def has_words(text: str | None) -> bool:
        return words.casefold() in (text or "").casefold()

    # A cell also holds roles, ids and whatever else is not translated.
    found = {row.row for row in shown_rows(shard, sorted(likely), settings) if any(map(has_words, _strings(row)))}
    return sorted(found.union(decided_rows(shard, corrections, settings, lambda one: has_words(one.translation))))


def row_with_digest(shard: IndexedShard, digest: str, settings: Settings) -> int | None:
    return next((number for number, row in enumerate(_sources(shard, settings)) if row_digest(row) == digest), None)


def decided_rows(
    shard: IndexedShard, corrections: Corrections, settings: Settings, is_wanted: Callable[[Correction], bool] = bool
) -> Iterator[int]:
    """Whether or not a run has applied the decisions."""
    if any(map(is_wanted, corrections)):
        rows = enumerate(_sources(shard, settings))
        yield from (number for number, row in rows if any(map(is_wanted, corrections.of_texts(row).values())))


def _sources(shard: IndexedShard, settings: Settings) -> Iterator[SourceRow]:
    selection = selection_of(shard, settings)
    return (row for batch in selection.batches() for row in selection.rows_of(batch))


def _strings(row: ShownRow) -> Iterator[str | None]:
    yield from (side for text in row.texts for side in (text.source, text.translation))
    yield from (text for cell in row.source.cells.values() for text in existing_texts(cell))
    yield from row.notes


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
