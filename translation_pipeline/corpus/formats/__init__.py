"""The file formats of the input. A new one is a subclass of `Shard` and a line in `FORMATS`."""

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.formats.arrow import ArrowShard
from translation_pipeline.corpus.formats.delimited import DelimitedShard
from translation_pipeline.corpus.formats.json_array import JsonArrayShard
from translation_pipeline.corpus.formats.json_lines import JsonLinesShard
from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.corpus.formats.shard import Batch, NoRowsError, ReadOptions, Shard

__all__ = ["FORMATS", "Batch", "NoRowsError", "ReadOptions", "Shard", "open_shard"]

FORMATS: dict[str, type[Shard]] = {
    "Parquet": ParquetShard,
    "JSON Lines": JsonLinesShard,
    "JSON": JsonArrayShard,
    "CSV": DelimitedShard,
    "Arrow": ArrowShard,
}


def open_shard(folder: Folder, file: File, options: ReadOptions) -> Shard | None:
    return next((kind(folder, file, options) for kind in FORMATS.values() if kind.suffix.search(file.name)), None)
