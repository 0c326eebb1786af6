"""A second model improves each draft. With any finding, the draft stands."""

from collections.abc import Sequence

from translation_pipeline import quality
from translation_pipeline.memory import Outcome, OutcomeStatus
from translation_pipeline.pipeline.stages.stage import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.settings import Settings, StageSettings
from translation_pipeline.text import Segment


class Refine(Stage):
    """The second model's improvements of the drafts. Disabled where the settings have no `refine`."""

    name, asset, title = "refine", "refined", "refinement"
    counted = ("changed", "unchanged", "reverted")
    refines = True

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.refine

    def question(self, segment: Segment, earlier: Outcome | None) -> Question | None:
        return Question(segment, earlier.text) if earlier and earlier.text else None

    def review(self, question: Question, candidate: quality.Candidate) -> tuple[quality.Finding, ...]:
        return quality.review_refinement(candidate, question.draft or "")

    def status(self, findings: Sequence[quality.Finding]) -> OutcomeStatus:
        return "reverted" if findings else "ok"

    def counted_as(self, question: Question, outcome: Outcome) -> str:
        return "reverted" if outcome.text is None else "unchanged" if outcome.text == question.draft else "changed"
