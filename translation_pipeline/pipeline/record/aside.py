"""Keeps in the output the translations of rows that are about to be skipped, for the day they are wanted again."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from translation_pipeline.corpus.corrections import row_digests
from translation_pipeline.corpus.fields.selection import Selection, SourceRow
from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import STATUS_COLUMN, OutputShard, write_shard
from translation_pipeline.errors import ShardError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.settings import Settings

_FOLDER = "_skipped"


def files_aside(output: Folder, output_name: str = "") -> list[File]:
    """Those of one shard, or of all. Each is a written shard with some of its rows."""
    return output.list(f"{_FOLDER}/{output_name}")


def set_aside(pipeline: Pipeline, scan: ShardScan) -> None:
    """Before any shard is replaced. One whose rows cannot be saved is left as it is."""
    settings, ticker = pipeline.settings, Ticker()
    output, skips = Folder(settings.output, settings.part), bool(settings.skip or settings.sample)
    has_drops = any(one.drop for one in pipeline.corrections)
    for number, (name, stale) in enumerate(list(scan.stale.items())):
        ticker.count("looking for skipped rows", number, len(scan.stale), "shards")
        source, footer = scan.shards[name], stale.footer
        is_bound = bool(footer and settings.language_bound == "skip" != footer.settings.get("language_bound"))
        may_skip = skips or is_bound or (has_drops and not stale.has_same_corrections)
        if footer and may_skip and (file := output.find(source.output_name)):
            try:
                _save(OutputShard(output, file), _skipped(source, pipeline, is_bound), pipeline)
            except ShardError as error:
                scan.give_up(name, error)


def _skipped(source: Shard, pipeline: Pipeline, is_bound: bool) -> set[str]:
    """The digests of the rows that today's settings skip. Only `language_bound` needs their texts parsed."""
    settings, found = pipeline.settings, set[str]()
    for chosen, row in zip(_rows(source, settings), _rows(source, settings.for_every_row()), strict=True):
        corrections = pipeline.corrections.of_texts(chosen)
        is_dropped = any(one.drop for one in corrections.values())
        if chosen.skipped or is_dropped or (is_bound and pipeline.row(chosen, corrections).skipped):
            found.add(row_digests(row)[0])
    return found


def _save(shard: OutputShard, skipped: set[str], pipeline: Pipeline) -> None:
    translated = _translated(shard, pipeline.settings) if skipped else {}
    if not (numbers := [number for number, digest in translated.items() if digest in skipped]):
        return
    output, schema, footer = shard.folder, shard.layout.schema, shard.footer
    # Another extension, so that a reader's `**/*.parquet` does not find it.
    name = f"{_FOLDER}/{shard.name}/{shard.file.modified:.0f}-{zlib.crc32(repr([footer, numbers]).encode()):08x}.rows"
    replaced = [one for one in files_aside(output, shard.name) if one.name != name]
    with write_shard(output, name, schema, footer) as writer:
        for rows in shard.rows_at(numbers, schema.names):
            writer.write(rows)
    for file in replaced:
        with suppress(ShardError):
            older = _translated(OutputShard(output, file), pipeline.settings)
            if older and {*older.values()} <= {*translated.values()}:  # its rows have all been wanted again since
                output.delete(file.name)


def _translated(shard: OutputShard, settings: Settings) -> dict[int, str]:
    """The digest of each row that is not skipped, by its number."""
    statuses = shard.columns([STATUS_COLUMN])[0].to_pylist()
    rows = zip(_rows(shard, settings.for_every_row()), statuses, strict=False)
    return {number: row_digests(row)[0] for number, (row, status) in enumerate(rows) if status != "skipped"}


def _rows(shard: Shard, settings: Settings) -> Iterator[SourceRow]:
    selection = Selection(shard, settings.model_copy(update={"existing": None, "verifier": None}), strict=False)
    return (row for batch in selection.batches() for row in selection.rows_of(batch))
