"""Which rows `skip` and `sample` leave out."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import FieldSelector, cells, top_column, values_at
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import ShardError, TextError
from translation_pipeline.settings import Settings
from translation_pipeline.settings.source import SkipRule
from translation_pipeline.units import shortened

Columns = Mapping[str, Sequence[Any]]  # of one batch


class Skipping:
    def __init__(self, shard: Shard, settings: Settings, chosen: Mapping[str, list[str]]) -> None:
        """`chosen` has the paths to translate, by their column."""
        self._shard, self._sample, names = shard, settings.sample, shard.layout.schema.names
        own = ((rule, top_column(rule.column, names)) for rule in settings.skip)
        self._rules = [_Rule(rule, shard.layout.schema[names.index(column)]) for rule, column in own if column]
        self.columns = list(dict.fromkeys(rule.column for rule in self._rules))
        # Neither `keep` nor the order of `columns` changes the sample.
        self._sampled = [FieldSelector(column, chosen[column]) for column in sorted(chosen)]

    def reason(self, columns: Columns, index: int) -> str | None:
        """Raises ShardError for a value that a rule cannot compare."""
        try:
            note = self._rules and self._note(columns, index)
        except _Incomparable as error:
            raise ShardError(f"{self._shard.name}{self._first_bad_row()}: {error}") from None
        return note or (None if self._is_in_sample(columns, index) else "not in the sample")

    def _note(self, columns: Columns, index: int) -> str | None:
        return next(filter(None, (rule.note(columns[rule.column][index]) for rule in self._rules)), None)

    def _is_in_sample(self, columns: Columns, index: int) -> bool:
        if not self._sample:
            return True
        texts = [_texts(one, columns[one.column][index]) for one in self._sampled]
        digest = hashlib.sha256(json.dumps(["sample", self._sample.seed, texts]).encode()).digest()
        return int.from_bytes(digest[:8]) < self._sample.share * 2**64

    def _first_bad_row(self) -> str:
        """A batch does not know its place, so the shard is read again."""
        number = 0
        for batch in self._shard.batches(self.columns):
            columns = {name: cells(batch.rows.column(name)) for name in self.columns}
            for index in range(batch.rows.num_rows):
                number += 1
                try:
                    self._note(columns, index)
                except _Incomparable:
                    return f", row {number:,}"
        return ""


class _Incomparable(Exception):
    pass


class _Rule:
    def __init__(self, rule: SkipRule, field: pa.Field) -> None:
        self.column: str = field.name
        self._rule, self._selector = rule, FieldSelector(field.name, [rule.column])
        self._rest = rule.column[len(field.name) + 1 :]
        # As a float32, 0.7 is a little below 0.7.
        kind = pa.float32() if re.search(r"(^|: )float\b", str(field.type)) else pa.float64()
        self._below, self._above = (pa.scalar(limit, kind).as_py() for limit in (rule.below, rule.above))

    def note(self, cell: Any) -> str | None:
        rule = self._rule
        if rule.longer_than is not None:
            return f"{rule.column} is longer than {rule.longer_than}" if self._length(cell) > rule.longer_than else None
        if rule.shorter_than is not None:
            is_short = self._length(cell) < rule.shorter_than
            return f"{rule.column} is shorter than {rule.shorter_than}" if is_short else None
        test = self._spelling if rule.below is None and rule.above is None else self._size
        return next(filter(None, map(test, values_at(cell, self._rest))), None)

    def _spelling(self, value: Any) -> str | None:
        rule, text = self._rule, value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        spellings = {text.lower() if isinstance(value, bool) else text}
        if isinstance(value, float) and value.is_integer():
            spellings.add(str(int(value)))
        if rule.matches and any(re.search(rule.matches, one) for one in spellings):
            return f"{rule.column} matches {rule.matches}"
        equal = spellings.intersection(rule.equals or ())
        return f"{rule.column} equals {min(equal)}" if equal else None

    def _size(self, value: Any) -> str | None:
        rule, number = self._rule, self._number(value)
        if self._below is not None:
            return f"{rule.column} is below {rule.below:.15g}" if number < self._below else None
        return f"{rule.column} is above {rule.above:.15g}" if number > self._above else None

    def _number(self, value: Any) -> float:
        """CSV has only text, and an empty cell for a missing value."""
        if isinstance(value, int | float | Decimal | str | bytes) and not isinstance(value, bool):
            with suppress(ValueError, OverflowError):
                return math.nan if isinstance(value, str) and not value.strip() else float(value)
        raise self._refusal(value, "number", "below" if self._below is not None else "above")

    def _length(self, cell: Any) -> int:
        if texts := _texts(self._selector, cell):
            return sum(map(len, texts))
        values = list(values_at(cell, self._rest))
        if values and not any(isinstance(one, str | bytes) for one in values):
            raise self._refusal(values[0], "text", "shorter_than" if self._rule.longer_than is None else "longer_than")
        return sum(len(one) for one in values if isinstance(one, str | bytes))

    def _refusal(self, value: Any, kind: str, test: str) -> _Incomparable:
        return _Incomparable(
            f"{self._rule.column} is {shortened(repr(value), 40)}, which is not a {kind}, so the `{test}` rule in skip "
            "cannot be applied. Correct it, or skip such rows with an earlier `equals` or `matches` rule"
        )


def _texts(selector: FieldSelector, cell: Any) -> list[str]:
    with suppress(TextError):
        return [text.value for text in selector.texts(cell)]
    return []
