"""What a model's files, or its server's list, suggest. Templates and names mislead, so the first reply has the say."""

from typing import NamedTuple

from translation_pipeline.pipeline.fitting.thinking import ALWAYS, BY_TEMPLATE
from translation_pipeline.prompts.channels import REASONING_TOKENS
from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.settings import StageSettings
from translation_pipeline.settings.stage import family_by_name

_USUAL_CONTEXT, _THINKING_CONTEXT, _TRANSLATEGEMMA_CONTEXT = 4096, 8192, 2048


class Signs(NamedTuple):
    name: str = ""  # of what a server has loaded
    model_type: object = None
    chat_template: str | None = None  # empty where the model is known to have none

    @classmethod
    def of_files(cls, files: ModelFiles, own: StageSettings) -> "Signs":
        template = own.chat_template.read_text("utf-8") if own.chat_template else files.chat_template()
        has_another = any(word.replace("_", "-").partition("=")[0] == "--chat-template" for word in own.server.args)
        return cls("", files.values("config.json").get("model_type"), None if has_another else template)

    @property
    def family(self) -> str | None:
        template = self.chat_template or ""
        if self.model_type in ("t5", "mt5"):
            return "t5"
        if "source_lang_code" in template:
            return "translategemma"
        if "<|channel|>" in template and "reasoning_effort" in template:
            return "llm-jp-thinking"
        return "few-shot" if self.chat_template == "" else family_by_name(self.name)

    @property
    def thinking(self) -> str | None:
        template = self.chat_template or ""
        if "enable_thinking" in template:
            return BY_TEMPLATE
        return ALWAYS if "<think>" in template.rpartition("add_generation_prompt")[2] else None


def wanted_context(own: StageSettings, thinking: str | None) -> int:
    """Room for a request and its reply."""
    if own.prompt == "translategemma":
        return _TRANSLATEGEMMA_CONTEXT
    if own.prompt == "llm-jp-thinking":
        return max(_THINKING_CONTEXT, 2 * REASONING_TOKENS[own.reasoning_effort])
    return _THINKING_CONTEXT if thinking == ALWAYS else _USUAL_CONTEXT
