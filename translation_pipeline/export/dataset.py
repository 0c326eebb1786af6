"""Streams the rows worth training on into a new folder, which appears only once it is whole."""

import hashlib
import shutil
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow.compute as pc

from translation_pipeline import languages
from translation_pipeline.corpus.corrections import Corrections
from translation_pipeline.corpus.fields.answers import offset_paths
from translation_pipeline.corpus.fields.paths import FieldSelector, listed
from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.hub import HubFolder, open_folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.scores import score_columns
from translation_pipeline.corpus.output.shards import write_shard
from translation_pipeline.corpus.source_card import card_configs
from translation_pipeline.errors import QualityError, SettingsError
from translation_pipeline.export.card import DataFiles, dataset_card
from translation_pipeline.export.configs import Configs, configs_of
from translation_pipeline.export.json_lines import card_features, write_lines
from translation_pipeline.export.licence import find_licence
from translation_pipeline.export.llama_factory import Description
from translation_pipeline.export.rows import Form, Rows, open_rows
from translation_pipeline.export.summary import Source, Summary, Wanted, which_kept
from translation_pipeline.pipeline.scan.finished import FinishedShard, finished_shards
from translation_pipeline.pipeline.scan.untranslated import columns_line, in_one_line, paths_of, untranslated_fields
from translation_pipeline.report.meaning import meaning_of
from translation_pipeline.report.model import ExistingReport
from translation_pipeline.settings import Settings


def export(
    settings: Settings, folder: Path, wanted: Wanted, form: Form, partial: bool, licence_name: str | None
) -> Summary:
    if form.pairs and (form.keeps_source or form.as_openai):
        raise SettingsError("--pairs has a form of its own. Leave out --keep-source and --chat-format.")
    folder = folder.expanduser().resolve()
    _refuse_unless_free(folder, settings)
    if wanted.min_score is not None and "score" not in score_columns(settings):
        raise SettingsError("--min-score needs scores. Add a `score` section to the settings, and use `run`.")
    shards, stale = finished_shards(settings, partial)
    meaning = meaning_of(
        [one.footer for one in shards], settings, Corrections(settings.corrections, settings.target_lang)
    )
    if wanted.min_score is not None and any(one.reader == "score" and one.unread for one in meaning.readings):
        raise SettingsError("--min-score needs every row's score, and only a sample has one. Set score.share to 1.")
    if meaning.is_unfit and not wanted.allows_unfit:
        raise QualityError(f"{meaning.summary} Nothing was exported. --allow-unfit exports it, and the card says so.")
    licence, listing = find_licence(settings.input, licence_name), list_input(settings)
    unsurveyed = [one.source for one in shards if one.footer.untranslated is None]
    fields = untranslated_fields(settings, (one.footer for one in shards), unsurveyed)
    is_kept = FieldSelector("", keep=settings.keep).keeps  # a footer may be older than `keep`
    fields = {path: kind for path, kind in fields.items() if not is_kept(path)}
    if not form.pairs:
        _refuse_prose(paths_of("prose", fields), settings)
    summary = Summary(
        folder=str(folder),
        untranslated_columns=paths_of("prose", fields),
        offset_fields=[path for field in shards[0].source.layout.schema for path in offset_paths(field)],
        shards_left_out=stale,
        files_left_out={
            **{name: "not a shard" if name in listing.others else "not included" for name in listing.unread},
            **dict.fromkeys(stale, "not up to date"),
        },
        min_score=wanted.min_score,
        meaning=meaning,
        pairs=form.pairs,
        source=_source(settings),
        existing=ExistingReport(kept=0, mended=0, mended_by_reason={}) if settings.existing else None,
        licence=licence.name,
        licence_files=list(licence.files),
    )
    names = list(dict.fromkeys([*(shard.name for shard in listing.shards), *(one.source.name for one in shards)]))
    configs = configs_of(names, card_configs(shards[0].source.folder, names))
    homes = configs.homes
    summary.splits.update({homes[one.source.name][1]: 0 for one in shards})
    used = _with_rows(shards, wanted, summary)
    with open_rows(settings, used, wanted, form, summary) as rows, _appearing_whole(folder) as unfinished:
        data = _write_data(unfinished, used, rows, configs, form, summary)
        for name, content in licence.files.items():
            (unfinished / name).write_bytes(content)
        (unfinished / "README.md").write_text(dataset_card(settings, shards[0].footer, licence, summary, data), "utf-8")
    return summary


def _refuse_prose(paths: list[str], settings: Settings) -> None:
    if paths:
        source, target = languages.name(settings.source_lang), languages.name(settings.target_lang)
        raise SettingsError(
            f"These fields would be exported in {source}, beside the {target}: {listed(paths)}. "
            f"To translate them, set `{columns_line([*settings.columns, *paths])}`. "
            f"To leave them as they are, set keep.fields to `{in_one_line([*settings.keep.fields, *paths])}`. "
            "Then use `run`."
        )


def _write_data(
    folder: Path, shards: list[FinishedShard], rows: Rows, configs: Configs, form: Form, summary: Summary
) -> DataFiles:
    target, homes, members = Folder(str(folder)), configs.homes, defaultdict(list)
    for one in shards:
        members[homes[one.source.name]].append(one)
    description = Description(folder, configs.datasets, rows.source.schema, list(rows.selectors), rows.schema)
    files, counts = dict[str, str](), Counter[str]()
    for (place, split), own in members.items():
        for number, one in enumerate(own):
            name = f"{place}/{split}-{number:05}-of-{len(own):05}.{'jsonl' if form.as_lines else 'parquet'}"
            with write_lines(target, name) if form.as_lines else write_shard(target, name, rows.schema, None) as writer:
                count = rows.write(one, writer.write, description.add)
            if not count:  # it gave no pair
                target.delete(name)
                continue
            files[one.source.name], counts[one.source.name] = name, count
            summary.splits[split] += count
    if not files:
        raise QualityError("No correction or refinement has replaced a translation, so there is no pair to export.")
    summary.llama_factory = description.finish(files)
    summary.llama_factory_obstacle = description.obstacle
    configs = configs.only(files)
    summary.default_config = configs.default_name
    for name, splits in configs.named.items():
        summary.configs[name] = Counter({split: sum(counts[shard] for shard in own) for split, own in splits.items()})
    return DataFiles(configs, files, _digest(folder, files), card_features(rows.schema) if form.as_lines else None)


def _source(settings: Settings) -> Source:
    if isinstance(folder := open_folder(settings.input), HubFolder):
        return Source(name=folder.dataset, revision=folder.commit(), path=folder.path)
    return Source(name=Path(settings.input.partition("?")[0]).name)


def _with_rows(shards: list[FinishedShard], wanted: Wanted, summary: Summary) -> list[FinishedShard]:
    """Those that have a row to export: `datasets` stumbles over a file without."""
    used = []
    for one in shards:
        if any(pc.any(wanted.among(batch.rows)).as_py() for batch in one.shard.batches(one.footer.row_columns)):
            used.append(one)
        else:
            summary.files_left_out[one.source.name] = f"no row is {wanted}"
            for batch in one.shard.batches():
                which_kept(one, batch.rows, wanted, summary)
    if not used:
        raise QualityError(f"No row is {wanted}, so there is nothing to export.")
    return used


def _digest(folder: Path, files: dict[str, str]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files.values()):
        with (folder / name).open("rb") as file:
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
