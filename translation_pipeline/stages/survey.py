"""Which shards are done, which need work and which cannot be used. A finished shard's rows are not read."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from translation_pipeline import quality
from translation_pipeline.corpus.fields import left_for_trainers
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.corpus.listing import Listing, is_ignored, list_input
from translation_pipeline.corpus.output import Counts, Footer, added_columns, output_schema, read_footer
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.settings import Settings, suggestion
from translation_pipeline.stages.progress import Ticker
from translation_pipeline.stages.recipe import Recipe
from translation_pipeline.stages.reopening import reopened_shards
from translation_pipeline.units import some

_RETRY = "failed rows to try again"


@dataclass(frozen=True)
class StaleShard:
    shard: Shard
    fingerprint: str
    reason: str
    footer: Footer | None  # of the output that is there now


@dataclass
class Survey:
    done: dict[str, Footer] = field(default_factory=dict)  # by the shard's name, like the next three
    stale: dict[str, StaleShard] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    shards: dict[str, Shard] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)  # shards that may still be growing
    orphans: list[str] = field(default_factory=list)  # output whose source is gone
    warnings: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Counts:
        """Of the shards that are done."""
        return sum((footer.rows for footer in self.done.values()), Counts())

    @property
    def reasons(self) -> Counter[str]:
        return sum((footer.reasons for footer in self.done.values()), Counter())

    @property
    def usable(self) -> dict[str, Footer]:
        """The shards whose output answers today's source and settings, though failed rows may be tried again."""
        retried = {name: one.footer for name, one in self.stale.items() if one.footer and one.reason == _RETRY}
        return dict(sorted((self.done | retried).items()))

    @property
    def left(self) -> int:
        return len(self.stale) + len(self.unsettled)

    @property
    def stale_rows(self) -> int:
        return sum(stale.shard.layout.rows for stale in self.stale.values())

    def give_up(self, shard: Shard, error: ShardError) -> None:
        self.stale.pop(shard.name, None)
        self.problems[shard.name] = str(error)


def survey(recipe: Recipe, newest_file: float = math.inf) -> Survey:
    settings, output = recipe.settings, Folder(recipe.settings.output)
    listing = list_input(settings)
    found = Survey(shards={one.name: one for one in listing.shards})
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for shard in listing.shards:
        sources[shard.output_name].append(shard.name)
    written = {file.name for file in output.list() if not is_ignored(file.name)}
    readable, ticker, reopened = [], Ticker(), reopened_shards(output)
    for number, shard in enumerate(listing.shards):
        ticker.count("surveying", number, len(listing.shards), "shards")
        if shard.file.modified > newest_file:
            found.unsettled.append(shard.name)
            continue
        try:
            if len(rivals := sources[shard.output_name]) > 1:
                raise ShardError(f"{' and '.join(rivals)} would each be written to {shard.output_name}; rename one")
            with shard.reading():
                fingerprint = recipe.fingerprints.of_file(shard.folder, shard.file)
            footer = read_footer(output, shard.output_name)
            if reason := _why_stale(recipe, footer, fingerprint, shard.name in reopened):
                readable += [shard] if shard.layout.schema.names else []
                output_schema(shard, settings)
                found.stale[shard.name] = StaleShard(shard, fingerprint, reason, footer)
            elif footer:
                found.done[shard.name] = footer
        except ShardError as error:
            found.give_up(shard, error)
    if not listing.shards:
        found.problems = dict.fromkeys(listing.unread, _no_shard(listing, settings))
    if not found.done:
        _refuse_absent_columns(settings.columns, readable)
    expected = {shard.output_name for shard in (*listing.shards, *listing.left_out)}
    found.orphans = sorted(name for name in written - expected if ParquetShard.suffix.search(name))
    found.warnings = list(_warnings(found, listing, settings))
    return found


def _warnings(found: Survey, listing: Listing, settings: Settings) -> Iterator[str]:
    kept = {name for one in settings.columns for name in added_columns(one, settings)}
    losses = {name: set(one.footer.added_columns) - kept for name, one in found.stale.items() if one.footer}
    if losing := [name for name, lost in losses.items() if lost]:
        yield (
            f"These settings remove {some(sorted(set().union(*losses.values())))} from the finished output of "
            f"{some(losing)}. To keep it, restore target_lang, columns and refine, or name another output."
        )
    if listing.others and listing.shards:
        yield f"Skipped, as neither Parquet nor JSON Lines (.jsonl): {some(listing.others)}."
    if found.unsettled:
        yield f"Still changing, so left to the next run: {some(found.unsettled)}."
    if found.orphans:
        yield f"Kept, though their sources are gone: {some(found.orphans)}."
    if not listing.shards and not listing.unread:
        yield f"No shard in {settings.input} yet."
    if left := left_for_trainers((stale.shard.layout.schema for stale in found.stale.values()), settings.columns):
        yield f"Not in columns, so left untranslated, though trainers read them: {some(left)}."


def _no_shard(listing: Listing, settings: Settings) -> str:
    remedy = (
        "Change include or exclude, which leave out every shard"
        if listing.left_out
        else "Convert them to Parquet or JSON Lines (.jsonl), or set input to the folder of the shards"
    )
    return f"No shard in {settings.input}, which holds {some(listing.unread)}. {remedy}"


def _why_stale(recipe: Recipe, footer: Footer | None, fingerprint: str, is_reopened: bool) -> str | None:
    if footer is None:
        return "no output yet"
    if footer.source_fingerprint != fingerprint:
        return "the source changed"
    if footer.signature != recipe.signature:
        return "the settings or a model changed"
    if footer.checks_version != quality.VERSION:
        return "the checks changed"
    if is_reopened:
        return "translations were deleted from the memory"
    if footer.rows.failed if recipe.settings.retry_failed else footer.rows_to_retry:
        return _RETRY
    return None


def _refuse_absent_columns(columns: list[str], shards: list[Shard]) -> None:
    existing = list({name: None for shard in shards for name in shard.layout.schema.names})
    for column in columns:
        if existing and column not in existing:
            raise SettingsError(
                f"columns: no shard has a column {column!r}{suggestion(column, existing)}. "
                f"The shards have: {', '.join(existing)}."
            )
