"""Arrow types for JSON values, where most lines decide and the odd one out is named."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

import pyarrow as pa

MAX_NESTING = 30
_MISFIT = (pa.ArrowException, ValueError, TypeError, OverflowError)
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), type(None): pa.null()}


def types_of(values: list[Any]) -> Counter[pa.DataType]:
    """How many of the values have each type."""
    found: Counter[pa.DataType] = Counter()
    for value in values:
        with suppress(*_MISFIT):
            found[_type_of(value)] += 1
    return found


def common_type(types: Counter[pa.DataType]) -> pa.DataType:
    """The commonest type, widened to hold as many of the others as it can."""
    schema = pa.schema([("value", pa.null())])
    for kind, _ in types.most_common():
        with suppress(*_MISFIT):
            schema = pa.unify_schemas([schema, pa.schema([("value", kind)])], promote_options="permissive")
    return _storable(schema.field(0).type)


def fitted(values: list[Any], kind: pa.DataType) -> tuple[pa.Array, dict[int, str]]:
    """The values as an array, with null for each that does not fit, and the reasons by position."""
    misfits = {row: _misfit(value, kind) for row, value in enumerate(values) if not _fits(value, kind)}
    try:
        return pa.array([None if row in misfits else value for row, value in enumerate(values)], kind), misfits
    except _MISFIT:
        for row, value in enumerate(values):
            try:
                pa.array([None if row in misfits else value], kind)
            except UnicodeError:
                misfits[row] = "holds half a surrogate pair"
            except _MISFIT:
                misfits[row] = _misfit(value, kind)
    return pa.array([None if row in misfits else value for row, value in enumerate(values)], kind), misfits


def _type_of(value: Any, depth: int = 0) -> pa.DataType:
    if depth > MAX_NESTING:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return pa.struct([(key, _type_of(item, depth + 1)) for key, item in value.items()])
    if isinstance(value, list):
        items = [pa.schema([("item", kind)]) for kind in {_type_of(item, depth + 1): None for item in value}]
        return pa.list_(pa.unify_schemas(items, promote_options="permissive").field(0).type if items else pa.null())
    return _SCALARS[type(value)]


def _fits(value: Any, kind: pa.DataType) -> bool:
    """Stricter than pyarrow, which would drop unknown keys and spell a string out as a list of letters."""
    if value is None:
        return True
    if isinstance(value, dict):
        if not pa.types.is_struct(kind):
            return not value and bool(pa.types.is_map(kind))
        return all(key in kind.names and _fits(item, kind[key].type) for key, item in value.items())
    if isinstance(value, list):
        return bool(pa.types.is_list(kind)) and all(_fits(item, kind.value_type) for item in value)
    return bool(_SCALARS[type(value)] == kind or (type(value) is int and kind == pa.float64()))


def _storable(kind: pa.DataType) -> pa.DataType:
    """Parquet has no struct without fields, so `{}` becomes an empty map."""
    if pa.types.is_list(kind):
        return pa.list_(_storable(kind.value_type))
    if pa.types.is_struct(kind):
        fields = [(field.name, _storable(field.type)) for field in kind]
        return pa.struct(fields) if fields else pa.map_(pa.string(), pa.string())
    return kind


def _misfit(value: Any, kind: pa.DataType) -> str:
    try:
        _type_of(value)
    except _MISFIT:
        return f"is nested more than {MAX_NESTING} deep, or mixes types within a list"
    return f"{json.dumps(value)[:80]} does not fit the other lines' type, {str(kind)[:80]}"
