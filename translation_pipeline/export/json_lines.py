"""Writes an export as JSON Lines, whose types only the dataset card can state."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.json_values import is_list, json_text, parsed
from translation_pipeline.errors import TextError


class LineWriter:
    def __init__(self, stream: pa.NativeFile) -> None:
        self._stream = stream

    def write(self, batch: pa.RecordBatch) -> None:
        kind = pa.struct(batch.schema)
        try:
            lines = [f"{json_text(_finite(parsed(row, kind)))}\n" for row in batch.to_pylist()]
        except UnicodeDecodeError:
            raise TextError("JSON cannot hold its binary values; export it as Parquet") from None
        self._stream.write("".join(lines).encode())


@contextmanager
def write_lines(folder: Folder, name: str) -> Iterator[LineWriter]:
    with folder.create(name) as stream:
        yield LineWriter(stream)


def card_features(schema: pa.Schema) -> list[dict[str, Any]]:
    """Without them `datasets` takes the types from the first rows, and refuses a later row that has more."""
    features = {field.name: {"name": field.name, **_feature(field.type)} for field in schema}
    with suppress(KeyError, TypeError):
        for name, known in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            if isinstance(known, dict) and known.get("_type") == "ClassLabel" and name in features:
                features[name]["dtype"] = {"class_label": {"names": known["names"]}}
    return list(features.values())


def _feature(kind: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(kind):
        return {"struct": [{"name": field.name, **_feature(field.type)} for field in kind]}
    if is_list(kind):
        item = _feature(kind.value_type)
        return {"list": item.get("dtype") or item.get("struct") or item}
    if pa.types.is_dictionary(kind):
        return _feature(kind.value_type)
    if isinstance(kind, pa.JsonType):
        return {"dtype": "json"}
    if pa.types.is_floating(kind):
        return {"dtype": "float64"}
    return {"dtype": str(kind) if pa.types.is_integer(kind) or kind in (pa.bool_(), pa.null()) else "string"}


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
