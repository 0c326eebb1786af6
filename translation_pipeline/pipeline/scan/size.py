"""Estimates how much text a corpus has, from the first rows of some shards."""

from contextlib import suppress
from itertools import islice

from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.errors import ShardError
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.settings import Settings

_SHARDS, _ROWS = 16, 500


def source_chars(scan: ShardScan, settings: Settings) -> int:
    """The finished shards are taken to be like the stale ones."""
    names, chars, rows = list(scan.stale), 0.0, 0
    for name in names[:: len(names) // _SHARDS + 1]:
        with suppress(ShardError):  # it is reported when its rows are translated
            selection = Selection(scan.shards[name], settings, strict=False)
            first = list(islice((row for batch in selection.batches() for row in selection.rows_of(batch)), _ROWS))
            own = sum(len(text.value) for row in first for cell in row.cells.values() for text in cell.texts)
            chars += own / max(len(first), 1) * scan.stale[name].rows
            rows += scan.stale[name].rows
    return round(chars / max(rows, 1) * (scan.stale_rows + scan.rows.total))
