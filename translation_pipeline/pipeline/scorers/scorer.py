"""What every scorer has."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import BaseModel

from translation_pipeline.errors import RefusedError
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.prompts import Family, Question


class Score(BaseModel):
    value: float  # from 0 to 1; below 0.5 the scorer doubts the translation
    weakness: str  # what lowers it most, in words for a note
    whole: float | None = None  # the same for the texts as wholes, which does not fall with their number of sentences

    @property
    def of_whole(self) -> float:
        return self.value if self.whole is None else self.whole


class Scorer(Worker):
    """A question's draft is the translation to score. An attempt's text is a `Score` as JSON."""

    family: ClassVar[type[Family]]  # how its model is served and asked

    def __init__(self, ask: Ask, source_lang: str, target_lang: str) -> None:
        self.ask = ask
        self.source_lang, self.target_lang = source_lang, target_lang

    @abstractmethod
    async def score(self, source: str, translation: str, urgent: bool) -> Score:
        """Of prose without placeholders."""

    async def answer(self, question: Question, urgent: bool = False) -> Candidate:
        source, translation = question.segment.text, question.draft or ""
        for placeholder in question.segment.placeholders:
            source, translation = source.replace(placeholder, " "), translation.replace(placeholder, " ")
        try:
            score = await self.score(" ".join(source.split()), " ".join(translation.split()), urgent)
        except RefusedError as error:
            return Candidate.refused(error)
        return Candidate(score.model_dump_json())
