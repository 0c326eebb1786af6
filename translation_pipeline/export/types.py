"""The type of an exported column: one that `datasets` loads, that fits every shard, and that changes no value."""

from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa

from translation_pipeline.corpus.json_values import is_list

Keys = tuple[str, ...]  # from a column's name down, passing through lists


def loadable(kind: pa.DataType, keys: Keys, is_free_form: Callable[[Keys], bool]) -> pa.DataType:
    """JSON stands in for maps, which `datasets` lacks, and for objects whose keys are no schema."""
    if pa.types.is_map(kind) or is_free_form(keys):
        return pa.json_()
    if is_list(kind):
        item = loadable(kind.value_type, keys, is_free_form)
        return kind if item == kind.value_type else pa.list_(item)
    if pa.types.is_struct(kind):
        return pa.struct([one.with_type(loadable(one.type, (*keys, one.name), is_free_form)) for one in kind])
    return kind


def common_type(first: pa.DataType, second: pa.DataType, is_column: bool = True) -> pa.DataType:
    """Where none holds both, a column of scalars becomes text, as within one file, and anything else JSON."""
    with suppress(pa.ArrowException):
        both = [pa.schema([("value", kind)]) for kind in (first, second)]
        return pa.unify_schemas(both, promote_options="permissive").field(0).type
    if pa.types.is_dictionary(first) or pa.types.is_dictionary(second):
        plain = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in (first, second))
        return common_type(next(plain), next(plain), is_column)
    if is_list(first) and is_list(second):
        return pa.list_(common_type(first.value_type, second.value_type, is_column=False))
    if pa.types.is_struct(first) and pa.types.is_struct(second):
        fields = {field.name: field.type for field in first}
        for field in second:
            fields[field.name] = common_type(fields.get(field.name, pa.null()), field.type, is_column=False)
        return pa.struct(fields.items())
    are_scalars = not any(pa.types.is_nested(kind) or isinstance(kind, pa.JsonType) for kind in (first, second))
    return pa.string() if is_column and are_scalars else pa.json_()
