"""The dataset card. `datasets` finds the splits by its front matter."""

from collections import Counter

import yaml
from pydantic import BaseModel, Field

from translation_pipeline import languages
from translation_pipeline.corpus.output import Footer
from translation_pipeline.export.licence import Licence
from translation_pipeline.report.plain_text import markdown_code
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

_MODEL_DETAILS = ("prompt", "revision", "fingerprint", "lora")


class Summary(BaseModel):
    """What an export holds, and what it left out."""

    folder: str
    splits: Counter[str] = Field(default_factory=Counter)  # rows, also of a split that has none left
    flagged_kept: int = 0
    rows_without_text: int = 0  # kept, though a translated column is null or empty, as in the source
    dropped: Counter[str] = Field(default_factory=Counter)  # rows by status
    dropped_by_reason: Counter[str] = Field(default_factory=Counter)
    untranslated_columns: list[str] = []  # of those that trainers read
    shards_left_out: list[str]
    licence: str | None
    licence_files: list[str]


def dataset_card(settings: Settings, footer: Footer, licence: Licence, summary: Summary, digest: str) -> str:
    """`footer` is any shard's: they share their signature. `digest` is that of the data."""
    source, target = languages.name(settings.source_lang), languages.name(settings.target_lang)
    files = [{"split": split, "path": f"data/{split}-*.parquet"} for split, rows in summary.splits.items() if rows]
    front = {
        "language": [languages.base(settings.target_lang)],
        "language_creators": ["machine-generated"],
        **licence.fields,
        # `datasets` caches by a folder's name and these keys. Without the digest it serves an earlier export's rows.
        "configs": [{"config_name": "default", "description": f"data {digest}", "data_files": files}],
    }
    parts = [
        f"---\n{yaml.safe_dump(front, sort_keys=False)}---",
        f"# {target}, machine-translated from {source}",
        f"These columns hold translations: {', '.join(map(markdown_code, footer.columns))}. "
        "The others are the source's. The translations were checked by programs, not by people.",
        *(f"**{markdown_code(name)} is still in {source}.**" for name in summary.untranslated_columns),
        _table("split", dict(summary.splits)),
        "## Models",
        "\n".join(f"- {stage}: {_model(model)}" for stage, model in footer.models.items()),
        f"The settings' signature is `{footer.signature}`.",
        "## Rows dropped",
        *_dropped(summary),
        "## Licence",
        *_licence(summary),
        "The models' own terms may also apply to their output.",
    ]
    return "\n\n".join(parts) + "\n"


def _model(model: dict[str, str]) -> str:
    details = ", ".join(f"{key}: {markdown_code(model[key])}" for key in _MODEL_DETAILS if key in model)
    return f"{markdown_code(model['model'])} ({details})"


def _dropped(summary: Summary) -> list[str]:
    dropped, total = summary.dropped, summary.dropped.total() + summary.splits.total()
    said = [
        f"{dropped.total():,} of {counted(total, 'row')} were dropped: {dropped['failed']:,} whose translation failed, "
        f"and {dropped['flagged']:,} that a check flagged."
    ]
    if summary.dropped_by_reason:
        said += [_table("reason (a row may have several)", dict(summary.dropped_by_reason.most_common()))]
    if summary.flagged_kept:
        said += [f"Flagged, but kept on request: {counted(summary.flagged_kept, 'row')}."]
    if summary.shards_left_out:
        said += [f"Left out, as not translated or out of date: {counted(len(summary.shards_left_out), 'shard')}."]
    return said


def _licence(summary: Summary) -> list[str]:
    said = [f"The source's licence is {markdown_code(summary.licence)}."] if summary.licence else []
    if summary.licence_files:
        said += [f"Copied from the source: {', '.join(map(markdown_code, summary.licence_files))}."]
    return said or ["The source's licence is not known. Find it out before you share this dataset."]


def _table(heading: str, rows: dict[str, int]) -> str:
    lines = [f"| {markdown_code(name)} | {count:,} |" for name, count in rows.items()]
    return "\n".join([f"| {heading} | rows |", "| --- | ---: |", *lines])
