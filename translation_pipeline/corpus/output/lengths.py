"""How many rows are kept, by their length. Each text may raise a false alarm, so long rows are lost first."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from translation_pipeline.corpus.json_values import is_list
from translation_pipeline.intervals import wilson_interval

_STARTS = (0, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000)
_TIMES_AS_OFTEN, _LEAST_GAP = 2, 0.1


class Band(BaseModel):
    """Rows by the characters of their source texts."""

    min_chars: int
    max_chars: int | None
    rows: int = 0
    kept: int = 0

    @property
    def label(self) -> str:
        return f"{self.min_chars:,} " + ("or more" if self.max_chars is None else f"to {self.max_chars:,}")

    @property
    def share(self) -> float:
        return self.kept / self.rows


class Lengths(BaseModel):
    """Skipped rows are not counted."""

    rows: list[int] = [0] * len(_STARTS)
    kept: list[int] = [0] * len(_STARTS)

    def count(self, rows: pa.RecordBatch, columns: Iterable[str], statuses: pa.Array, is_kept: pa.Array) -> None:
        chars = sum((_chars(rows.column(name)) for name in columns), np.zeros(rows.num_rows))
        band = np.searchsorted(_STARTS, chars, "right") - 1
        for counts, mask in ((self.rows, pc.not_equal(statuses, "skipped")), (self.kept, is_kept)):
            counts[:] = (counts + np.bincount(band[np.asarray(mask)], minlength=len(_STARTS))).tolist()


def _chars(values: pa.Array) -> Any:
    """Of all the strings in each value."""
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        return _chars(values.storage)
    if pa.types.is_dictionary(kind):
        return _chars(values.dictionary_decode())
    if pa.types.is_struct(kind):
        return sum(map(_chars, values.flatten()), np.zeros(len(values)))
    if is_list(kind):
        lengths = np.asarray(pc.list_value_length(values).fill_null(0))
        return np.bincount(np.repeat(np.arange(len(values)), lengths), _chars(values.flatten()), len(values))
    with suppress(pa.ArrowException):
        is_text = kind in (pa.string(), pa.large_string())
        return np.asarray((pc.utf8_length if is_text else pc.binary_length)(values).fill_null(0))
    return np.zeros(len(values))


def bands(counts: Iterable[Lengths]) -> list[Band]:
    """Those that have rows, the shortest first."""
    ends = [*(start - 1 for start in _STARTS[1:]), None]
    merged = [Band(min_chars=start, max_chars=end) for start, end in zip(_STARTS, ends, strict=True)]
    for one in counts:
        for band, rows, kept in zip(merged, one.rows, one.kept, strict=True):
            band.rows += rows
            band.kept += kept
    return [band for band in merged if band.rows]


@dataclass(frozen=True, order=True)
class _Gap:
    certain: float  # between the confidence intervals of the two shares
    chars: int
    short_loss: float
    long_loss: float


def length_warning(by_length: list[Band]) -> str | None:
    """Where long rows are lost much more often than short ones, and more than chance explains."""
    if not (gap := max(_gaps(by_length), default=None)):
        return None
    return (
        f"Long rows are lost much more often than short ones: {gap.long_loss:.0%} of those with {gap.chars:,} "
        f"characters or more, and {gap.short_loss:.0%} of the others. The data that is left is shorter than its "
        "source. `review` shows why, and can approve rows."
    )


def _gaps(by_length: list[Band]) -> Iterator[_Gap]:
    for first_long in range(1, len(by_length)):
        short, long = (
            wilson_interval(sum(band.rows - band.kept for band in side), sum(band.rows for band in side))
            for side in (by_length[:first_long], by_length[first_long:])
        )
        if long.low > short.high and long.value >= max(short.value * _TIMES_AS_OFTEN, short.value + _LEAST_GAP):
            yield _Gap(long.low - short.high, by_length[first_long].min_chars, short.value, long.value)
