"""Translates some rows to look at. The memory keeps them for the real run; no shard is written."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import OutputShard
from translation_pipeline.corpus.sampling import RowNumbers, ShardExcerpt, first_rows, random_rows
from translation_pipeline.errors import ShardError, UnfinishedError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.keeping import keep
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.reading import read_rows
from translation_pipeline.pipeline.run import Run
from translation_pipeline.pipeline.scan.shards import ShardScan, scan_shards
from translation_pipeline.pipeline.scan.staleness import Staleness, StaleShard
from translation_pipeline.report.model import Report
from translation_pipeline.report.recording import recorded, report
from translation_pipeline.report.store import earlier_reports
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted, some

log = get_logger(__name__)
Place = tuple[str, int]  # a shard's name, and a row's number in it


@dataclass(frozen=True)
class Trial:
    report: Report
    shards: Mapping[str, Shard]  # all of the input's
    rows: dict[Place, TranslatedRow]


def try_rows(settings: Settings, count: int, seed: int | None = None, uses_output: bool = True) -> Trial:
    """With a seed, a random sample of the whole corpus; otherwise the first rows of the stale shards.

    A trial shows what the models do, so corrections are not applied.
    The rows are the report's samples. It is stored like any other, so that `plan` learns the speed from it.
    """
    with (
        closing(RunLock(settings, str(uuid.uuid4()))) as lock,
        recorded(Run(Pipeline(settings), lock, count, seed)) as run,
    ):
        scan, pipeline = run.scan, Pipeline(settings, with_corrections=False)
        run.pipeline = pipeline
        stale = {name: one.rows for name, one in scan.stale.items()}
        chosen = first_rows(stale, count) if seed is None else random_rows(shard_sizes(scan.shards), count, seed)
        work, run.record = (
            _only(scan, chosen),
            _record(pipeline, run.memory, scan.shards, chosen if uses_output else {}),
        )
        for stage in pipeline.stages:
            run.run_stage(stage, work)
        rows = dict(_translated(work, chosen, run.record))
        for place, row in rows.items():
            run.samples.offer(*place, row)
        if scan.problems_message and not rows:
            raise ShardError(scan.problems_message)
        if missing := sum(map(len, chosen.values())) - len(rows):
            unusable = some(sorted(chosen.keys() & scan.problems.keys()))
            why = f"{unusable} cannot be used" if unusable and not run.state.ran_out_of_time else "the time was up"
            log.warning("%s of the trial could not be translated: %s.", counted(missing, "row"), why)
        return Trial(report(run, "incomplete"), scan.shards, rows)


def last_trial(settings: Settings) -> Trial:
    """The newest with today's settings, from the memory. It needs neither a lock nor a server."""
    pipeline = Pipeline(settings, needs_weights=False, with_corrections=False)
    trials = (one for one in earlier_reports(Folder(settings.output)) if one.row_limit and one.samples)
    if not (found := next((one for one in trials if one.signature == pipeline.signature), None)):
        raise UnfinishedError(f"{settings.output} has no trial with these settings. `run --sample N` makes one.")
    scan, places = scan_shards(pipeline), sorted({(one.shard, one.row) for one in found.samples})
    chosen: RowNumbers = {}
    for name, number in places:
        chosen.setdefault(name, []).append(number)
    with closing(Memory(settings)) as memory:
        rows = dict(_translated(_only(scan, chosen), chosen, _record(pipeline, memory, scan.shards, chosen)))
    if len(rows) < len(places):
        raise UnfinishedError("The input or the memory has changed since the last trial. Run the trial again.")
    return Trial(found, scan.shards, rows)


def uncorrected(shard: Shard, numbers: list[int], settings: Settings) -> dict[int, TranslatedRow]:
    """These rows as the models made them, as far as the output and the memory have them."""
    pipeline = Pipeline(settings, needs_weights=False, with_corrections=False)
    translating = [stage for stage in pipeline.stages if stage.selects]
    with closing(Memory(settings)) as memory:
        record = _record(pipeline, memory, {shard.name: shard}, {shard.name: numbers})
        rows = (
            pipeline.answered(row, memory, translating)
            for row in read_rows(ShardExcerpt(shard, numbers), pipeline, record)
        )
        return {number: pipeline.translated(row) for number, row in zip(numbers, rows, strict=True) if row.is_complete}


def shard_sizes(shards: Mapping[str, Shard]) -> dict[str, int]:
    """Of all that can be read, even if these settings cannot use them, so that any settings get the same sample."""
    sizes = {}
    for name, shard in sorted(shards.items()):
        with suppress(ShardError):  # the scan reports it
            sizes[name] = shard.layout.rows
    return sizes


def _only(scan: ShardScan, chosen: RowNumbers) -> ShardScan:
    """A scan in which these rows are all the work. It shares its problems with the whole one."""
    usable = {name: rows for name, rows in chosen.items() if name in scan.stale or name in scan.done}
    stale = {name: StaleShard(fingerprint="", rows=len(rows), reason=Staleness.NEW) for name, rows in usable.items()}
    shards = {name: ShardExcerpt(scan.shards[name], rows) for name, rows in usable.items()}
    return scan.model_copy(update={"stale": stale, "shards": shards})


def _record(pipeline: Pipeline, memory: Memory, shards: Mapping[str, Shard], chosen: RowNumbers) -> Record:
    """With what is written for these rows. With no rows, it gives nothing that is written."""
    record, output = Record(pipeline, memory, copies=False), Folder(pipeline.settings.output)
    record.store.has_rows = False
    for name, numbers in chosen.items():
        with suppress(ShardError):  # the scan reports it
            if name in shards and (file := output.find(shards[name].output_name)):
                keep(record, OutputShard(output, file), numbers)
    return record


def _translated(work: ShardScan, chosen: RowNumbers, record: Record) -> Iterator[tuple[Place, TranslatedRow]]:
    pipeline = record.pipeline
    for name in work.stale:
        for number, row in zip(chosen[name], read_rows(work.shards[name], pipeline, record), strict=True):
            if (row := pipeline.answered(row, record.memory)).is_complete:
                yield (name, number), pipeline.translated(row)
