"""The exported columns: the source's, with each translation in the place of its text."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, islice, repeat
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import TEXT_KEYS, Keys, cells, translated_type
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.formats import Batch
from translation_pipeline.corpus.formats.json_lines import JsonLinesShard
from translation_pipeline.corpus.formats.json_types import JsonField
from translation_pipeline.corpus.json_values import array_of, as_written, holds_json, is_list, parsed
from translation_pipeline.corpus.output.casting import cast, common_type
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.pipeline.scan.finished import FinishedShard
from translation_pipeline.settings import Settings

# As one struct, each tool's call and signature would gain every other tool's keys, and a model would learn those.
_FREE_FORM = ("arguments", "parameters", "input", "input_schema")
_FEATURES_KEY = b"huggingface"


class Columns:
    """One schema for all shards, or `datasets` refuses the folder. JSON Lines shards often differ in their types."""

    def __init__(self, shards: list[FinishedShard], settings: Settings, source_suffix: str | None = None) -> None:
        """With a `source_suffix`, each translated column is also exported as it was, under a name with that."""
        self._settings = settings
        types: dict[str, pa.DataType] = {}
        key_sets: dict[Keys, set[str]] = {}  # of the objects at each place, in the first shard that has any
        uneven = {keys for one in shards for keys in _uneven_places(one, key_sets)}
        for one in shards:
            added = {*one.footer.row_columns, *one.footer.added_columns, *one.footer.existing_columns}
            for name in (name for name in one.shard.layout.schema.names if name not in added):
                kind = _loadable(one.shard.layout.schema.field(name).type, (name,), partial(_is_free_form, one, uneven))
                kinds = {types.get(name, pa.null()), kind} - {pa.null()}
                is_mixed = len(kinds) > 1 and pa.string() in kinds and isinstance(one.source.unjoined, JsonLinesShard)
                is_mixed &= name not in one.footer.columns
                types[name] = pa.json_() if is_mixed else common_type(types.get(name, pa.null()), kind)
        types |= {
            name: translated_type(types[name]) for name in {name for one in shards for name in one.footer.columns}
        }
        chosen = [name for name in types if source_suffix and any(name in one.footer.columns for one in shards)]
        self._sources = {f"{name}_{source_suffix}": name for name in chosen}
        if taken := [name for name in self._sources if name in types]:
            raise SettingsError(f"--keep-source: the source has a column {taken[0]} already.")
        types |= {name: types[column] for name, column in self._sources.items()}
        self.schema = pa.schema(types.items(), metadata=_features_metadata(shards))

    def batches(self, one: FinishedShard, which: Callable[[pa.RecordBatch], pa.Array]) -> Iterator[pa.RecordBatch]:
        """The shard as it is exported. `which` tells of each stored row whether it is kept."""
        names = one.shard.layout.schema.names
        stored = {name: one.footer.columns.get(name, name) for name in names} | {
            name: column for name, column in self._sources.items() if column in names
        }
        rebuilt = {
            field.name
            for field in self.schema
            if field.name in stored
            and holds_json(field.type)
            and field.type != one.shard.layout.schema.field(stored[field.name]).type
        }
        # Only the source's lines still know which keys an object had.
        lines: Iterator[dict[str, Any] | None] = repeat(None)
        if rebuilt and isinstance(source := one.source.unjoined, JsonLinesShard):
            lines = source.verified(one.footer.source_fingerprint).objects()
        selection = Selection(one.shard, self._settings.model_copy(update={"existing": None}), strict=False)
        for batch in one.shard.batches():
            rows = _with_offsets(batch.rows.filter(is_kept := which(batch.rows)), selection, one.footer.columns)
            sources = list(compress(islice(lines, batch.rows.num_rows), is_kept.to_pylist()))
            arrays = []
            for field in self.schema:
                column = (
                    rows.column(stored[field.name]) if field.name in stored else pa.nulls(rows.num_rows, field.type)
                )
                own = field.with_name(self._sources.get(field.name, field.name))
                arrays.append(_rebuilt(column, own, sources) if field.name in rebuilt else cast(column, field.type))
            yield pa.RecordBatch.from_arrays(arrays, schema=self.schema)


def _with_offsets(rows: pa.RecordBatch, selection: Selection, translations: dict[str, str]) -> pa.RecordBatch:
    """A column that is not translated has no place for new offsets in the output, so it gets them here."""
    if not selection.offset_columns:
        return rows
    finals = {column: cells(rows.column(name)) for column, name in translations.items()}
    moved = [
        {**source.others} | source.exported({column: own[at] for column, own in finals.items()})
        for at, source in enumerate(selection.rows_of(Batch(rows)))
    ]
    for name in selection.offset_columns:
        field = rows.schema.field(name)
        values = array_of([row[name] for row in moved], field.type)
        rows = rows.set_column(rows.schema.get_field_index(name), field, values)
    return rows


def _rebuilt(column: pa.Array, field: pa.Field, sources: list[dict[str, Any] | None]) -> pa.Array:
    values = (parsed(value, column.type) for value in column.to_pylist(maps_as_pydicts="lossy"))
    exact = [
        value if source is None else as_written(value, source.get(field.name), field.type)
        for value, source in zip(values, sources, strict=True)
    ]
    return array_of(exact, field.type)


def _uneven_places(one: FinishedShard, key_sets: dict[Keys, set[str]]) -> Iterator[Keys]:
    """Where the objects in a list differ in their keys. As a struct, a plain turn would gain `tool_calls: null`."""
    for field in one.shard.layout.schema:
        for keys, kind in _structs_in_lists(field.type, (field.name,), False):
            objects = _objects_at(one, keys)
            if key_sets.setdefault(keys, set(kind.names)) != set(kind.names) or (objects and objects.has_uneven_keys):
                yield keys


def _structs_in_lists(kind: pa.DataType, keys: Keys, is_in_list: bool) -> Iterator[tuple[Keys, pa.StructType]]:
    if is_list(kind):
        yield from _structs_in_lists(kind.value_type, keys, True)
    elif pa.types.is_struct(kind):
        yield from [(keys, kind)] * is_in_list
        for one in kind:
            yield from _structs_in_lists(one.type, (*keys, one.name), is_in_list)


def _is_free_form(one: FinishedShard, uneven: set[Keys], keys: Keys) -> bool:
    source, is_text = one.source.unjoined, keys[0] in one.footer.columns and (len(keys) == 1 or keys[-1] in TEXT_KEYS)
    is_mixed = not is_text and isinstance(source, JsonLinesShard) and source.is_mixed_at(keys)
    return is_mixed or keys in uneven or bool(keys[-1] in _FREE_FORM and _objects_at(one, keys))


def _objects_at(one: FinishedShard, keys: Keys) -> JsonField | None:
    return source.objects_at(keys) if isinstance(source := one.source.unjoined, JsonLinesShard) else None


def _loadable(kind: pa.DataType, keys: Keys, is_free_form: Callable[[Keys], bool]) -> pa.DataType:
    """JSON stands in for maps, which `datasets` lacks, and for objects whose keys are no schema."""
    if is_list(kind):
        item = _loadable(kind.value_type, keys, is_free_form)
        return kind if item == kind.value_type else pa.list_(item)
    if pa.types.is_map(kind) or is_free_form(keys):
        return pa.json_()
    if pa.types.is_struct(kind):
        return pa.struct([one.with_type(_loadable(one.type, (*keys, one.name), is_free_form)) for one in kind])
    return kind


def _features_metadata(shards: list[FinishedShard]) -> dict[bytes, str]:
    """Refuses labels whose numbers mean different things in different shards."""
    features: dict[str, Any] = {}
    labelled: dict[str, str] = {}  # the first shard in which each column has labels
    for one in shards:
        for column, feature in _features_of(one).items():
            if "ClassLabel" not in json.dumps(feature):
                features.setdefault(column, feature)
            elif column not in labelled:
                features[column], labelled[column] = feature, one.source.name
            elif feature != features[column]:
                raise ShardError(
                    f"The class labels of {column!r} differ between {labelled[column]} and {one.source.name}, so one "
                    "number would mean two things. Export them apart, by way of include."
                )
    return {_FEATURES_KEY: json.dumps({"info": {"features": features}})} if features else {}


def _features_of(one: FinishedShard) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError):
        return dict(json.loads(one.shard.layout.schema.metadata[_FEATURES_KEY])["info"]["features"])
    return {}
