"""Streams the rows worth training on into a new folder, which appears only once it is whole."""

import hashlib
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.fields import left_for_trainers
from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.output import NOTES_COLUMN, STATUS_COLUMN, write_shard
from translation_pipeline.errors import QualityError, SettingsError, ShardError, TextError
from translation_pipeline.export.card import Summary, dataset_card
from translation_pipeline.export.columns import Columns
from translation_pipeline.export.licence import find_licence
from translation_pipeline.export.splits import splits_of
from translation_pipeline.pipeline.finished import FinishedShard, finished_shards
from translation_pipeline.quality import Finding
from translation_pipeline.settings import Settings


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
    split_of = splits_of([one.source.name for one in shards])
    for one in shards:
        summary.splits[split_of[one.source.name]] += 0
        if any(getattr(one.footer.rows, status) for status in statuses):
            splits[split_of[one.source.name]].append(one)
        else:  # `datasets` stumbles over a file without rows
            for batch in one.shard.batches([STATUS_COLUMN, NOTES_COLUMN]):
                _which_kept(batch.rows, statuses, summary)
    if not splits:
        raise QualityError(f"No row is {' or '.join(statuses)}, so there is nothing to export.")
    columns = Columns(settings, [one for members in splits.values() for one in members])
    summary.untranslated_columns = left_for_trainers([columns.schema], settings.columns)

    with _appearing_whole(folder) as unfinished:
        for split, members in splits.items():
            for number, one in enumerate(members):
                name = f"data/{split}-{number:05}-of-{len(members):05}.parquet"
                with write_shard(Folder(str(unfinished)), name, columns.schema, footer=None) as writer:
                    for rows in _exported_rows(one, columns, statuses, summary):
                        summary.splits[split] += rows.num_rows
                        summary.rows_without_text += _count_blank(rows, settings.columns)
                        writer.write(rows)
        for name, content in licence.files.items():
            (unfinished / name).write_bytes(content)
        card = dataset_card(settings, shards[0].footer, licence, summary, _digest(unfinished / "data"))
        (unfinished / "README.md").write_text(card, "utf-8")
    return summary


def _exported_rows(
    one: FinishedShard, columns: Columns, statuses: list[str], summary: Summary
) -> Iterator[pa.RecordBatch]:
    try:
        batches = columns.batches(one, lambda rows: _which_kept(rows, statuses, summary))
        yield from (rows for rows in batches if rows.num_rows)
    except (pa.ArrowException, TextError) as error:
        raise ShardError(f"{one.source.name} cannot be exported with the other shards: {error}.") from None


def _which_kept(rows: pa.RecordBatch, statuses: list[str], summary: Summary) -> pa.Array:
    is_kept = pc.is_in(rows.column(STATUS_COLUMN), pa.array(statuses))
    for row in rows.select([STATUS_COLUMN, NOTES_COLUMN]).filter(pc.invert(is_kept)).to_pylist():
        summary.dropped[row[STATUS_COLUMN]] += 1
        summary.dropped_by_reason.update({Finding.from_note(note).check for note in row[NOTES_COLUMN]} - {"more"})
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
