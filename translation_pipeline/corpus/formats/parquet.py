"""Parquet shards."""

import math
import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from translation_pipeline.corpus.fingerprints import REPLACED
from translation_pipeline.corpus.formats.shard import BATCH_BYTES, BATCH_ROWS, Batch, Shard, ShardLayout


class ParquetShard(Shard):
    suffix = re.compile(r"\.(parquet|parq|pq)$", re.I)

    @property
    def output_name(self) -> str:
        return self.name

    @property
    def is_always_data(self) -> bool:
        return True

    def _read_layout(self) -> ShardLayout:
        with self._open() as stream:
            self._old_timestamps = "ns" if _fits_nanoseconds(stream) else "us"
            file = _parquet(stream, self._old_timestamps)
            whole = file.metadata.num_rows
            rows = (
                math.ceil(whole * min(self._most_bytes / self.file.size, 1)) if self._most_bytes < math.inf else whole
            )
            self._share_read = rows / whole if whole else 1
            return ShardLayout(file.schema_arrow, rows)

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        schema, left = self._own_layout.schema, self._own_layout.rows if self._share_read < 1 else math.inf
        with self._open() as stream:
            file = _parquet(stream, self._old_timestamps)
            if file.schema_arrow != schema:
                raise OSError(REPLACED)
            # Each read copies a categorical column's whole dictionary.
            most_rows = BATCH_ROWS * (32 if any(map(pa.types.is_dictionary, schema.types)) else 1)
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                rows = min(most_rows, BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1))
                for batch in file.iter_batches(max(rows, 1), [index], columns, use_threads=False):
                    batch = batch.slice(0, min(batch.num_rows, left))
                    yield from (Batch(batch.slice(row, BATCH_ROWS)) for row in range(0, batch.num_rows, BATCH_ROWS))
                    if not (left := left - batch.num_rows):
                        return


def _parquet(stream: pa.NativeFile, old_timestamps: str) -> pq.ParquetFile:
    return pq.ParquetFile(
        stream,
        buffer_size=1 << 18,  # without it pyarrow reads a whole row group, which is often the whole file
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit=old_timestamps,
    )


def _fits_nanoseconds(stream: pa.NativeFile) -> bool:
    """pyarrow reads Spark's INT96 timestamps as nanoseconds, and turns 9999-12-31 into 1816 without a word."""
    file = _parquet(stream, "ns")
    old = [column.path for column in file.schema if column.physical_type == "INT96"]
    if not old:
        return True
    readings = zip(file.iter_batches(columns=old), _parquet(stream, "us").iter_batches(columns=old), strict=True)
    return all(fine.cast(coarse.schema, safe=False).equals(coarse) for fine, coarse in readings)
