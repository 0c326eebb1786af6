"""Fits our requests, which are written for vLLM, to another server of the OpenAI protocol."""

from typing import Any

from translation_pipeline.errors import SettingsError
from translation_pipeline.log import get_logger
from translation_pipeline.prompts import Family
from translation_pipeline.serving.clients.responses import ErrorResponse

log = get_logger(__name__)
LLAMA_CPP, OLLAMA = "llamacpp", "ollama"
_VLLM_ONLY = {
    "repetition_detection",
    "skip_special_tokens",
    "stop_token_ids",
    "chat_template_kwargs",
    "truncate_prompt_tokens",
}
_DISPENSABLE = ("temperature", "seed", "reasoning_effort")


class OtherServer:
    def __init__(self, kind: str, family: Family) -> None:
        """`kind` is what the server calls itself, if anything."""
        self._kind = kind
        self._family = family
        self.cuts_prompts = kind == OLLAMA  # to its context, with no error
        sampling = family.stage.sampling
        self._users_fields = sampling.model_fields_set | sampling.extra.keys()
        known = {"chat_template_kwargs"} if kind == LLAMA_CPP else set()
        self._left_out = _VLLM_ONLY - known - self._users_fields
        self._renamed = {"repetition_penalty": "repeat_penalty"} if kind == LLAMA_CPP else {}

    def fitted(self, body: dict[str, Any]) -> dict[str, Any]:
        """The switch for thinking is sent only to a model that was seen to think, so it stays."""
        left_out = self._left_out
        if "enable_thinking" in (body.get("chat_template_kwargs") or ()):
            left_out = left_out - {"chat_template_kwargs"}
        return {self._renamed.get(name, name): value for name, value in body.items() if name not in left_out}

    def adapt(self, body: dict[str, Any], error: ErrorResponse) -> bool:
        """Learns from a refusal of one of our own fields. Says whether the request is now worth sending again."""
        if "max_tokens" in body and "max_completion_tokens" in error.message:
            self._renamed["max_tokens"] = "max_completion_tokens"
            return True
        for name in _DISPENSABLE:
            if name == error.param and name in body and name not in self._users_fields:
                if name not in self._left_out:
                    self._warn(f"the server refuses the field {name}, so its own default is used.")
                self._left_out.add(name)
                return True
        return False

    def check_prompts(self, renders_chats: bool) -> None:
        """Refuses or warns where the model would not see the prompt that we wrote."""
        family = self._family
        if self._kind == OLLAMA and (renders_chats or family.chat_route_since):
            raise SettingsError(
                f"{family.name}.server.url: Ollama would change this prompt. It drops a message's own fields, and puts "
                "its chat template around a rendered chat. Use `prompt: chat` with `route: chat`, or another server."
            )
        if self._kind == OLLAMA and not (family.chats or family.embeds):
            self._warn(f"Ollama puts the model's template around a {family.stage.prompt} prompt. Use a base model.")
        if family.chat_route_since and not renders_chats:
            self._warn("the server may drop the message's language fields. Set chat_template, and route: completions.")
        if not renders_chats and "chat_template_kwargs" in self._left_out & family.fields.keys():
            self._warn("the server chooses the date in this prompt, and may not apply reasoning_effort.")

    def _warn(self, message: str) -> None:
        log.warning("%s.server.url: %s", self._family.name, message)
