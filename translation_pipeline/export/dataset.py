"""Streams the rows worth training on into a new folder, which appears only once it is whole."""

import hashlib
import shutil
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.corrections import CHECK
from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, write_shard
from translation_pipeline.errors import QualityError, SettingsError, ShardError, TextError
from translation_pipeline.export.card import DataFiles, Summary, dataset_card
from translation_pipeline.export.columns import Columns
from translation_pipeline.export.json_lines import card_features, write_lines
from translation_pipeline.export.licence import find_licence
from translation_pipeline.export.splits import Split, splits_of
from translation_pipeline.pipeline.scan.finished import FinishedShard, finished_shards
from translation_pipeline.pipeline.scan.untranslated import paths_of, untranslated_fields
from translation_pipeline.quality import Finding
from translation_pipeline.settings import Settings

_SCORE = SCORE_COLUMNS["score"].name


@dataclass(frozen=True)
class Wanted:
    """The rows to export."""

    statuses: tuple[str, ...] = ("ok",)
    min_score: float | None = None

    def __str__(self) -> str:
        score = "" if self.min_score is None else f" with a score of {self.min_score:g} or higher"
        return " or ".join(self.statuses) + score

    def has_status(self, rows: pa.RecordBatch) -> pa.Array:
        return pc.is_in(rows.column(STATUS_COLUMN), pa.array(self.statuses))

    def among(self, rows: pa.RecordBatch) -> pa.Array:
        if self.min_score is None:
            return self.has_status(rows)
        return pc.and_(self.has_status(rows), pc.greater_equal(rows.column(_SCORE), self.min_score).fill_null(False))


def export(
    settings: Settings, folder: Path, wanted: Wanted, partial: bool, licence_name: str | None, as_lines: bool
) -> Summary:
    folder = folder.expanduser().resolve()
    _refuse_unless_free(folder, settings)
    if wanted.min_score is not None and not settings.score:
        raise SettingsError("--min-score needs scores. Add a `score` section to the settings, and use `run`.")
    shards, stale = finished_shards(settings, partial)
    licence, listing = find_licence(settings.input, licence_name), list_input(settings)
    unsurveyed = [one.source for one in shards if one.footer.untranslated is None]
    fields = untranslated_fields(settings, (one.footer for one in shards), unsurveyed)
    summary = Summary(
        folder=str(folder),
        untranslated_columns=paths_of("prose", fields),
        offset_fields=paths_of("offsets", fields),
        shards_left_out=stale,
        files_left_out={
            **{name: "not a shard" if name in listing.others else "not included" for name in listing.unread},
            **dict.fromkeys(stale, "not up to date"),
        },
        min_score=wanted.min_score,
        licence=licence.name,
        licence_files=list(licence.files),
    )
    split_of = splits_of([shard.name for shard in listing.shards] + [one.source.name for one in shards])
    splits = _by_split(shards, split_of, wanted, summary)
    columns = Columns([one for members in splits.values() for one in members])
    files: dict[str, Split] = {}
    with _appearing_whole(folder) as unfinished:
        target = Folder(str(unfinished))
        for members in splits.values():
            for number, one in enumerate(members):
                split = split_of[one.source.name]
                name = f"data/{split.name}-{number:05}-of-{len(members):05}.{'jsonl' if as_lines else 'parquet'}"
                files[name] = split
                with (
                    write_lines(target, name) if as_lines else write_shard(target, name, columns.schema, None) as writer
                ):
                    rows = _write_rows(one, columns, wanted, writer.write, summary)
                summary.splits[split.name] += rows
                if split.subset:
                    summary.configs.setdefault(split.subset, Counter())[split.name] += rows
        if len({split.subset for split in files.values()}) == 1:
            summary.configs = {}
        for name, content in licence.files.items():
            (unfinished / name).write_bytes(content)
        data = DataFiles(files, _digest(unfinished / "data"), card_features(columns.schema) if as_lines else None)
        (unfinished / "README.md").write_text(dataset_card(settings, shards[0].footer, licence, summary, data), "utf-8")
    return summary


def _by_split(
    shards: list[FinishedShard], split_of: dict[str, Split], wanted: Wanted, summary: Summary
) -> dict[str, list[FinishedShard]]:
    """Those that have a row to export: `datasets` stumbles over a file without."""
    splits: defaultdict[str, list[FinishedShard]] = defaultdict(list)
    for one in shards:
        split = split_of[one.source.name].name
        summary.splits[split] += 0
        if any(pc.any(wanted.among(batch.rows)).as_py() for batch in one.shard.batches(one.footer.row_columns)):
            splits[split].append(one)
        else:
            summary.files_left_out[one.source.name] = f"no row is {wanted}"
            for batch in one.shard.batches(one.footer.row_columns):
                _which_kept(batch.rows, wanted, summary)
    if not splits:
        raise QualityError(f"No row is {wanted}, so there is nothing to export.")
    return splits


def _write_rows(
    one: FinishedShard, columns: Columns, wanted: Wanted, write: Callable[[pa.RecordBatch], None], summary: Summary
) -> int:
    written = 0
    try:
        for rows in columns.batches(one, lambda rows: _which_kept(rows, wanted, summary)):
            if rows.num_rows:
                write(rows)
                written += rows.num_rows
                summary.rows_without_text += _count_blank(rows, list(one.footer.columns))
    except (pa.ArrowException, TextError) as error:
        raise ShardError(f"{one.source.name} cannot be exported with the other shards: {error}.") from None
    return written


def _which_kept(rows: pa.RecordBatch, wanted: Wanted, summary: Summary) -> pa.Array:
    has_status, is_kept = wanted.has_status(rows), wanted.among(rows)
    summary.below_min_score += has_status.true_count - is_kept.true_count
    for row in rows.select([STATUS_COLUMN, NOTES_COLUMN]).filter(pc.invert(has_status)).to_pylist():
        summary.dropped[row[STATUS_COLUMN]] += 1
        checks = {Finding.from_note(note).check for note in row[NOTES_COLUMN]} - {"more"}
        summary.dropped_by_reason.update(checks)
        summary.dropped_by_correction += row[STATUS_COLUMN] == "skipped" and CHECK in checks
    for notes in filter(None, rows.column(NOTES_COLUMN).filter(is_kept).to_pylist()):
        summary.corrected += any(Finding.from_note(note).check == CHECK for note in notes)
    summary.flagged_kept += rows.column(STATUS_COLUMN).filter(is_kept).to_pylist().count("flagged")
    return is_kept


def _count_blank(rows: pa.RecordBatch, columns: list[str]) -> int:
    return sum(not all(row) for row in zip(*(rows.column(name).to_pylist() for name in columns), strict=True))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _refuse_unless_free(folder: Path, settings: Settings) -> None:
    for key, location in (("input", settings.input), ("output", settings.output)):
        if folder.is_relative_to(Path(location).resolve()):
            raise SettingsError(f"{folder} lies in the {key}, where it would be taken for shards. Name another folder.")
    with storing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SettingsError(f"{folder} is not an empty folder, and nothing is overwritten. Name a new one.")


@contextmanager
def _appearing_whole(folder: Path) -> Iterator[Path]:
    """A folder that exists is filled and not replaced: it may be a mount, or where a shell stands."""
    exists = folder.exists()
    unfinished = (folder if exists else folder.parent) / f".{folder.name}-unfinished-{uuid.uuid4().hex[:8]}"
    try:
        with storing(folder):
            unfinished.mkdir(parents=True)
            yield unfinished
            # Renaming a folder fails if anything has been put in its place meanwhile.
            if not exists:
                unfinished.rename(folder)
                return
            for name in ("data", *(path.name for path in unfinished.iterdir() if path.is_file())):
                (unfinished / name).rename(folder / name)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
