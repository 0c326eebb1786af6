"""Which rows of the output have a status or a reason. It reads no text, and takes no lock."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, OutputShard
from translation_pipeline.corpus.sampling import located
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.settings import Settings

log = get_logger(__name__)
BAD = ("flagged", "failed")
MENDED = "mended"
_SAMPLE_ROWS, _SAMPLE_DRAWS = 400, 4000


class IndexedShard:
    def __init__(self, name: str, output: OutputShard) -> None:
        self.name = name  # its source's
        self.output = output
        self.footer = output.footer
        self._found: dict[tuple[object, ...], pa.Table] = {}

    def rows(self, statuses: Sequence[str], reason: str | None = None) -> pa.Table:
        """`shard`, `row`, `notes`, and `score`: the lower of the row's two, from 0 to 1, and 0 if it failed."""
        reason = (reason or "").strip().lower()
        if (key := (*statuses, reason)) not in self._found:
            has_any = not reason or reason in self.footer.reasons
            self._found[key] = with_reason(self._read(statuses, has_any), reason)
        return self._found[key]

    @cached_property
    def is_ok(self) -> pa.ChunkedArray:
        return pc.equal(self.output.columns([STATUS_COLUMN])[0], "ok")

    def _read(self, statuses: Sequence[str], has_any: bool) -> pa.Table:
        is_needed = has_any and any(getattr(self.footer.rows, status) for status in statuses)
        names = self.footer.row_columns
        table = self.output.columns(names) if is_needed else self.output.layout.schema.empty_table().select(names)
        numbers = pc.indices_nonzero(pc.is_in(table[STATUS_COLUMN], pa.array(statuses)).combine_chunks())
        table = table.take(numbers)
        scores = [pc.divide(table[one.name], one.top) for one in SCORE_COLUMNS.values() if one.name in names]
        failed = pc.if_else(pc.equal(table[STATUS_COLUMN], "failed"), 0.0, pa.scalar(None, pa.float64()))
        return pa.table(
            {
                "shard": pa.repeat(self.name, len(numbers)),
                "row": numbers,
                "notes": table[NOTES_COLUMN],
                "score": pc.min_element_wise(failed, *scores),
            }
        )


@dataclass(frozen=True, slots=True)
class Place:
    shard: str
    row: int  # from 0


class Index:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.shards: dict[str, IndexedShard] = {}
        self.refresh()

    def refresh(self) -> None:
        """Takes in what a run has written since."""
        output, known, self.shards = Folder(self.settings.output), self.shards, {}
        files = {file.name: file for file in output.list()}
        for source in list_input(self.settings, opening=False).shards:
            if not (file := files.get(source.output_name)):
                continue
            try:
                one = known.get(source.name)
                one = one if one and one.output.file == file else IndexedShard(source.name, OutputShard(output, file))
            except ShardError as error:
                log.warning("Left out: %s.", error)
                continue
            if one.footer.source == source.name:
                self.shards[source.name] = one

    def sample(self, seed: int) -> Iterator[Place]:
        """Random `ok` rows, in random order. They are drawn among all rows, so that a new status moves no other."""
        sizes = {name: shard.footer.rows.total for name, shard in self.shards.items()}
        total, taken = sum(sizes.values()), 0
        for place in located(sizes, random.Random(seed).sample(range(total), min(total, _SAMPLE_DRAWS))):
            shard = self.shards[place[0]]
            if taken < _SAMPLE_ROWS and (shard.footer.rows.ok == sizes[place[0]] or shard.is_ok[place[1]].as_py()):
                taken += 1
                yield Place(*place)


def statuses_for(reason: str | None) -> tuple[str, ...]:
    """Those of the rows to look at. A mended row is one, though it has become ok."""
    return ("ok", *BAD) if (reason or "").strip().lower() == MENDED else BAD


def with_reason(rows: pa.Table, reason: str | None) -> pa.Table:
    if not reason:
        return rows
    notes = rows["notes"].combine_chunks()
    matches = pc.equal(_checks(notes), reason.strip().lower())
    return rows.take(pc.unique(pc.list_parent_indices(notes).filter(matches)))


def reason_counts(rows: pa.Table) -> Counter[str]:
    """The rows that have each."""
    notes = rows["notes"].combine_chunks()
    pairs = pa.table({"check": _checks(notes), "row": pc.list_parent_indices(notes)})
    counted = pairs.group_by("check").aggregate([("row", "count_distinct")]).to_pylist()
    return Counter({one["check"]: one["row_count_distinct"] for one in counted if one["check"] != "more"})


def _checks(notes: pa.ListArray) -> pa.Array:
    return pc.list_element(pc.split_pattern(notes.flatten(), ":", max_splits=1), 0)
