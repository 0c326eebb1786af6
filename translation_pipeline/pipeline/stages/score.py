"""A model that compares each translation with its source, and doubts those that have lost its meaning."""

from dataclasses import replace
from typing import Any, ClassVar

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.memory import Memory, Outcome
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.pipeline.rows.row import Lookup, Row
from translation_pipeline.pipeline.scorers import SCORERS, Score
from translation_pipeline.pipeline.stages.stage import Stage
from translation_pipeline.prompts import Family, Question
from translation_pipeline.quality import Finding
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.text import Segment

_COLUMN = SCORE_COLUMNS["score"]


class DraftScores(Stage):
    """A score for the meaning of each draft, in the translation memory."""

    name, asset, title = "score", "draft_scores", "scoring"
    counted = ("ok", "failed")  # whether there is a score, not how high it is
    cost = 0.25
    scored: ClassVar[slice] = slice(1)  # of a segment's candidates

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        assert settings.score
        self._min_score = settings.score.min_score
        self._scorer = choose(SCORERS, settings.score.scorer, "score.scorer")
        super().__init__(own, settings, fingerprints)

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.score.stage if settings.score else None

    def make_family(self) -> Family:
        return self._scorer.family(self.name, self.own, self.settings.source_lang, self.settings.target_lang)

    def shapes_answers(self) -> dict[str, Any]:
        return super().shapes_answers() | {"scorer": [self._scorer.__name__, self._scorer.version]}

    def shapes_output(self) -> list[Any]:
        return [*super().shapes_output(), self._min_score]

    def worker(self, ask: Ask) -> Worker:
        return self._scorer(ask, self.settings.source_lang, self.settings.target_lang)

    def look_up(self, row: Row, memory: Memory) -> list[Lookup]:
        row.values.setdefault(_COLUMN.name, 1.0)  # until a segment lowers it
        wanted = []
        for text in row.all_texts():
            for candidate in (one for own in text.candidates for one in own[self.scored]):
                if candidate.outcome and candidate.outcome.text is not None:
                    segment = Segment(candidate.question.segment.text, candidate.question.segment.placeholders)
                    lookup = self.find(Question(segment, candidate.outcome.text), memory)
                    candidate.outcome = self._scored(candidate.outcome, lookup.outcome)
                    wanted += [] if text.is_corrected else [lookup]
        return wanted

    def _scored(self, translation: Outcome, answer: Outcome | None) -> Outcome:
        if answer and answer.text:
            score = Score.model_validate_json(answer.text)
            if score.value >= self._min_score:
                return replace(translation, score=score.value)
            translation, detail = replace(translation, score=score.value), score.weakness
        else:
            detail = f"not scored: {answer.findings[0].detail}" if answer else "not scored yet"
        return replace(translation, findings=(*translation.findings, Finding(_COLUMN.check, detail)))


class RefinedScores(DraftScores):
    """The same score for each refinement. One that has lost meaning loses to its draft."""

    name, asset, title = "refine_score", "refined_scores", "scoring of refinements"
    scored = slice(1, None)

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return super().section(settings) if settings.refine else None
