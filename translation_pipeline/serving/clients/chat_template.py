"""Renders a model's own chat template, for servers that cannot."""

import json
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import huggingface_hub
from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import Request
from translation_pipeline.settings import StageSettings

_TEMPLATE_FIELDS = ("chat_template_kwargs", "reasoning_effort")
_DATE = date(2026, 1, 1)  # pinned, so that a segment is the same prompt every day


class ChatTemplate:
    def __init__(self, stage: StageSettings, download: bool = True) -> None:
        self._stage, self._download = stage, download
        config = _model_json(stage, "tokenizer_config.json", download)
        file = stage.chat_template or _model_file(stage, "chat_template.jinja", download)
        source = file.read_text("utf-8") if file else config.get("chat_template")
        if not isinstance(source, str):
            raise SettingsError(f"Found no chat template for {stage.model}; name a Jinja file in chat_template.")
        self._tokens = _special_tokens(config)
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.globals.update(raise_exception=_refuse, strftime_now=_DATE.strftime)
        try:
            self._template = jinja.from_string(source)
        except TemplateError as error:
            raise SettingsError(f"The chat template of {stage.model} is not valid Jinja: {error}") from None

    def rendered(self, request: Request, server_adds_start: bool = False) -> Request:
        """A chat as text to continue. It keeps the start token, unless the server will add one."""
        if isinstance(request.prompt, str):
            return request
        variables: dict[str, Any] = self._tokens | request.fields.get("chat_template_kwargs", {})
        if effort := request.fields.get("reasoning_effort"):
            variables["reasoning_effort"] = effort
        try:
            text = self._template.render(variables, messages=request.prompt, add_generation_prompt=True)
        except TemplateError as error:
            raise SettingsError(f"The chat template of {self._stage.model} refuses this prompt: {error}") from None
        fields = {key: value for key, value in request.fields.items() if key not in _TEMPLATE_FIELDS}
        prompt = text.removeprefix(self._added_start) if server_adds_start else text
        return replace(request, prompt=prompt, fields=fields)

    @cached_property
    def _added_start(self) -> str:
        return added_start_token(self._stage, self._download)


def added_start_token(stage: StageSettings, download: bool) -> str:
    """What the model's tokenizer puts before a text, if anything."""
    config = _model_json(stage, "tokenizer_config.json", download)
    start = _special_tokens(config).get("bos_token", "")
    if not start or config.get("add_bos_token"):
        return start
    post_processor = _model_json(stage, "tokenizer.json", download).get("post_processor")
    return start if json.dumps(start) in json.dumps(post_processor) else ""


def _special_tokens(config: dict[str, Any]) -> dict[str, str]:
    return {
        key: token["content"] if isinstance(token, dict) else token
        for key, token in config.items()
        if key.endswith("_token") and isinstance(token, str | dict)
    }


def _model_json(stage: StageSettings, name: str, download: bool) -> dict[str, Any]:
    file = _model_file(stage, name, download)
    return dict(json.loads(file.read_bytes())) if file else {}


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _model_file(stage: StageSettings, name: str, download: bool) -> Path | None:
    if stage.weights:
        return stage.weights / name if (stage.weights / name).is_file() else None
    try:
        return Path(
            huggingface_hub.hf_hub_download(stage.model, name, revision=stage.commit, local_files_only=not download)
        )
    except (OSError, ValueError, huggingface_hub.errors.EntryNotFoundError):
        return None
