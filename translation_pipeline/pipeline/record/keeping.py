"""Before any shard is replaced, copies into the store the written rows that could not be found otherwise.

Those are the rows that have left their shard or differ in type from it, and all rows of a shard that this memory has
not seen being translated.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.output.shards import STATUS_COLUMN, OutputShard
from translation_pipeline.corpus.output.written_rows import WrittenRows, written_rows
from translation_pipeline.errors import ShardError
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.record.aside import files_aside
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.scan.staleness import Staleness

_HAS_NEW_TEXT = (Staleness.NEW, Staleness.SOURCE, Staleness.EXISTING)
_LOSES_NOTHING = (Staleness.RETRY, Staleness.RELEASE, Staleness.REDO)


def seen_mark(output_name: str) -> str:
    return f"seen {output_name}"


def keep_rows(record: Record, scan: ShardScan) -> None:
    """Reads a shard that is done, or whose source is gone, only once for a memory."""
    memory, output = record.memory, Folder(scan.output)
    has_new_text = any(one.reason in _HAS_NEW_TEXT for one in scan.stale.values())
    recast = {name for name, one in scan.stale.items() if one.footer and _is_recast(scan.shards[name], record)}
    changing = [
        name for name, one in scan.stale.items() if name in recast or (one.footer and one.reason not in _LOSES_NOTHING)
    ]
    names = dict.fromkeys(
        [*changing, *([*scan.stale, *scan.done, *scan.problems, *scan.changed_elsewhere] if has_new_text else ())]
    )
    sources = {scan.shards[name].output_name: name for name in names if name in scan.shards}
    gone = scan.orphans if has_new_text else []
    aside = files_aside(output) if has_new_text else [one for name in sources for one in files_aside(output, name)]
    files = sorted([*aside, *filter(None, map(output.find, [*gone, *sources]))], key=lambda file: file.modified)
    ticker = Ticker()
    for number, file in enumerate(files if record.redo.rows != "all" else ()):
        ticker.count("reading the output", number, len(files), "shards")
        shard, name = OutputShard(output, file), sources.get(file.name)
        with suppress(ShardError):  # what it holds is then requested again
            mark = f"kept {file.name} {'' if name else shard.footer.source_fingerprint}"
            # The rows that stay in their shard are only wanted for their repeats, so they yield to the size limit.
            if not (memory.has(mark) or (name and (memory.has(seen_mark(file.name)) or record.eviction.is_full))):
                keep(record, shard)
                memory.note(mark)
            elif name in scan.stale and (name in recast or scan.stale[name].reason in _HAS_NEW_TEXT):
                keep(record, shard, _left_over(shard, scan.shards[name], record))
    memory.commit()


def forget_rows(record: Record) -> None:
    """Only once every shard is written. Until then the store may hold the only copy of a row that has moved."""
    if not record.memory.is_shared:
        record.store.clear()
        record.memory.forget("kept")


def keep(record: Record, shard: OutputShard, numbers: Sequence[int] | None = None) -> None:
    """These rows of a written shard, or all."""
    standing, settings = record.standing(shard), record.pipeline.settings
    footer, has_existing = standing.footer, "existing" in standing.footer.settings
    if numbers == []:
        return
    # Also the columns that are no longer chosen, so that a slip in `columns` loses nothing.
    columns = [*settings.columns, *(one for one in footer.settings["columns"] if one not in settings.columns)]
    then = {"columns": columns, "existing": settings.existing if has_existing else None}
    selection, name = (
        Selection(shard, settings.for_every_row(verifier=None, **then), strict=False),
        record.store.add_footer(footer, shard.file.modified),
    )
    needed = list(dict.fromkeys([*selection.columns, *footer.added_columns, *footer.row_columns]))
    batches: Iterable[Batch] = shard.batches(needed) if numbers is None else map(Batch, shard.rows_at(numbers, needed))
    for batch in batches:
        for source, written in zip(selection.rows_of(batch), written_rows(batch.rows, footer), strict=True):
            if written[STATUS_COLUMN] != "skipped":
                record.store.add(name, source, standing.recorded(source, written))


def _is_recast(source: Shard, record: Record) -> bool:
    """Other shards have widened the types of its output, whose rows then no longer equal their source."""
    settings = record.pipeline.settings
    with suppress(ShardError):
        if file := (output := Folder(settings.output)).find(source.output_name):
            own, written = source.layout.schema, OutputShard(output, file).layout.schema
            columns = {*Selection(source, settings, strict=False).columns} & {*written.names}
            return any(own.field(name).type != written.field(name).type for name in columns)
    return False


def _left_over(shard: OutputShard, source: Shard, record: Record) -> list[int]:
    selection = Selection(source, record.pipeline.settings, strict=False)
    written = WrittenRows(shard, selection.columns)
    return written.left_over(batch.rows for batch in selection.batches())
