"""Parquet shards."""

import re
from collections.abc import Iterator, Sequence

import pyarrow.parquet as pq

from translation_pipeline.corpus.shard import BATCH_BYTES, BATCH_ROWS, Batch, Layout, Shard


class ParquetShard(Shard):
    suffix = re.compile(r"\.(parquet|parq|pq)$", re.I)

    def _read_layout(self) -> Layout:
        with self.folder.open(self.name) as stream:
            file = pq.ParquetFile(stream)
            return Layout(file.schema_arrow, file.metadata.num_rows)

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        with self.folder.open(self.name) as stream:
            # Without a buffer size, pyarrow reads a whole row group, which is often the whole file.
            file = pq.ParquetFile(stream, buffer_size=1 << 18, pre_buffer=False, page_checksum_verification=True)
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                rows = min(BATCH_ROWS, BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1))
                for batch in file.iter_batches(max(rows, 1), [index], columns, use_threads=False):
                    yield Batch(batch)
