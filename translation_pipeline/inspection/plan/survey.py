"""Scans as much of the corpus as a few seconds allow, and says how much each scanned shard stands for."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import PurePath

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import read_footer
from translation_pipeline.errors import ShardError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.shards import scan_shards

BYTES = 16 << 20  # of the input, that are parsed; like the next, for an `effort` of 1
_SECONDS = 2
_LEAST_BYTES = 1 << 20  # of one file
_ALWAYS_SCANNED = 64  # files within `BYTES`, however slow the machine is


class Survey:
    """Files are alike if they have the same format and about the same size, and their output is as old."""

    def __init__(self, pipeline: Pipeline, effort: float) -> None:
        self._effort, self._output = effort, Folder(pipeline.settings.output)
        self.written = {file.name: file for file in self._output.list()}
        self._kinds: defaultdict[object, list[Shard]] = defaultdict(list)
        self._scanned: dict[str, Shard] = {}
        self._fingerprints = pipeline.fingerprints
        self.scan = scan_shards(pipeline, choose=self._choose)
        self._weights = self.weights(list(self._scanned), [one.name for one in self.shards])

    @property
    def shards(self) -> list[Shard]:
        return sorted(chain(*self._kinds.values()), key=lambda shard: shard.name)

    @property
    def shards_scanned(self) -> int:
        return len(self._scanned)

    def count(self, names: Sequence[str]) -> int:
        """How many shards are like these scanned ones."""
        own = set(names)
        shares = ([one.name in own for one in kind if one.name in self._scanned] for kind in self._kinds.values())
        return round(sum(len(kind) * sum(s) / len(s) for kind, s in zip(self._kinds.values(), shares, strict=True)))

    def rows(self) -> dict[str, int]:
        """Of each shard that is known to be stale: those that were scanned, and those that have no output."""
        stale = self.scan.stale
        found = {name: one.rows / self._scanned[name].share_read for name, one in stale.items()}
        for kind in self._kinds.values():
            if known := [one for one in kind if one.name in stale]:
                density = sum(found[one.name] for one in known) / sum(map(_size, known))
                new = (one for one in kind if one.name not in self._scanned and one.output_name not in self.written)
                found |= {one.name: density * _size(one) for one in new}
        return {name: round(rows) for name, rows in sorted(found.items())}

    def total_rows(self) -> int:
        return round(sum(one.rows * self.weight(name) for name, one in self.scan.stale.items()))

    def growth(self) -> float:
        """All rows of the corpus over those that the scan has counted."""
        done = sum(footer.rows.total * self._weights[name] for name, footer in self.scan.done.items())
        return (self.total_rows() + done) / max(self.scan.stale_rows + self.scan.rows.total, 1)

    def weight(self, name: str) -> float:
        """For how many rows each row stands that was read of a scanned shard."""
        return self._weights[name] / self._scanned[name].share_read

    def weights(self, some: Sequence[str], among: Sequence[str]) -> dict[str, float]:
        """What each of `some` must be multiplied by, to stand for all of its kind in `among`."""
        found, part, whole = dict[str, float](), set(some), set(among)
        for kind in self._kinds.values():
            own = [one for one in kind if one.name in part]
            total = sum(_size(one) for one in kind if one.name in whole)
            found |= dict.fromkeys((one.name for one in own), total / max(sum(map(_size, own)), 1))
        return found

    def to_measure(self, most: int) -> list[str]:
        """Of the stale shards: one of each kind, and more while they are few and small."""
        kinds = [own for kind in self._kinds.values() if (own := [one for one in kind if one.name in self.scan.stale])]
        chosen, size = list[str](), 0.0
        for shard in _in_turn(kinds):
            size += shard.file.size * self._scanned[shard.name].share_read
            if len(chosen) >= len(kinds) and (len(chosen) >= most or size > BYTES * self._effort):
                break
            chosen.append(shard.name)
        return sorted(chosen)

    def _choose(self, shards: list[Shard]) -> Iterator[Shard]:
        for shard in random.Random(0).sample(shards, len(shards)):
            output, size = self.written.get(shard.output_name), math.floor(math.log(_size(shard), 4))
            age = output and output.modified >= shard.file.modified
            self._kinds[PurePath(shard.name).suffix, type(shard.unjoined), size, age].append(shard)
        budget, end = BYTES * self._effort, time.monotonic() + _SECONDS * self._effort
        is_small = sum(map(_size, shards)) <= budget
        most_bytes = budget if is_small else max(budget / len(shards), _LEAST_BYTES)
        least = max(len(self._kinds), _ALWAYS_SCANNED * is_small)
        for shard in shards if len(shards) <= least else _in_turn(list(self._kinds.values())):
            if len(self._scanned) >= least and time.monotonic() > end:
                return
            if not is_small:
                self._guess_fingerprint(shard)
            own = self._scanned[shard.name] = shard.beginning(int(most_bytes)) if _size(shard) > most_bytes else shard
            yield own

    def _guess_fingerprint(self, shard: Shard) -> None:
        """To compute it would be to read the whole file. So a source is unchanged if it is older than its output."""
        written = self.written.get(shard.output_name)
        with suppress(ShardError):  # the scan reports it
            footer = written and written.modified >= shard.file.modified and read_footer(self._output, written.name)
            guess = footer.source_fingerprint if footer else f"of {shard.name}"
            self._fingerprints.assume(shard.folder, shard.file, guess)


def _in_turn(kinds: Sequence[Sequence[Shard]]) -> Iterator[Shard]:
    return filter(None, chain(*zip_longest(*kinds)))


def _size(shard: Shard) -> int:
    return max(shard.file.size, 1)
