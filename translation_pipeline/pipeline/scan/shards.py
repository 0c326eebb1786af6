"""Which shards are done, which need work and which cannot be used. A finished shard's rows are not read."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress

from pydantic import BaseModel, Field, InstanceOf

from translation_pipeline import quality
from translation_pipeline.corpus.fields.paths import listed, top_column
from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.corpus.listing import Listing, is_ignored, list_input
from translation_pipeline.corpus.output.shards import Counts, Footer, output_schema, read_footer
from translation_pipeline.corpus.output.upgrade import lacks_texts
from translation_pipeline.errors import SettingsError, ShardError, StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.reopening import reopened_shards
from translation_pipeline.pipeline.rows.corrections import Matches
from translation_pipeline.pipeline.rows.reading import Reuse
from translation_pipeline.pipeline.scan.untranslated import field_warnings, untranslated_fields
from translation_pipeline.settings import Settings, suggestion
from translation_pipeline.units import counted, some

log = get_logger(__name__)
_PROBLEMS_SHOWN = 50
_CLOCK_SECONDS = 1  # a bucket dates by the second
_RETRY = "failed rows to try again"
EARLIER_RELEASE = "an earlier release wrote it; a run checks it again"


class StaleShard(BaseModel):
    fingerprint: str
    rows: int
    reason: str
    footer: Footer | None  # of the output that is there now
    reuse: list[Reuse] = []


class ShardScan(BaseModel):
    output: str = ""
    done: dict[str, Footer] = {}  # by the shard's name, like the next three
    stale: dict[str, StaleShard] = {}
    problems: dict[str, str] = {}
    shards: dict[str, InstanceOf[Shard]] = Field(default_factory=dict, exclude=True)
    written: list[str] = []  # those that are done by this run
    rows_copied: int = 0  # into those, from their earlier output
    unsettled: list[str] = []  # shards that may still be growing
    orphans: list[str] = []  # output whose source is gone
    warnings: list[str] = []
    has_storage_fault: bool = False  # among the problems; unlike a fault in a file, it may pass

    @property
    def rows(self) -> Counts:
        """Of the shards that are done."""
        return sum((footer.rows for footer in self.done.values()), Counts())

    @property
    def reasons(self) -> Counter[str]:
        return sum((footer.reasons for footer in self.done.values()), Counter())

    @property
    def usable(self) -> dict[str, Footer]:
        """The shards whose output answers today's source and settings, though a run may still improve it."""
        improvable = {
            name: one.footer
            for name, one in self.stale.items()
            if one.footer and one.reason in (_RETRY, EARLIER_RELEASE)
        }
        return dict(sorted((self.done | improvable).items()))

    @property
    def left(self) -> int:
        return len(self.stale) + len(self.unsettled)

    @property
    def stale_rows(self) -> int:
        return sum(stale.rows for stale in self.stale.values())

    @property
    def problems_message(self) -> str | None:
        listed = "".join(f"\n  {problem}." for problem in list(dict.fromkeys(self.problems.values()))[:_PROBLEMS_SHOWN])
        return f"{len(self.problems)} of the shards could not be translated:{listed}" if listed else None

    def give_up(self, name: str, error: ShardError) -> None:
        self.stale.pop(name, None)
        self.problems[name] = str(error)
        if isinstance(fault := error.__context__, OSError):  # pyarrow raises one without a number for bad content too
            is_remote = "://" in self.output or (name in self.shards and not self.shards[name].folder.is_local)
            self.has_storage_fault |= is_remote or bool(fault.errno)

    def reopen(self, names: list[str]) -> None:
        """The memory has given up translations that these shards hold."""
        for name in self.stale.keys() & names:
            self.stale[name].reuse = [one for one in self.stale[name].reuse if one is Reuse.CARRY]

    def find_shards(self, settings: Settings) -> None:
        """For a scan that was stored. A file that has landed since is left to the next run."""
        self.shards = {shard.name: shard for shard in list_input(settings, opening=False).shards}
        for name in self.stale.keys() - self.shards.keys():
            self.give_up(name, ShardError(f"{name} was removed during the run"))

    def read_layouts(self) -> None:
        for name in self.stale:
            with suppress(ShardError):  # it is reported when the rows are read
                _ = self.shards[name].layout

    def log(self) -> None:
        for warning in self.warnings:
            log.warning("%s", warning)
        for problem in dict.fromkeys(self.problems.values()):
            log.error("%s.", problem)
        log.info(
            "Shards: %d to translate (%s), %d done.", len(self.stale), counted(self.stale_rows, "row"), len(self.done)
        )


def scan_shards(pipeline: Pipeline, newest_file: float = math.inf, may_write: bool = False) -> ShardScan:
    """Of a part's own shards, in a run of one part."""
    settings, output = pipeline.settings, Folder(pipeline.settings.output)
    listing = list_input(settings)
    found = ShardScan(output=settings.output, shards={one.name: one for one in listing.shards})
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for shard in listing.shards:
        sources[shard.output_name].append(shard.name)
    written = {file.name for file in output.list() if not is_ignored(file.name)}
    readable, ticker, reopened = [], Ticker(), reopened_shards(output)
    matches = Matches(pipeline.corrections, settings)
    own = [one for one in listing.shards if not settings.part or listing.parts[one.name] == settings.part.index]
    for number, shard in enumerate(own):
        ticker.count("scanning", number, len(own), "shards")
        if shard.file.modified > newest_file:
            found.unsettled.append(shard.name)
            continue
        try:
            if len(rivals := sources[shard.output_name]) > 1:
                raise ShardError(f"{' and '.join(rivals)} would each be written to {shard.output_name}; rename one")
            with shard.reading():
                fingerprint = pipeline.fingerprints.of_file(shard.folder, shard.file)
            footer = read_footer(output, shard.output_name)
            corrections = matches.effect_on(shard, fingerprint)
            if reason := _why_stale(pipeline, shard, footer, fingerprint, corrections, shard.name in reopened):
                readable += [shard] if shard.layout.schema.names else []
                output_schema(shard, settings)
                found.stale[shard.name] = StaleShard(
                    fingerprint=fingerprint, rows=shard.layout.rows, reason=reason, footer=footer
                )
                if footer and shard.name not in reopened:
                    found.stale[shard.name].reuse = list(_reuse(pipeline, footer, output.find(shard.output_name)))
            elif footer:
                found.done[shard.name] = footer
        except ShardError as error:
            found.give_up(shard.name, error)
    if not listing.shards:
        found.problems = dict.fromkeys(listing.unread, listing.why_no_shard(settings.input))
    if not found.done:
        _refuse_absent_columns(settings, readable)
    expected = {shard.output_name for shard in (*listing.shards, *listing.left_out)}
    found.orphans = sorted(name for name in written - expected if ParquetShard.suffix.search(name))
    saw_every_shard = len(found.done) + len(found.stale) == len(listing.shards)
    found.warnings = [*_warnings(found, listing, settings), *matches.warnings(saw_every_shard)]
    if may_write:
        pipeline.fingerprints.save()
        matches.save()
    return found


def _warnings(found: ShardScan, listing: Listing, settings: Settings) -> Iterator[str]:
    stale = [found.shards[name] for name in found.stale]
    losses = {
        name: set(one.footer.added_columns) - set(output_schema(found.shards[name], settings).names)
        for name, one in found.stale.items()
        if one.footer
    }
    if losing := [name for name, lost in losses.items() if lost]:
        yield (
            f"These settings remove {some(sorted(set().union(*losses.values())))} from the finished output of "
            f"{some(losing)}. To keep it, restore target_lang, columns and refine, or name another output."
        )
    if listing.others and listing.shards:
        yield f"Skipped {counted(len(listing.others), 'file')}: {some(list(listing.others.values()), between='; ')}."
    if carried := [name for name, one in found.stale.items() if Reuse.CARRY in one.reuse]:
        yield f"The memory lacks the translations of {some(carried)}, so the written rows are kept without new checks."
    if found.unsettled:
        yield f"Still changing, so left to the next run: {some(found.unsettled)}."
    if found.orphans:
        yield f"Kept, though their sources are gone: {some(found.orphans)}."
    if not listing.shards and not listing.unread:
        yield f"No shard in {settings.input} yet."
    for rule in settings.skip:
        if lacking := [
            one.name for one in stale if one.layout.rows and not top_column(rule.column, one.layout.schema.names)
        ]:
            yield f"skip: there is no column {rule.column!r} in {some(lacking)}, so that rule skips nothing there."
    yield from field_warnings(settings, untranslated_fields(settings, found.done.values(), stale))


def _why_stale(
    pipeline: Pipeline, shard: Shard, footer: Footer | None, fingerprint: str, corrections: str, is_reopened: bool
) -> str | None:
    if footer is None:
        return "no output yet"
    if footer.source_fingerprint != fingerprint:
        return "the source changed"
    if not pipeline.has_same_settings(footer.signature):
        return "the settings or a model changed"
    if lacks_texts(Folder(pipeline.settings.output), shard.output_name, footer):
        return "more of its fields are translated now"
    if footer.corrections != corrections:
        return "its corrections changed"
    if is_reopened:
        return "translations were deleted from the memory"
    if footer.rows.failed if pipeline.settings.retry_failed else footer.rows_to_retry:
        return _RETRY
    if (footer.signature, footer.checks_version) != (pipeline.signature, quality.VERSION):
        return EARLIER_RELEASE
    return None


def _reuse(pipeline: Pipeline, footer: Footer, written: File | None) -> Iterator[Reuse]:
    if not (written and pipeline.has_same_settings(footer.signature)):
        return
    is_of_today = (footer.signature, footer.checks_version) == (pipeline.signature, quality.VERSION)
    if is_of_today and footer.untranslated is not None:
        yield Reuse.COPY
        if not (footer.rows_to_retry or pipeline.settings.retry_failed):
            yield Reuse.COPY_NOTED
    # A run reports a memory that is broken.
    with suppress(StorageError), closing(Memory(pipeline.settings, siblings=[footer.part or ""])) as memory:
        if footer.is_carried or (memory.begun_at() or math.inf) > written.modified + _CLOCK_SECONDS:
            yield Reuse.CARRY


def _refuse_absent_columns(settings: Settings, shards: list[Shard]) -> None:
    existing = list({name: None for shard in shards for name in shard.layout.schema.names})
    for key, paths in (("columns", settings.columns), ("skip", [rule.column for rule in settings.skip])):
        for path in paths:
            if existing and not top_column(path, existing):
                hints = {f" {shard.missing_column_hint}." for shard in shards if shard.missing_column_hint}
                raise SettingsError(
                    f"{key}: no shard has a column {path!r}{suggestion(path, existing)}. "
                    f"The shards have: {listed(existing)}.{''.join(hints)}"
                )
