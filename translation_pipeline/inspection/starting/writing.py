"""Puts the settings file of `init` together."""

import re
from importlib.util import find_spec
from textwrap import indent

import yaml

from translation_pipeline import languages, profiles
from translation_pipeline.errors import SettingsError
from translation_pipeline.inspection.starting.dataset import discover
from translation_pipeline.inspection.starting.model import for_model, for_url

_BARE = """\
# Paths are relative to this file. `translation-pipeline settings` describes every key.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
{draft}
{score}"""
_SCORE = """\
score:                                    # reads the first replies, and a sample of the rows, for meaning
  model: sentence-transformers/LaBSE      # 1.9 GB, downloaded once
  server:
    engine: ctranslate2                   # on the CPU, for a few minutes; `share: 1` under `score` reads every row
"""
_NO_SCORE = "# To check meaning, install translation-pipeline[cpu] and remove the # signs below.\n"
_NO_DRAFT = (
    "\n# With a `draft` section, a model mends what is doubted or missing. `init --model` and `init --url` print one.\n"
)


def settings_text(
    profile: str | None,
    data: str | None,
    encoding: str | None,
    model: str | None,
    url: str | None,
    trusts_code: bool,
    source_lang: str | None,
    target_lang: str | None,
) -> tuple[str, list[str], list[str]]:
    """The file's text, the parts of it that were found out, and notes for the user."""
    if profile and (model or url):
        raise SettingsError("Give --profile, or else --model or --url.")
    if trusts_code and (url or not model):
        raise SettingsError("--trust-remote-code is for a --model that is started on this machine.")
    given = {
        key: _language(key, code) for key, code in (("source_lang", source_lang), ("target_lang", target_lang)) if code
    }
    found = discover(data, given.get("source_lang"), given.get("target_lang"), encoding) if data else None
    draft = for_url(url, model) if url else for_model(model, trusts_code) if model else None
    if draft or (found and found.existing and not profile):
        score = _SCORE if find_spec("ctranslate2") else _NO_SCORE + indent(_SCORE, "# ")
        text = _BARE.format(score=score, draft=f"\n{draft}\n" if draft else _NO_DRAFT)
    else:
        text = profiles.starter_files(profile or profiles.DEFAULT)["translation.yaml"]
    if found and found.existing:
        given = {"source_lang": found.existing.source_lang, "target_lang": found.existing.target_lang}
    for key, code in given.items():
        text = re.sub(rf"(?m)^{key}:.*", yaml.safe_dump({key: code}).strip(), text)
    lines = found.lines() if found else ""
    if lines:
        text = re.sub(r"(?m)^input:.*", lambda _: lines, re.sub(r"(?m)^(columns|include):.*\n", "", text))
    return text, list(filter(None, [lines, draft])), found.notes if found else []


def _language(key: str, code: str) -> str:
    try:
        return languages.normalise(code)
    except ValueError as error:
        raise SettingsError(f"--{key.replace('_', '-')}: {error}.") from None
