"""Model families: how a segment becomes a request, and a reply a translation."""

from translation_pipeline.prompts.chat import Chat
from translation_pipeline.prompts.embedding import Embedding
from translation_pipeline.prompts.exchange import Reply, Request
from translation_pipeline.prompts.family import Family, Question, RowContext
from translation_pipeline.prompts.few_shot import FewShot
from translation_pipeline.prompts.llm_jp_thinking import LlmJpThinking
from translation_pipeline.prompts.t5 import T5
from translation_pipeline.prompts.translategemma import TranslateGemma

FAMILIES: dict[str, type[Family]] = {
    "chat": Chat,
    "few-shot": FewShot,
    "llm-jp-thinking": LlmJpThinking,
    "t5": T5,
    "translategemma": TranslateGemma,
}

__all__ = ["FAMILIES", "Embedding", "Family", "Question", "Reply", "Request", "RowContext"]
