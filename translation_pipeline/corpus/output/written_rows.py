"""Finds what a shard's earlier output holds for each of today's source rows, also where rows were added or removed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.output.shards import Footer, OutputShard

_WINDOW_ROWS, _WINDOW_BYTES = 4096, 16 << 20
_OUT_OF_STEP = 16  # rows in a row that were found further on, after which those before them count as removed

WrittenRow = dict[str, Any]  # the columns that we added
Numbered = tuple[int, WrittenRow]


def written_rows(rows: pa.RecordBatch, footer: Footer) -> Iterator[WrittenRow]:
    names = [*footer.added_columns, *footer.row_columns]
    columns = zip(*(cells(rows.column(name)) for name in names), strict=True)
    return (dict(zip(names, values, strict=True)) for values in columns)


class WrittenRows:
    """Reads the output in step with the source, through a window of bounded size."""

    def __init__(self, output: OutputShard, columns: Sequence[str]) -> None:
        """Two rows are the same if they are equal in `columns`."""
        self._columns = list(columns)
        self._footer = footer = output.footer
        is_comparable = set(columns) <= set(output.layout.schema.names)
        self._batches = (
            output.batches([*columns, *footer.added_columns, *footer.row_columns]) if is_comparable else iter(())
        )
        self._window: deque[tuple[object, Numbered, float]] = deque()  # each with its key and its bytes
        self._by_key: dict[object, Numbered] = {}
        self._read = 0
        self._bytes = 0.0
        self._found_further_on = 0

    def of(self, source: pa.RecordBatch) -> Iterator[WrittenRow | None]:
        """Give it every batch of the source, in order."""
        return (found and found[1] for found in self._numbered(source))

    def left_over(self, source: Iterable[pa.RecordBatch]) -> list[int]:
        """The numbers of the written rows that `of` gives for no row of this source."""
        is_given = bytearray(self._footer.rows.total)
        for found in (found for batch in source for found in self._numbered(batch)):
            if found:
                is_given[found[0]] = True
        return [number for number, given in enumerate(is_given) if not given]

    def _numbered(self, source: pa.RecordBatch) -> Iterator[Numbered | None]:
        window = self._window
        for key in self._keys(source):
            if not window or (len(window) < _WINDOW_ROWS and self._bytes < _WINDOW_BYTES):
                self._read_on()
            if window and window[0][0] == key:
                self._found_further_on = 0
                yield self._pass_first()
                continue
            found = self._by_key.get(key)
            self._found_further_on += found is not None
            while self._found_further_on >= _OUT_OF_STEP:
                self._found_further_on *= self._pass_first() is not found
            yield found

    def _read_on(self) -> None:
        if batch := next(self._batches, None):
            rows, size = batch.rows, batch.rows.nbytes / max(batch.rows.num_rows, 1)
            numbered = enumerate(written_rows(rows, self._footer), self._read)
            self._read += rows.num_rows
            for key, row in zip(self._keys(rows), numbered, strict=True):
                self._by_key[key] = row
                self._window.append((key, row, size))
            self._bytes += rows.nbytes

    def _pass_first(self) -> Numbered:
        key, row, size = self._window.popleft()
        self._bytes -= size
        if self._by_key[key] is row:
            del self._by_key[key]
        return row

    def _keys(self, rows: pa.RecordBatch) -> Iterator[object]:
        columns = (cells(rows.column(name)) for name in self._columns)
        return zip(*([one if type(one) is str else (repr(one),) for one in own] for own in columns), strict=True)
