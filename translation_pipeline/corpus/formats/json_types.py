"""Arrow types for JSON values. Where types disagree, `JsonField._kind` has the rule."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import REASONING_KEYS, TEXT_KEYS
from translation_pipeline.corpus.json_values import MAX_NESTING, is_too_deep, json_text

MAX_KEYS = 1000
_SCALARS = {"json": pa.json_(), "bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "uint": pa.uint64()}
_EXACT_IN_A_FLOAT = 1 << 53


class TypeMismatch(Exception):
    """A value cannot be stored among the others, so its row fails."""

    def __init__(self, why: str, stored: str | None = None) -> None:
        super().__init__(why)
        self.stored = stored


class JsonField:
    """All the values at one place in a file's lines. `observe` each, then read `type` and `convert` each."""

    def __init__(self, depth: int = 0, key: str | None = None, is_chosen: bool = False) -> None:
        self._is_chosen = is_chosen  # a column to translate
        self._depth = depth
        self._key = key  # None within a list
        self._kinds: Counter[str] = Counter()
        self._fields: dict[str, JsonField] = {}
        self._item: JsonField | None = None
        self._least = self._most = self._keys_seen = 0

    def observe(self, value: Any) -> None:
        if value is None or self._depth > MAX_NESTING:
            return
        self._kinds[type(value).__name__] += 1
        if isinstance(value, dict):
            self._keys_seen += len(value)
            for key in value if len(self._fields) <= MAX_KEYS else ():
                if key not in self._fields and is_whole(key):
                    self._fields[key] = JsonField(self._depth + 1, key)
                if key in self._fields:
                    self._fields[key].observe(value[key])
        elif isinstance(value, list):
            self._item = self._item or JsonField(self._depth + 1)
            for item in value:
                self._item.observe(item)
        elif isinstance(value, int):
            self._least, self._most = min(self._least, value), max(self._most, value)

    @cached_property
    def type(self) -> pa.DataType:
        if self._kind == "dict":  # Parquet has no struct without fields, so `{}` is an empty map
            fields = [(key, place.type) for key, place in self._fields.items()]
            return pa.struct(fields) if fields else pa.map_(pa.string(), pa.string())
        if self._item and self._kind == "list":
            return pa.list_(self._item.type)
        return pa.null() if self._kind == "null" else _SCALARS.get(self._kind, pa.string())

    def objects_at(self, keys: Sequence[str]) -> "JsonField | None":
        """Lists on the way are passed through."""
        if not keys and "dict" in self._kinds:
            return self
        below = self._fields[keys[0]].objects_at(keys[1:]) if keys and keys[0] in self._fields else None
        return below or (self._item and self._item.objects_at(keys))

    def is_mixed_at(self, keys: Sequence[str]) -> bool:
        """Whether values of several types are stored as text there."""
        if self._kind == "list" and self._item:
            return self._item.is_mixed_at(keys)
        if keys:
            return keys[0] in self._fields and self._fields[keys[0]].is_mixed_at(keys[1:])
        return self._kind == "text"

    @property
    def has_uneven_keys(self) -> bool:
        return self._keys_seen != self._kinds["dict"] * len(self._fields)

    def convert(self, value: Any) -> Any:
        if value is None:
            return None
        if self._depth > MAX_NESTING:
            raise TypeMismatch(f"is nested more than {MAX_NESTING} deep")
        found = type(value).__name__
        if self._kind == "json":
            if not is_whole(json.dumps(value, ensure_ascii=False)):
                raise TypeMismatch("holds half a surrogate pair")
            if is_too_deep(value):
                raise TypeMismatch(f"is nested more than {MAX_NESTING} deep")
            return value
        if self._kind == "text" and found != "str":
            value = json.dumps(value, ensure_ascii=False)
        elif found != self._kind and self._kind != "text" and not (found == "int" and self._kind in ("float", "uint")):
            why = f"{json.dumps(value)[:80]} does not fit the other lines' type, {str(self.type)[:80]}"
            raise TypeMismatch(why, json_text(value) if self._kind == "str" else None)
        if isinstance(value, dict):
            if not value.keys() <= self._fields.keys():
                raise TypeMismatch("holds half a surrogate pair")
            return {key: self._fields[key].convert(item) for key, item in value.items()}
        if isinstance(value, list) and self._item:
            return [self._item.convert(item) for item in value]
        if isinstance(value, str) and not is_whole(value):
            raise TypeMismatch("holds half a surrogate pair")
        return value

    @cached_property
    def _kind(self) -> str:
        """Scalars that differ become text, and shapes JSON. A stray shape, one in 1,000 rows, leaves text as text."""
        kinds = self._kinds.copy()
        if "float" in kinds and max(self._most, -self._least) <= _EXACT_IN_A_FLOAT:
            kinds["float"] += kinds.pop("int", 0)
        if not kinds:
            return "null"
        ((commonest, count),) = kinds.most_common(1)
        odd_ones = kinds.total() - count
        is_stray = not self._depth and odd_ones <= max(1, count // 1000)
        if len(self._fields) > MAX_KEYS or (odd_ones and self._key not in (None, *TEXT_KEYS, *REASONING_KEYS)):
            return "text"
        if odd_ones and kinds.keys() & {"dict", "list"}:  # as text, a message would pass for translated
            is_text = is_stray and commonest == "str" and count > odd_ones
            return "json" if not is_text else "str" if self._is_chosen else "text"
        if odd_ones:
            return "text"
        if commonest == "int" and not -(1 << 63) <= self._least <= self._most < 1 << 63:
            return "uint" if self._least >= 0 and self._most < 1 << 64 else "text"
        return commonest


def is_whole(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False
