"""The file formats of the input. A new one is a subclass of `Shard` and a line in `FORMATS`."""

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.formats.json_lines import JsonLinesShard
from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.corpus.formats.shard import Batch, Shard

__all__ = ["FORMATS", "Batch", "Shard", "open_shard"]

FORMATS: tuple[type[Shard], ...] = (ParquetShard, JsonLinesShard)


def open_shard(folder: Folder, file: File) -> Shard | None:
    return next((kind(folder, file) for kind in FORMATS if kind.suffix.search(file.name)), None)
