"""Tells which output of the first release lacks texts that are chosen today."""

import re
from contextlib import suppress

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import REASONING_KEYS, TOOL_COLUMNS, FieldSelector, cells
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, Footer, OutputShard
from translation_pipeline.errors import TextError

_NEWER_KEYS = frozenset((*REASONING_KEYS, "description"))
_FAILED_FOR_ITS_SHAPE = re.compile(
    r"""bad_input: (line \d+, key .*?: ([\[{]|.*type, (list|struct|map))|.*'thinking')"""
)


def lacks_texts(output: Folder, name: str, footer: Footer) -> bool:
    """That release passed over reasoning and the descriptions of tools, and failed a row of an unusual shape."""
    if footer.untranslated is not None or not (file := output.find(name)):
        return False
    shard = OutputShard(output, file)
    for batch in shard.batches([NOTES_COLUMN]) if "bad_input" in footer.reasons else ():
        if any(map(_FAILED_FOR_ITS_SHAPE.match, batch.rows.column(0).flatten().to_pylist())):
            return True
    for column in footer.columns:
        selector = FieldSelector(column)
        for batch in shard.batches([column]) if _may_have_newer_keys(shard.layout.schema.field(column)) else ():
            for cell in cells(batch.rows.column(0)):
                with suppress(TextError):
                    if any(_NEWER_KEYS.intersection(text.keys[1:]) for text in selector.texts(cell)):
                        return True
    return False


def _may_have_newer_keys(field: pa.Field) -> bool:
    below = [field.type.field(number) for number in range(field.type.num_fields)]
    is_open = field.name in TOOL_COLUMNS or isinstance(field.type, pa.JsonType)
    return is_open or any(one.name in REASONING_KEYS or _may_have_newer_keys(one) for one in below)
