"""A second model improves the drafts: all of them, or only those that are doubted."""

from collections.abc import Sequence

from translation_pipeline import quality
from translation_pipeline.memory import Candidate, OutcomeStatus
from translation_pipeline.pipeline.stages.translation import TranslationStage
from translation_pipeline.prompts import Question
from translation_pipeline.quality import verdict
from translation_pipeline.settings import Settings, StageSettings
from translation_pipeline.text import Segment


class Refine(TranslationStage):
    """The second model's improvements of the drafts. Disabled where the settings have no `refine`."""

    name, asset, title = "refine", "refined", "refinement"
    key = name
    counted = ("changed", "unchanged", "reverted")
    refines = True
    cost = 3

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.refine

    def question(self, segment: Segment, earlier: Candidate | None) -> Question | None:
        if earlier is None:  # it translates afresh what is wrong in the existing translation, unless the draft has
            return None if self.settings.draft and self.own.only == "all" else Question(segment)
        if not (earlier.is_doubted if self.own.only == "doubted" else earlier.expected_text):
            return None
        if not (self.family.refining and earlier.expected_text):
            return Question(segment, earlier.expected_text if self.family.refining else None)
        findings = tuple(str(one) for one in earlier.findings if one.severity and one.check != verdict.CHECK)
        return Question(segment, earlier.expected_text, findings=findings, errors=tuple(map(str, earlier.errors or ())))

    def draft_to_keep(self, question: Question) -> str | None:
        """Not one that is itself doubted."""
        return None if self.own.only == "doubted" or not self.settings.draft else question.draft or ""

    def status(self, question: Question, findings: Sequence[quality.Finding]) -> OutcomeStatus:
        if not self.settings.draft:
            return super().status(question, findings)
        if self.own.only == "doubted" and not any(finding.unusable for finding in findings):
            return "flagged" if findings else "ok"  # it may still be better than the draft
        return "reverted" if findings else "ok"

    def counted_as(self, question: Question, outcome: Candidate) -> str:
        return "reverted" if outcome.text is None else "unchanged" if outcome.text == question.draft else "changed"
