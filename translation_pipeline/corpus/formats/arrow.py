"""Arrow shards: the stream that `datasets.save_to_disk` writes, and the file format, which wraps one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from translation_pipeline.corpus.formats.shard import (
    BATCH_BYTES,
    BATCH_ROWS,
    COMPRESSED,
    Batch,
    NoRowsError,
    Shard,
    ShardLayout,
)

_FILE_MAGIC = b"ARROW1\0\0"
_MESSAGE_START = b"\xff" * 4
_CACHE = re.compile(r"(^|/)cache-[0-9a-f]{16}[^/]*$")


class ArrowShard(Shard):
    suffix = re.compile(rf"\.(arrow|feather){COMPRESSED}", re.I)

    def first_names(self) -> list[str]:
        if _CACHE.search(self.name):
            raise NoRowsError(f"{self.name} is a cache of `datasets`")
        with self.reading(), self._reader() as reader:
            return list(reader.schema.names)

    def _read_layout(self) -> ShardLayout:
        with self._reader() as reader:
            return ShardLayout(reader.schema, sum(map(len, reader)))

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        with self._reader() as reader:
            for stored in reader:
                batch = stored.select(columns) if columns else stored
                batch.validate(full=True)  # the format has no checksums, and a wrong offset would crash the process
                rows = max(min(BATCH_ROWS, BATCH_BYTES * len(batch) // max(batch.nbytes, 1)), 1)
                yield from (Batch(batch.slice(row, rows)) for row in range(0, len(batch), rows))

    @contextmanager
    def _reader(self) -> Iterator[pa.RecordBatchReader]:
        with self._decompressed() as stream:
            head = stream.read(256)
        if (start := head.find(_MESSAGE_START)) != 0 and not (head.startswith(_FILE_MAGIC) and start > 0):
            raise self._unreadable("it is not in Arrow's IPC format")
        with self._decompressed() as stream:
            stream.read(start)
            yield pa.ipc.open_stream(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
