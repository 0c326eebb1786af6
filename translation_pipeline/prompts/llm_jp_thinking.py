"""llm-jp-4's thinking models, which reason first and answer in the Harmony format."""

from translation_pipeline.log import get_logger
from translation_pipeline.prompts import channels
from translation_pipeline.prompts.channels import REASONING_TOKENS
from translation_pipeline.prompts.chat import Chat
from translation_pipeline.text import Segment

log = get_logger(__name__)


class LlmJpThinking(Chat):
    def prepare(self) -> None:
        super().prepare()
        self.fields = {"reasoning_effort": self.stage.reasoning_effort} | channels.FIELDS | self.fields
        server, effort = self.stage.server, self.stage.reasoning_effort
        if (
            not server.url
            and "max_model_len" in server.model_fields_set
            and server.max_model_len < 2 * REASONING_TOKENS[effort]
        ):
            log.warning("%s.server.max_model_len leaves little room to reason at %s effort.", self.name, effort)

    def token_budget(self, segment: Segment) -> int:
        return super().token_budget(segment) + REASONING_TOKENS[self.stage.reasoning_effort]

    def answer(self, reply: str) -> str:
        return channels.final(reply)
