"""Chooses some of a corpus's rows, and reads only those."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

import pyarrow as pa

from translation_pipeline.corpus.formats.shard import Batch, Shard, ShardLayout

RowNumbers = dict[str, list[int]]  # by the shard's name; from 0, and ascending


def first_rows(sizes: Mapping[str, int], count: int) -> RowNumbers:
    return _by_shard(sizes, range(min(count, sum(sizes.values()))))


def random_rows(sizes: Mapping[str, int], count: int, seed: int) -> RowNumbers:
    """Every row is equally likely. A larger sample with the same seed holds the smaller one."""
    chance, total = random.Random(seed), sum(sizes.values())
    drawn: set[int] = set()
    while len(drawn) < min(count, total):
        drawn.add(int(chance.random() * total))  # the one method whose sequence Python keeps between releases
    return _by_shard(dict(sorted(sizes.items())), sorted(drawn))


def located(sizes: Mapping[str, int], positions: Sequence[int]) -> Iterator[tuple[str, int]]:
    """The shard and the row of each position in the whole corpus."""
    names, starts = list(sizes), [0, *accumulate(sizes.values())]
    for position in positions:
        index = bisect_right(starts, position) - 1
        yield names[index], position - starts[index]


def _by_shard(sizes: Mapping[str, int], positions: Sequence[int]) -> RowNumbers:
    rows: RowNumbers = {}
    for name, number in located(sizes, positions):
        rows.setdefault(name, []).append(number)
    return rows


class ShardExcerpt(Shard):
    """Some rows of a shard. They are kept, so that the file is not read again for each stage."""

    def __init__(self, whole: Shard, numbers: Sequence[int]) -> None:
        super().__init__(whole.folder, whole.file)
        self.numbers = numbers
        self._whole = whole
        self._kept: dict[tuple[str, ...] | None, list[Batch]] = {}

    def _read_layout(self) -> ShardLayout:
        return ShardLayout(self._whole.layout.schema, len(self.numbers))

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        key = None if columns is None else tuple(columns)
        if key not in self._kept:
            self._kept[key] = list(excerpt(self._whole.batches(columns), self.numbers))
        return iter(self._kept[key])


def excerpt(batches: Iterable[Batch], numbers: Sequence[int]) -> Iterator[Batch]:
    """Takes ascending numbers, and reads no further than the last."""
    start = 0
    for batch in batches if numbers else ():
        stop = start + batch.rows.num_rows
        if own := [number - start for number in numbers[bisect_left(numbers, start) : bisect_left(numbers, stop)]]:
            damaged = {place: batch.damaged[row] for place, row in enumerate(own) if row in batch.damaged}
            objects = [batch.objects[row] for row in own if batch.objects]
            yield Batch(pa.concat_batches([batch.rows.slice(row, 1) for row in own]), damaged, objects)
        if (start := stop) > numbers[-1]:
            return
    if numbers:
        raise OSError(f"it has no row {numbers[-1]:,} any more")
