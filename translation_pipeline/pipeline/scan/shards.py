"""Which shards are done, which need work and which cannot be used. A finished shard's rows are not read."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from pydantic import BaseModel, Field, InstanceOf

from translation_pipeline.corpus.fields.paths import listed, top_column
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.corpus.listing import Listing, is_ignored, list_input
from translation_pipeline.corpus.output.shards import Counts, Footer, output_schema, read_footer
from translation_pipeline.corpus.parts import own_shards
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.record.migrations import migrated
from translation_pipeline.pipeline.record.redo import Redo
from translation_pipeline.pipeline.scan.staleness import Staleness, StalenessCheck, StaleShard
from translation_pipeline.pipeline.scan.untranslated import field_warnings, untranslated_fields
from translation_pipeline.settings import Settings, suggestion
from translation_pipeline.units import counted, some

log = get_logger(__name__)
_PROBLEMS_SHOWN = 50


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
    changed_elsewhere: list[str] = []  # shards of other parts, whose rows may have moved into this one
    redo: Redo = Field(default_factory=Redo)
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
            if one.footer and one.reason in (Staleness.REDO, Staleness.RETRY, Staleness.RELEASE)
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

    def refusal(self, settings: Settings) -> str | None:
        """Why a run must not write these shards: it would remove another language's finished translations."""
        languages = {name: one.footer.recipe.target_lang for name, one in self.stale.items() if one.footer}
        others = {name: language for name, language in languages.items() if language != settings.target_lang}
        if not others or settings.redo == "all":
            return None
        return (
            f"target_lang is {settings.target_lang}, but {settings.output} holds finished translations into "
            f"{some(sorted(set(others.values())))}, of {some(list(others))}. To keep them, name another `output`. "
            "To replace them, use `run --redo all`, or `redo: all` in the launchpad."
        )

    def find_shards(self, settings: Settings) -> None:
        """For a scan that was stored. A file that has landed since is left to the next run."""
        self.shards = {shard.name: shard for shard in list_input(settings, opening=bool(settings.existing)).shards}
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


def scan_shards(
    pipeline: Pipeline,
    newest_file: float = math.inf,
    may_write: bool = False,
    choose: Callable[[list[Shard]], Iterable[Shard]] = iter,
) -> ShardScan:
    """Of a part's own shards, in a run of one part. `choose` may give only some, or only their beginnings."""
    settings, output = pipeline.settings, Folder(pipeline.settings.output)
    listing = list_input(settings)
    found = ShardScan(output=settings.output, redo=Redo.of(settings), shards={one.name: one for one in listing.shards})
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for shard in listing.shards:
        sources[shard.output_name].append(shard.name)
    written = {file.name: file.modified for file in output.list() if not is_ignored(file.name)}
    readable, ticker, staleness = list[Shard](), Ticker(), StalenessCheck(pipeline, found.redo)
    own = own_shards(settings, listing.shards, may_write)
    for number, shard in enumerate(choose(own)):
        found.shards[shard.name] = shard
        ticker.count("scanning", number, len(own), "shards")
        if shard.file.modified > newest_file:
            found.unsettled.append(shard.name)
            continue
        try:
            if len(rivals := sources[shard.output_name]) > 1:
                raise ShardError(f"{' and '.join(rivals)} would each be written to {shard.output_name}; rename one")
            if footer := read_footer(output, shard.output_name):  # a glossary for each shard would fill the RAM
                footer = migrated(footer, pipeline, shard.output_name).model_copy(update={"glossary": []})
            if stale := staleness.of(shard, footer):
                readable += [shard] if shard.layout.schema.names else []
                output_schema(shard, settings)
                found.stale[shard.name] = stale
            elif footer:
                found.done[shard.name] = footer
        except ShardError as error:
            found.give_up(shard.name, error)
    if not listing.shards:
        found.problems = dict.fromkeys(listing.unread, listing.why_no_shard(settings.input))
    if not found.done:
        _refuse_absent_columns(settings, readable)
        _refuse_empty_paths(
            settings, [one for one in readable if one.name in found.stale] * (len(own) == len(listing.shards))
        )
    expected = {shard.output_name for shard in (*listing.shards, *listing.left_out)}
    found.orphans = sorted(name for name in written.keys() - expected if ParquetShard.suffix.search(name))
    others = {*listing.shards} - {*own}
    found.changed_elsewhere = sorted(
        one.name for one in others if one.file.modified > written.get(one.output_name, math.inf)
    )
    saw_every_shard = len(found.done) + len(found.stale) == len(listing.shards)
    found.warnings = [
        *_warnings(found, listing, settings),
        *staleness.matches.warnings(saw_every_shard, pipeline.options),
    ]
    if may_write:
        pipeline.fingerprints.save()
        staleness.matches.save()
    return found


def _warnings(found: ShardScan, listing: Listing, settings: Settings) -> Iterator[str]:
    stale = [found.shards[name] for name in found.stale]
    losses = {
        name: set(one.footer.added_columns) - set(output_schema(found.shards[name], settings).names)
        for name, one in found.stale.items()
        if one.footer
    }
    if (losing := [name for name, lost in losses.items() if lost]) and not (settings.redo or found.refusal(settings)):
        yield (
            f"These settings remove {some(sorted(set().union(*losses.values())))} from the finished output of "
            f"{some(losing)}. To keep it, restore columns and refine, or name another output."
        )
    if listing.others and listing.shards:
        yield f"Skipped {counted(len(listing.others), 'file')}: {some(list(listing.others.values()), between='; ')}."
    if not settings.redo and (begun := Redo.unfinished(settings)):
        yield f"An earlier `run --redo {begun.rows}` is not finished. The same command goes on where it stopped."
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


def _refuse_empty_paths(settings: Settings, shards: list[Shard]) -> None:
    """A path may lead only to what is never translated, such as the name of a tool."""
    left = [path for path in settings.columns if shards and path not in shards[0].layout.schema.names]
    selections = (Selection(shard, settings.for_every_row(existing=None)) for shard in shards)
    rows = (row for selection in selections for batch in selection.batches() for row in selection.rows_of(batch))
    with suppress(ShardError):  # it is reported when the shard is read
        while left and (row := next(rows, None)):
            texts = [text for cell in row.cells.values() for text in cell.texts]
            left = [path for path in left if not any(one.is_named_by([path]) for one in row.tool_values)]
            is_reported = any(cell.error for cell in row.cells.values())
            left = [path for path in left if not (is_reported or any(text.is_under([path]) for text in texts))]
        if left and any(shard.layout.rows for shard in shards):
            raise SettingsError(f"columns: {left[0]} chooses no text in any row.")
