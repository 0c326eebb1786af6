"""Gives all output shards one schema. Readers take the first file's for the whole folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.parquet as pq

from translation_pipeline.corpus.fields.paths import translated_type
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.fingerprints import REPLACED
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.listing import is_ignored
from translation_pipeline.corpus.output.casting import CAST_ERRORS, cast, common_type, only_adds_nulls
from translation_pipeline.corpus.output.shards import (
    OutputShard,
    added_columns,
    output_schema,
    write_shard,
)
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

log = get_logger(__name__)
_TRIES_AMONG_PARTS = 10


@dataclass(frozen=True)
class _Member:
    shard: Shard
    types: dict[str, pa.DataType]  # of the source's columns
    added: dict[str, str]  # the source column of each translation and draft
    schema: pa.Schema  # what it would be written with if it were alone


def align(output: Folder, incoming: Sequence[Shard], settings: Settings) -> pa.Schema | None:
    """Recasts the written shards that `incoming` does not replace. It needs neither their sources nor the memory.

    Returns the schema for `incoming`. Raises ShardError if a shard cannot be recast.
    """
    for _ in range(_TRIES_AMONG_PARTS if settings.part else 0):
        with suppress(ShardError):  # another part has replaced a shard meanwhile
            return _align(output, incoming, settings)
    return _align(output, incoming, settings)


def _align(output: Folder, incoming: Sequence[Shard], settings: Settings) -> pa.Schema | None:
    replaced = {shard.output_name for shard in incoming}
    written = [shard for shard in _written(output) if shard.name not in replaced]
    if not incoming and all(shard.stored_schema == written[0].stored_schema for shard in written):
        return None
    members = []
    for shard in incoming:
        columns = Selection(shard, settings).selectors
        added = {name: column for column in columns for name in added_columns(column, settings)}
        members.append(_Member(shard, _types(shard.layout.schema), added, output_schema(shard, settings)))
    for shard in written:
        own, theirs = shard.layout.schema, shard.footer.added_columns
        members.append(_Member(shard, _types(own, *shard.footer.row_columns, *theirs), theirs, own))
    schema = _shared_schema(sorted(members, key=lambda member: member.shard.output_name))
    stored = _as_stored(schema)
    if unlike := [shard for shard in written if shard.stored_schema != stored]:
        log.info("Recasting %s, so that the output has one schema.", counted(len(unlike), "finished shard"))
    for shard in unlike:
        with write_shard(output, shard.name, shard.layout.schema, shard.footer, schema) as writer:
            for batch in shard.batches():
                writer.write(batch.rows)
            if not (now := output.find(shard.name)) or (now.size, now.modified) != (
                shard.file.size,
                shard.file.modified,
            ):
                raise ShardError(f"{output.location}/{shard.name} cannot be recast: {REPLACED}")
    return schema


def _written(output: Folder) -> list[OutputShard]:
    shards = []
    for file in output.list():
        if OutputShard.suffix.search(file.name) and not is_ignored(file.name):
            with suppress(ShardError):  # not ours
                shard = OutputShard(output, file)
                shards += [shard] if shard.footer else []
    return shards


def _types(schema: pa.Schema, *but: str) -> dict[str, pa.DataType]:
    return {field.name: field.type for field in schema if field.name not in but}


def _shared_schema(members: list[_Member]) -> pa.Schema:
    if all(member.schema == members[0].schema for member in members):
        return members[0].schema
    names = dict.fromkeys(name for member in members for name in (*member.types, *member.added.values()))
    types = {name: _column_type(name, members, promote=True) for name in names}
    unfit: set[str] = set()
    for member in members:
        unfit |= _unfit_columns(member, {name: kind for name, kind in types.items() if name not in unfit})
    types |= {name: _column_type(name, members, promote=False) for name in unfit}
    for name, column in {name: column for member in members for name, column in member.added.items()}.items():
        translated = translated_type(types.get(column, pa.null()))
        types[name] = common_type(types.get(name, pa.null()), translated)
    ours = {field.name: field.type for member in members for field in member.schema if field.name not in types}
    return pa.schema([*types.items(), *ours.items()])


def _column_type(name: str, members: list[_Member], promote: bool) -> pa.DataType:
    kinds = dict.fromkeys(member.types.get(name, pa.null()) for member in members)
    return reduce(lambda first, second: common_type(first, second, promote), kinds)


def _unfit_columns(member: _Member, types: dict[str, pa.DataType]) -> set[str]:
    """Those with a value that the type cannot hold, such as a large integer among floats."""
    stored = _types(member.shard.stored_schema) if isinstance(member.shard, OutputShard) else {}
    doubtful = [
        name
        for name, kind in member.types.items()
        if name in types and not only_adds_nulls(kind, types[name]) and stored.get(name) != types[name]
    ]
    unfit = set()
    with suppress(ShardError):  # it is reported when the shard is written
        for batch in member.shard.batches(doubtful) if doubtful else ():
            for name in doubtful:
                try:
                    cast(batch.rows.column(name), types[name])
                except CAST_ERRORS:
                    unfit.add(name)
    return unfit


def _as_stored(schema: pa.Schema) -> pa.Schema:
    """Parquet lacks some of Arrow's types, such as timestamps in seconds."""
    stream = pa.BufferOutputStream()
    with suppress(pa.ArrowException):
        pq.ParquetWriter(stream, schema).close()
        return pq.read_schema(pa.BufferReader(stream.getvalue()))
    return schema
