"""One Arrow type for the values of two, and casts to it and back that change no value in silence."""

import json
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.json_values import array_of, is_list, parsed
from translation_pipeline.errors import TextError

CAST_ERRORS = (pa.ArrowException, ValueError, TypeError, OverflowError, TextError)


def common_type(first: pa.DataType, second: pa.DataType, promote: bool = True, is_column: bool = True) -> pa.DataType:
    """Where no type holds both, a column of scalars becomes text and anything else JSON.

    `promote` allows what only suits some values, such as integers to floats.
    """
    if first == second or second == pa.null():
        return first
    if first == pa.null():
        return second
    if is_list(first) and is_list(second):
        container = pa.large_list if any(map(pa.types.is_large_list, (first, second))) else pa.list_
        return container(common_type(first.value_type, second.value_type, promote, False))
    if pa.types.is_struct(first) and pa.types.is_struct(second):
        fields = {field.name: field.type for field in first}
        for field in second:
            fields[field.name] = common_type(fields.get(field.name, pa.null()), field.type, promote, False)
        return pa.struct(fields.items())
    if promote and (promoted := _promoted(first, second)) is not None:
        return promoted
    if pa.types.is_dictionary(first) or pa.types.is_dictionary(second):
        plain = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in (first, second))
        return common_type(next(plain), next(plain), promote, is_column)
    are_scalars = not any(pa.types.is_nested(kind) or isinstance(kind, pa.JsonType) for kind in (first, second))
    return pa.string() if is_column and are_scalars else pa.json_()


def only_adds_nulls(kind: pa.DataType, wider: pa.DataType) -> bool:
    """Then the cast suits every value."""
    if is_list(kind) and is_list(wider):
        return only_adds_nulls(kind.value_type, wider.value_type)
    if pa.types.is_struct(kind) and pa.types.is_struct(wider):
        return all(only_adds_nulls(field.type, wider[field.name].type) for field in kind)
    return kind in (wider, pa.null())


def cast_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Columns that the batch lacks are null."""
    if batch.schema == schema:
        return batch
    columns = []
    for field in schema:
        try:
            column = batch.column(field.name) if field.name in batch.schema.names else pa.nulls(len(batch))
            columns.append(cast(column, field.type))
        except (*CAST_ERRORS, KeyError) as error:
            raise pa.ArrowInvalid(f"column {field.name!r} does not fit {field.type} ({error})") from None
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def cast(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """Raises one of CAST_ERRORS if a value would change."""
    source = array.type
    if source == kind:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if pa.types.is_dictionary(source) and not pa.types.is_dictionary(kind):
        return cast(array.dictionary_decode(), kind)
    if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(source):
        return cast(array, kind.value_type).dictionary_encode().cast(kind)
    if isinstance(kind, pa.JsonType):
        return array_of([parsed(value, source) for value in array.to_pylist(maps_as_pydicts="strict")], kind)
    if isinstance(source, pa.JsonType):
        values = [text and json.loads(text) for text in array.to_pylist()]
        with suppress(pa.ArrowException):
            return array_of(values, kind)
        return cast(pa.array(values), kind)  # dates and decimals, which JSON holds as text
    if is_list(source) and is_list(kind):
        lengths = pc.list_value_length(array).fill_null(0).cast(pa.int64())
        offsets = pa.concat_arrays([pa.array([0]), pc.cumulative_sum(lengths)])
        items = cast(array.flatten(), kind.value_type)
        return pa.LargeListArray.from_arrays(offsets, items, mask=array.is_null()).cast(kind)
    if pa.types.is_struct(source) and pa.types.is_struct(kind):
        own = dict(zip(source.names, array.flatten(), strict=True))
        fields = [cast(own.get(field.name, pa.nulls(len(array))), field.type) for field in kind]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=array.is_null())
    if _are_map_and_struct(source, kind):
        return pa.array([_empty(value) for value in array.to_pylist()], kind)
    return array.cast(kind)


def _promoted(first: pa.DataType, second: pa.DataType) -> pa.DataType | None:
    both = (first, second)
    if _are_map_and_struct(first, second):  # `{}` is stored as an empty map
        return first if pa.types.is_struct(first) else second
    if pa.uint64() in both and all(map(pa.types.is_integer, both)):
        return pa.uint64()
    if any(map(pa.types.is_floating, both)):  # Arrow would round a decimal without a word
        return pa.float64() if all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in both) else None
    with suppress(pa.ArrowException):
        return pa.unify_schemas([pa.schema([("", kind)]) for kind in both], promote_options="permissive").types[0]
    return None


def _are_map_and_struct(*both: pa.DataType) -> bool:
    return any(map(pa.types.is_map, both)) and any(map(pa.types.is_struct, both))


def _empty(value: Any) -> dict[str, Any] | None:
    if isinstance(value, list) and value:
        raise ValueError("a map has keys")
    return None if value is None else {}
