"""Streams the rows worth training on into a new folder, which appears only once it is whole."""

import hashlib
import shutil
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.hub import HubFolder, open_folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import write_shard
from translation_pipeline.errors import QualityError, SettingsError, ShardError, TextError
from translation_pipeline.export import llama_factory
from translation_pipeline.export.card import DataFiles, dataset_card
from translation_pipeline.export.chats import OpenAIChats
from translation_pipeline.export.columns import Columns
from translation_pipeline.export.json_lines import card_features, write_lines
from translation_pipeline.export.licence import find_licence
from translation_pipeline.export.pairs import Kind, Pairs
from translation_pipeline.export.splits import Split, splits_of
from translation_pipeline.export.summary import Source, Summary, Wanted, which_kept
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.finished import FinishedShard, finished_shards
from translation_pipeline.pipeline.scan.untranslated import paths_of, untranslated_fields
from translation_pipeline.report.model import ExistingReport
from translation_pipeline.settings import Settings


@dataclass(frozen=True)
class Form:
    """How the rows are written."""

    as_lines: bool = False
    keeps_source: bool = False
    as_openai: bool = False
    pairs: Kind | None = None


Batches = Callable[[FinishedShard, Callable[[pa.RecordBatch], pa.Array]], Iterator[pa.RecordBatch]]


def export(
    settings: Settings, folder: Path, wanted: Wanted, form: Form, partial: bool, licence_name: str | None
) -> Summary:
    if form.pairs and (form.keeps_source or form.as_openai):
        raise SettingsError("--pairs has a form of its own. Leave out --keep-source and --chat-format.")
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
        pairs=form.pairs,
        source=_source(settings),
        existing=ExistingReport(kept=0, mended=0, mended_by_reason={}) if settings.existing else None,
        licence=licence.name,
        licence_files=list(licence.files),
    )
    split_of = splits_of([shard.name for shard in listing.shards] + [one.source.name for one in shards])
    splits = _by_split(shards, split_of, wanted, summary)
    files: dict[str, Split] = {}
    used = [one for members in splits.values() for one in members]
    with _rows(settings, used, wanted, form, summary) as (schema, batches), _appearing_whole(folder) as unfinished:
        target = Folder(str(unfinished))
        for members in splits.values():
            for number, one in enumerate(members):
                split = split_of[one.source.name]
                name = f"data/{split.name}-{number:05}-of-{len(members):05}.{'jsonl' if form.as_lines else 'parquet'}"
                with write_lines(target, name) if form.as_lines else write_shard(target, name, schema, None) as writer:
                    rows = _write_rows(one, batches, wanted, writer.write, summary)
                if not rows:  # it gave no pair
                    target.delete(name)
                    continue
                files[name] = split
                summary.splits[split.name] += rows
                if split.subset:
                    summary.configs.setdefault(split.subset, Counter())[split.name] += rows
        if not files:
            raise QualityError("No correction or refinement has replaced a translation, so there is no pair to export.")
        by_split = {split.name: [name for name in files if files[name].name == split.name] for split in files.values()}
        summary.llama_factory = llama_factory.describe(unfinished, schema, by_split)
        if len({split.subset for split in files.values()}) == 1:
            summary.configs = {}
        for name, content in licence.files.items():
            (unfinished / name).write_bytes(content)
        data = DataFiles(files, _digest(unfinished / "data"), card_features(schema) if form.as_lines else None)
        (unfinished / "README.md").write_text(dataset_card(settings, shards[0].footer, licence, summary, data), "utf-8")
    return summary


@contextmanager
def _rows(
    settings: Settings, shards: list[FinishedShard], wanted: Wanted, form: Form, summary: Summary
) -> Iterator[tuple[pa.Schema, Batches]]:
    if form.pairs:
        with closing(Memory(settings)) as memory:
            pairs = Pairs(form.pairs, Pipeline(settings, needs_weights=False), memory, shards)
            yield pairs.schema, pairs.batches
            summary.texts_without_pair = pairs.unaligned
        return
    columns = Columns(shards, settings.source_lang if form.keeps_source else None)
    if not form.as_openai:
        yield columns.schema, columns.batches
        return
    chats = OpenAIChats(columns.schema, (batch for one in shards for batch in columns.batches(one, wanted.among)))
    yield chats.schema, lambda one, which: map(chats.convert, columns.batches(one, which))


def _source(settings: Settings) -> Source:
    if isinstance(folder := open_folder(settings.input), HubFolder):
        return Source(name=folder.dataset, revision=folder.commit(), path=folder.path)
    return Source(name=Path(settings.input.partition("?")[0]).name)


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
            for batch in one.shard.batches():
                which_kept(one, batch.rows, wanted, summary)
    if not splits:
        raise QualityError(f"No row is {wanted}, so there is nothing to export.")
    return splits


def _write_rows(
    one: FinishedShard, batches: Batches, wanted: Wanted, write: Callable[[pa.RecordBatch], None], summary: Summary
) -> int:
    written = 0
    try:
        for rows in batches(one, lambda rows: which_kept(one, rows, wanted, summary)):
            if rows.num_rows:
                write(rows)
                written += rows.num_rows
    except (pa.ArrowException, TextError) as error:
        raise ShardError(f"{one.source.name} cannot be exported with the other shards: {error}.") from None
    return written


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
            for name in sorted((path.name for path in unfinished.iterdir()), key="data".__ne__):
                (unfinished / name).rename(folder / name)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
