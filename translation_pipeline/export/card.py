"""The dataset card. `datasets` finds the splits by its front matter."""

import json
from dataclasses import dataclass
from typing import Any

import yaml

from translation_pipeline import languages
from translation_pipeline.corpus.glossary_file import read_glossary
from translation_pipeline.corpus.output.recipe import Values
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.export.configs import Configs
from translation_pipeline.export.licence import Licence
from translation_pipeline.export.summary import Summary
from translation_pipeline.pipeline.stages import STAGES
from translation_pipeline.report.plain_text import markdown_code
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

_MODEL_DETAILS = ("prompt", "revision", "commit", "fingerprint", "lora")
_MOST_TERMS = 200


@dataclass(frozen=True)
class DataFiles:
    configs: Configs
    files: dict[str, str]  # each shard's
    digest: str
    features: list[dict[str, Any]] | None  # where the files hold no types


def dataset_card(settings: Settings, footer: Footer, licence: Licence, summary: Summary, data: DataFiles) -> str:
    """`footer` is any shard's: they share their signature."""
    source, target = languages.name(settings.source_lang), languages.name(settings.target_lang)
    configs = _configs(data)
    front = {
        "language": [languages.base(settings.target_lang)],
        "language_creators": ["machine-generated"],
        **({"source_datasets": [summary.source.name]} if summary.source.revision else {}),
        **licence.fields,
        "configs": configs,
    }
    if data.features:
        front["dataset_info"] = [{"config_name": one["config_name"], "features": data.features} for one in configs]
    parts = [
        f"---\n{yaml.safe_dump(front, sort_keys=False)}---",
        f"# {target}, machine-translated from {source}",
        f"{_source(summary)} {_content(settings, summary)} {_checked_by(summary)}",
        *_part(summary),
        *([] if summary.pairs else _untranslated(settings, summary)),
        _table("split", dict(summary.splits)),
        *(
            [_table("config", {name: rows.total() for name, rows in summary.configs.items()})]
            if summary.configs
            else []
        ),
        "## Quality",
        *_quality(summary),
        "## Models",
        *_models(footer, summary),
        *_glossary(settings),
        f"The settings' signature is `{footer.signature}`.",
        "## Rows dropped",
        *_dropped(summary),
        "## Licence",
        *_licence(summary),
        "The models' own terms may also apply to their output.",
    ]
    return "\n\n".join(parts) + "\n"


def _part(summary: Summary) -> list[str]:
    left = len(summary.shards_left_out)
    said = f"Left out, as not translated or out of date: {counted(left, 'shard')}."
    return [f"**This is only a part of the corpus.** {said}"] if left else []


def _source(summary: Summary) -> str:
    source = summary.source
    folder = f", folder {markdown_code(source.path)}" if source.path else ""
    revision = f", at revision `{source.revision}`" if source.revision else ""
    return f"The source is {markdown_code(source.name)}{folder}{revision}."


def _content(settings: Settings, summary: Summary) -> str:
    if summary.pairs:
        replaced = " and the one that it replaced" * (summary.pairs == "dpo")
        return f"Each row is a request to a translator, with the selected translation{replaced}."
    columns = ", ".join(map(markdown_code, settings.columns))
    return f"These columns hold translations: {columns}. The others are the source's."


def _models(footer: Footer, summary: Summary) -> list[str]:
    """Where nothing was mended, the models that translate have written none of it."""
    existing = summary.existing
    idle = [kind.name for kind in STAGES if kind.translates] if existing and not existing.mended else []
    listed = [
        f"- {stage}: {_model(model)}{_recipe(footer.recipe.stages.get(stage, {}))}"
        for stage, model in footer.models.items()
        if stage not in idle
    ]
    said = [f"The translation came from elsewhere, and was checked here. {existing}"] if existing else []
    return [*said, "\n".join(listed) or "No model was run."]


def _recipe(recipe: Values) -> str:
    """What the user has chosen besides the model."""
    chosen = {key: value for key, value in recipe.items() if key not in ("model", *_MODEL_DETAILS)}
    texts = {key: one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for key, one in chosen.items()}
    return "".join(f"\n  - {key}: {markdown_code(text)}" for key, text in texts.items())


def _glossary(settings: Settings) -> list[str]:
    if not settings.glossary:
        return ["No glossary was used."]
    terms = list(read_glossary(settings.glossary, settings.source_lang, settings.target_lang))
    listed = (f"- {markdown_code(term)}: {markdown_code(target)}" for term, target in terms[:_MOST_TERMS])
    first = f" These are the first {_MOST_TERMS}." * (len(terms) > _MOST_TERMS)
    return [f"The glossary has {counted(len(terms), 'term')}.{first}", "\n".join(listed)]


def _quality(summary: Summary) -> list[str]:
    said = [summary.meaning.summary]
    if summary.meaning.is_unfit:
        said = [f"**{said[0]} It was exported all the same, with `--allow-unfit`.**"]
    refined, corrected = counted(summary.refined, "row"), counted(summary.corrected, "row")
    return [*said, f"A second model changed {refined}, and a person corrected or approved {corrected}."]


def _checked_by(summary: Summary) -> str:
    dropped = summary.dropped_by_correction
    if not (summary.corrected or dropped):
        return "The translations were checked by programs, not by people."
    return (
        f"The translations were checked by programs. By a file of corrections, {counted(summary.corrected, 'row')} "
        f"were corrected or approved, and {dropped:,} dropped."
    )


def _configs(data: DataFiles) -> list[dict[str, Any]]:
    default = data.configs.default_name
    return [
        {
            "config_name": name,
            **({"default": True} if name == default != "default" else {}),
            # `datasets` caches by a folder's name and these keys. Without the digest it serves an earlier export.
            "description": f"data {data.digest}",
            "data_files": [{"split": split, "path": _paths(shards, data.files)} for split, shards in splits.items()],
        }
        for name, splits in data.configs.listed.items()
    ]


def _paths(shards: list[str], files: dict[str, str]) -> str | list[str]:
    """A glob, where one matches just these shards' files."""
    own = sorted(files[shard] for shard in shards)
    stem, *_, count = own[0].rsplit("-", 3)
    is_whole = own == sorted(path for path in files.values() if path.startswith(f"{stem}-"))
    return f"{stem}-*.{count.partition('.')[2]}" if is_whole else own


def _untranslated(settings: Settings, summary: Summary) -> list[str]:
    source, said = languages.name(settings.source_lang), []
    if kept := [*settings.keep.roles, *settings.keep.fields]:
        said += [f"These roles and fields were kept as they are, in {source}: {', '.join(map(markdown_code, kept))}."]
    said += [f"Reasoning was kept as it is, in {source}."] * settings.keep.reasoning
    if summary.disagreeing_calls:
        said += [f"**In {counted(summary.disagreeing_calls, 'row')}, a tool call quotes the chat in {source}.**"]
    return said


def _model(model: dict[str, str]) -> str:
    details = ", ".join(f"{key}: {markdown_code(model[key])}" for key in _MODEL_DETAILS if key in model)
    return f"{markdown_code(model['model'])} ({details})"


def _dropped(summary: Summary) -> list[str]:
    dropped, total = summary.dropped, summary.dropped.total() + summary.below_min_score + summary.rows_kept
    said = [
        f"{dropped.total():,} of {counted(total, 'row')} were dropped: {dropped['failed']:,} whose translation failed, "
        f"{dropped['flagged']:,} that a check flagged, and {dropped['skipped']:,} that were skipped."
    ]
    if summary.dropped_by_reason:
        said += [_table("reason (a row may have several)", dict(summary.dropped_by_reason.most_common()))]
    if len(summary.by_length) > 1:
        lines = (f"| {band.label} | {band.rows:,} | {band.share:.1%} |" for band in summary.by_length)
        said += ["\n".join(["| source characters | rows | kept |", "| --- | ---: | ---: |", *lines])]
    said += filter(None, [summary.length_warning])
    if summary.min_score is not None:
        said += [f"Also dropped, for a score below {summary.min_score:g}: {counted(summary.below_min_score, 'row')}."]
    if summary.flagged_kept:
        said += [f"Flagged, but kept on request: {counted(summary.flagged_kept, 'row')}."]
    if left := summary.files_left_out:
        said += [
            "These input files were left out:",
            "\n".join(f"- {markdown_code(name)}: {left[name]}" for name in left),
        ]
    return said


def _licence(summary: Summary) -> list[str]:
    said = [f"The source's licence is {markdown_code(summary.licence)}."] if summary.licence else []
    if summary.licence_files:
        said += [f"Copied from the source: {', '.join(map(markdown_code, summary.licence_files))}."]
    return said or ["The source's licence is not known. Find it out before you share this dataset."]


def _table(heading: str, rows: dict[str, int]) -> str:
    lines = [f"| {markdown_code(name)} | {count:,} |" for name, count in rows.items()]
    return "\n".join([f"| {heading} | rows |", "| --- | ---: |", *lines])
