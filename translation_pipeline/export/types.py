"""The type of an exported column: one that `datasets` loads, that fits every shard, and that changes no value."""

from collections.abc import Callable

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
