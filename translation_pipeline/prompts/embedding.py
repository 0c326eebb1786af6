"""A model that turns texts into vectors, such as LaBSE. It cannot translate, so `prompt` cannot choose it."""

from collections.abc import Sequence

from translation_pipeline.prompts.exchange import Request
from translation_pipeline.prompts.family import Family, Question


class Embedding(Family):
    chats = False
    embeds = True
    vllm_flags = ("--runner", "pooling")

    def prompt(self, question: Question) -> str:
        return question.segment.text

    def request(self, question: Question) -> Request:
        return self.request_vectors([self.prompt(question), *filter(None, [question.draft])])

    @staticmethod
    def request_vectors(texts: Sequence[str]) -> Request:
        # Without this field vLLM refuses a text that is longer than the model reads.
        return Request("", 0, {"truncate_prompt_tokens": -1}, to_embed=tuple(texts))
