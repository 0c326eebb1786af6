"""The `draft` and `refine` sections."""

import re
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    JsonValue,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from translation_pipeline.settings.server import ServerSettings
from translation_pipeline.settings.values import AnyCase, LocalPath, OneOrMore, Section, resolve

_PROMPT_BY_MODEL_NAME = {
    "translategemma": "translategemma",
    "llm-jp.*thinking": "llm-jp-thinking",
    "llm-jp.*base": "few-shot",
    r"\bt5\b": "t5",
}


def family_by_name(model: str) -> str | None:
    name = PurePath(model).name.lower()
    return next((family for pattern, family in _PROMPT_BY_MODEL_NAME.items() if re.search(pattern, name)), None)


class Sampling(Section):
    temperature: float = Field(0.0, ge=0)
    """0 takes the likeliest token."""
    top_p: float | None = Field(None, gt=0, le=1)
    """Nucleus sampling."""
    top_k: int | None = None
    """Top-k sampling."""
    min_p: float | None = Field(None, ge=0, le=1)
    """Min-p sampling."""
    seed: int | None = None
    """The sampler's seed."""
    repetition_penalty: float | None = Field(None, gt=0)
    """Above 1 discourages repeated tokens."""
    frequency_penalty: float | None = None
    """As in the OpenAI protocol."""
    presence_penalty: float | None = None
    """As in the OpenAI protocol."""
    stop: Annotated[list[str], OneOrMore] | None = None
    """Further strings that end a reply."""
    max_tokens: PositiveInt | None = None
    """The first reply's limit; a truncated reply gets more. Default: from the segment's length."""
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    """Further request fields."""

    @property
    def stops(self) -> list[str]:
        given = self.extra.get("stop", self.stop) or []
        return [str(one) for one in (given if isinstance(given, list) else [given]) if one]

    def request_fields(self) -> dict[str, Any]:
        """All that shapes a reply's words, so not the token budget."""
        return self.model_dump(exclude={"max_tokens", "extra"}, exclude_none=True) | self.extra


class Example(Section):
    source: str
    """A text in the source language."""
    target: str
    """Its translation."""


class StageSettings(Section):
    model: str = Field(min_length=1)
    """A hub name, or a folder of weights."""
    revision: str | None = None
    """Any label. Change it to translate again with the model now behind a hub name or `url`."""
    lora: LocalPath | None = None
    """A folder with a LoRA adapter."""
    prompt: Annotated[str, AnyCase] = "chat"
    """The model family. Default: detected from the model's name, chat template or replies."""
    template: str | None = None
    """The last user message, with `{text}`, `{draft}`, `{source_lang}` and `{target_lang}` filled in."""
    style: str | dict[str, str] | None = None
    """The register, such as です・ます; or one for each role, column and `default`."""
    instructions: str | None = None
    """Further instructions for the model."""
    examples: list[Example] = Field(default_factory=list)
    """Pairs to imitate. They replace the built-in ones of `few-shot`."""
    sampling: Sampling = Field(default_factory=Sampling)
    reasoning_effort: Annotated[Literal["low", "medium", "high"], AnyCase] = "low"
    """For `llm-jp-thinking`. `middle` means `medium`."""
    segment_chars: int | None = Field(None, ge=20)
    """The most characters in a segment; draft only. Default: the family's."""
    context_chars: int | None = Field(None, ge=0, le=2000)
    """How much preceding source text the model sees. Default: the family's."""
    pack: Annotated[bool | Literal["row"], AnyCase] | None = None
    """One request has a row's successive texts (`row`), one text's blocks (`true`) or one segment. Default: `row`."""
    inline: Annotated[Literal["masked", "visible"], AnyCase] | None = None
    """`visible` sends short math and code as written, `masked` as placeholders. Default: `visible`, except for `t5`."""
    row_context: bool = False
    """Shows the model the text's role and the row's earlier texts. Default: on with `pack: row`."""
    only: Annotated[Literal["all", "doubted"], AnyCase] = "all"
    """Refine only. `doubted` sends only segments that failed or have a finding."""
    route: Annotated[Literal["auto", "chat", "completions"], AnyCase] = "auto"
    """`completions` renders the chat template here. `auto` does so for old servers."""
    chat_template: LocalPath | None = None
    """A Jinja file that replaces the model's chat template."""
    columns: Annotated[list[str], OneOrMore] | None = Field(None, min_length=1)
    """The columns to refine; refine only. Default: all."""
    server: ServerSettings = Field(default_factory=dict, validate_default=True)

    _weights: Path | None = PrivateAttr(None)
    _commit: str | None = PrivateAttr(None)

    @property
    def weights(self) -> Path | None:
        """The folder that `model` means, whether or not it exists; None for a name."""
        return self._weights

    @property
    def commit(self) -> str | None:
        """The one on the Hub that `model` means for this corpus. A run finds it out."""
        return self._commit

    @commit.setter
    def commit(self, commit: str | None) -> None:
        self._commit = commit

    @property
    def shows_family(self) -> bool:
        """Otherwise `prompt` is only a first guess."""
        return "prompt" in self.model_fields_set or self.prompt != "chat" or bool(self.template)

    def with_prompt(self, prompt: str) -> Self:
        """A copy with a server of its own, in which the family does not count as the user's choice."""
        if prompt == self.prompt:
            return self.model_copy(deep=True)
        values = self.model_dump(exclude_unset=True) | {"prompt": prompt}
        own = self.model_validate(values, context={"folder": self.server.folder})
        own.model_fields_set.intersection_update(self.model_fields_set)
        return own

    @field_validator("pack", mode="wrap")
    @classmethod
    def _one_message(cls, value: object, handler: ValidatorFunctionWrapHandler) -> object:
        """A union would give an error for each of its members."""
        try:
            return handler(value)
        except ValidationError:
            raise ValueError("write true, false or row") from None

    @field_validator("reasoning_effort", mode="before")
    @classmethod
    def _middle_is_medium(cls, effort: object) -> object:
        return "medium" if str(effort).lower() == "middle" else effort

    @model_validator(mode="after")
    def _fill_in(self, info: ValidationInfo) -> Self:
        path, (owner, *rest) = resolve(self.model, info), self.model.split("/")
        meant_as_path = owner in ("", "~") or len(rest) > 1 or (bool(rest) and resolve(owner, info).is_dir())
        if path.is_dir() or (meant_as_path and not self.server.url):
            self._weights = path
        if "prompt" not in self.model_fields_set:
            self.prompt = "t5" if self.server.engine == "ctranslate2" else family_by_name(path.name) or "chat"
            self.model_fields_set.discard("prompt")
        if "engine" not in self.server.model_fields_set and self.prompt == "t5":
            self.server.engine = "ctranslate2"
        return self
