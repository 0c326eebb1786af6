"""llm-jp-4's thinking models, which reason first and answer in the Harmony format."""

import re

from translation_pipeline.log import get_logger
from translation_pipeline.prompts.chat import Chat
from translation_pipeline.prompts.exchange import Reply
from translation_pipeline.text import Segment

log = get_logger(__name__)
# The template prints a date. Today's would make the same segment a different prompt each day.
_DATE = "2026-01-01"
_REASONING_TOKENS = {"low": 512, "medium": 2048, "high": 6144}
_FINAL_CHANNEL = re.compile(r"<\|channel\|>\s*final\s*(?:<\|constrain\|>[^<]*)?<\|message\|>")
_MARKER = re.compile(r"<\|(?:start|end|channel|message|return|call|constrain)\|>")
# What is left of the markers when a server drops special tokens in spite of the request.
_BARE_ANALYSIS = re.compile(r"\s*analysis(?![a-z])")
_BARE_FINAL = re.compile(r"assistant\s*final")


class LlmJpThinking(Chat):
    def prepare(self) -> None:
        super().prepare()
        self.fields = {
            "reasoning_effort": self.stage.reasoning_effort,
            "chat_template_kwargs": {"conversation_start_date": _DATE},
            "skip_special_tokens": False,
        } | self.fields
        server, effort = self.stage.server, self.stage.reasoning_effort
        if not server.url and server.max_model_len < 2 * _REASONING_TOKENS[effort]:
            log.warning("%s.server.max_model_len leaves little room to reason at %s effort.", self.name, effort)

    def token_budget(self, segment: Segment) -> int:
        return super().token_budget(segment) + _REASONING_TOKENS[self.stage.reasoning_effort]

    def translation(self, reply: Reply) -> str:
        """The final channel. Empty if there is none, so that reasoning is never taken for the answer."""
        *before, answer = _FINAL_CHANNEL.split(reply.text)
        if not before and "<|channel|>" in answer:
            return ""
        if not before and _BARE_ANALYSIS.match(answer):
            *before, answer = _BARE_FINAL.split(answer)
            return answer.strip() if before else ""
        answer, *after = _MARKER.split(answer)
        return answer.strip() if before or not "".join(after).strip() else ""
