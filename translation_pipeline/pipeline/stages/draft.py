"""The first translation of every segment."""

from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.stages.translation import TranslationStage
from translation_pipeline.prompts import Question
from translation_pipeline.settings import Settings, StageSettings
from translation_pipeline.text import Segment


class Draft(TranslationStage):
    """The first model's translations, in the translation memory. Its server runs only while there is work."""

    name = key = asset = title = "draft"

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.draft

    def question(self, segment: Segment, earlier: Candidate | None) -> Question:
        return Question(segment)
