"""Streams the rows worth training on into a new folder, which appears only once it is whole."""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.output import NOTES_COLUMN, STATUS_COLUMN, write_shard
from translation_pipeline.corpus.shapes import left_for_trainers
from translation_pipeline.errors import QualityError, SettingsError, ShardError
from translation_pipeline.export.card import dataset_card
from translation_pipeline.export.columns import Columns
from translation_pipeline.export.licence import find_licence
from translation_pipeline.export.splits import split_of
from translation_pipeline.export.summary import Summary
from translation_pipeline.settings import Settings
from translation_pipeline.stages.finished import FinishedShard, finished_shards
from translation_pipeline.stages.recall import check_name


def export(settings: Settings, folder: Path, with_flagged: bool, partial: bool, licence_name: str | None) -> Summary:
    folder = folder.expanduser().resolve()
    _refuse_unless_free(folder, settings)
    shards, left_out = finished_shards(settings, partial)
    licence = find_licence(settings.input, licence_name)
    summary = Summary(
        folder=str(folder), shards_left_out=left_out, licence=licence.name, licence_files=list(licence.files)
    )
    statuses = ["ok", "flagged"] if with_flagged else ["ok"]
    splits: defaultdict[str, list[FinishedShard]] = defaultdict(list)
    for one in shards:
        summary.splits[split_of(one.footer.source)] += 0
        if any(getattr(one.footer.rows, status) for status in statuses):
            splits[split_of(one.footer.source)].append(one)
        else:  # `datasets` stumbles over a file without rows
            for batch in one.shard.batches([STATUS_COLUMN, NOTES_COLUMN]):
                _kept(batch.rows, statuses, summary)
    if not splits:
        raise QualityError(f"No row is {' or '.join(statuses)}, so there is nothing to export.")
    columns = Columns(settings, [one.shard.layout.schema for members in splits.values() for one in members])

    summary.untranslated_columns = left_for_trainers([columns.schema], settings.columns)
    with _appearing_whole(folder) as unfinished:
        for split, members in splits.items():
            for number, one in enumerate(members):
                name = f"data/{split}-{number:05}-of-{len(members):05}.parquet"
                with write_shard(Folder(str(unfinished)), name, columns.schema, footer=None) as writer:
                    for rows in _exported_rows(one, columns, statuses, summary):
                        summary.splits[split] += rows.num_rows
                        writer.write(rows)
        for name, content in licence.files.items():
            (unfinished / name).write_bytes(content)
        (unfinished / "README.md").write_text(dataset_card(settings, shards[0].footer, licence, summary), "utf-8")
    return summary


def _exported_rows(
    one: FinishedShard, columns: Columns, statuses: list[str], summary: Summary
) -> Iterator[pa.RecordBatch]:
    for batch in one.shard.batches():
        try:
            rows = columns.of(_kept(batch.rows, statuses, summary))
        except pa.ArrowException as error:
            raise ShardError(f"{one.footer.source} cannot be exported with the other shards: {error}.") from None
        if rows.num_rows:
            yield rows


def _kept(rows: pa.RecordBatch, statuses: list[str], summary: Summary) -> pa.RecordBatch:
    is_kept = pc.is_in(rows.column(STATUS_COLUMN), pa.array(statuses))
    for row in rows.select([STATUS_COLUMN, NOTES_COLUMN]).filter(pc.invert(is_kept)).to_pylist():
        summary.dropped[row[STATUS_COLUMN]] += 1
        summary.dropped_by_reason.update(set(map(check_name, row[NOTES_COLUMN])) - {"more"})
    kept = rows.filter(is_kept)
    summary.flagged_kept += kept.column(STATUS_COLUMN).to_pylist().count("flagged")
    return kept


def _refuse_unless_free(folder: Path, settings: Settings) -> None:
    for key, location in (("input", settings.input), ("output", settings.output)):
        if folder.is_relative_to(Path(location).resolve()):
            raise SettingsError(f"{folder} lies in the {key}, where it would be taken for shards. Name another folder.")
    with storing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SettingsError(f"{folder} is not an empty folder, and nothing is overwritten. Name a new one.")


@contextmanager
def _appearing_whole(folder: Path) -> Iterator[Path]:
    unfinished = folder.with_name(f".{folder.name}-unfinished-{uuid.uuid4().hex[:8]}")
    try:
        with storing(folder):
            unfinished.mkdir(parents=True)
            yield unfinished
            unfinished.rename(folder)  # fails if anything has been put there meanwhile
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
