"""A model reads each translated row beside its source, and names its errors.

With `refine.only: doubted` it reads the drafts first. The memory then has its verdict on all that stays unchanged.
"""

from collections.abc import Container
from functools import cached_property
from typing import Any

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.output.recipe import Values
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.requests.verdicts import JudgeWorker
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.pipeline.rows import errors
from translation_pipeline.pipeline.rows.assembly import TranslatedRow, assemble
from translation_pipeline.pipeline.rows.row import Place, Row, Text
from translation_pipeline.pipeline.rows.texts import MENDED, made_by_others
from translation_pipeline.pipeline.stages.sample import is_sampled
from translation_pipeline.pipeline.stages.stage import Answers, Stage
from translation_pipeline.prompts import FAMILIES, Family, Question
from translation_pipeline.prompts.judge import JudgePrompt, part_of, question_about
from translation_pipeline.prompts.row_parts import AlignedText, split_row
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.quality.verdict import Verdict, joined
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.settings.judge import JudgeSettings
from translation_pipeline.text.protect.hiding import without_reasoning
from translation_pipeline.units import shortened

_COLUMN = SCORE_COLUMNS["judge"]
_UNTRANSLATED_CHARS = 500


class Judge(Stage):
    """A model's verdict on each translated row, or on a random sample of them."""

    name, asset, title = "judge", "judged", "judging"
    key = name
    counted = ("ok", "failed")  # whether there is a verdict, not what it says
    own: JudgeSettings
    family: JudgePrompt

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        self.selects = _reads_drafts(settings)
        super().__init__(own, settings, fingerprints)

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.judge

    def make_family(self) -> Family:
        family = choose(FAMILIES, self.own.prompt, "judge.prompt")
        return JudgePrompt(family(self.name, self.own, self.settings.source_lang, self.settings.target_lang), self.own)

    def shapes_answers(self) -> dict[str, Any]:
        return super().shapes_answers() | {"fields": self.family.fields_in_keys}

    @cached_property
    def shaping(self) -> Values:
        return self.own.model_dump(include={"min_score", "share", "seed", "part_chars", "only"}, exclude_defaults=True)

    def worker(self, ask: Ask) -> Worker:
        return JudgeWorker(self.family, ask)

    def questions(self, row: Row) -> dict[Place, Question]:
        """About the texts that no person has corrected."""
        return self._about(row, [text for text in row.texts if not text.correction])

    def look_up(self, row: Row, memory: Memory) -> Answers:
        """A good verdict from before a correction stands, so that a correction starts no server."""
        if any(text.correction for text in row.texts) and not all(text.correction for text in row.texts):
            before = {at: self.find(one, row, memory) for at, one in self._about(row, list(row.texts)).items()}
            verdicts = [verdict for _, verdict in _judged(before)]
            if before and len(verdicts) == len(before) and self._outlasts_correction(joined(verdicts)):
                return before
        return {at: self.find(one, row, memory) for at, one in self.questions(row).items()}

    def _outlasts_correction(self, verdict: Verdict) -> bool:
        return self._passes(verdict.score)

    def apply(self, row: Row, answers: Answers) -> Row:
        outcomes = [one.outcome for one in answers.values() if one.outcome]
        if not answers or len(outcomes) < len(answers):
            return row
        judged, failures = _judged(answers), [one.findings[0].detail for one in outcomes if not one.text]
        verdict = joined([one for _, one in judged])
        if errors.is_judged(row):
            row, verdict = self._after_refinement(row, judged, verdict)
        details = [str(error) for error in sorted(verdict.errors, key=lambda error: error.severity)]
        details += [verdict.rated[1]] if verdict.rated and not self._passes(verdict.rated[0]) else []
        details = [*(f"not judged: {failure}" for failure in failures[:1]), *details]
        return self._with_verdict(row, None if failures else verdict.score, details)

    def _after_refinement(self, row: Row, judged: errors.Judged, verdict: Verdict) -> tuple[Row, Verdict]:
        first = {one for text in row.texts for own in text.slots for each in own for one in each.errors or ()}
        row, left = errors.without_worse(row, judged)
        verdict, before = (verdict.model_copy(update={"errors": tuple(own)}) for own in (left, first))
        # The rows outside a sample are like its drafts, so the estimate for them must know of this.
        if self.own.share < 1 and self._passes(verdict.score) and not self._passes(before.score):
            row = row._replace(findings=(*row.findings, ("", Finding(MENDED, _COLUMN.check, Severity.NOTE))))
        return row, verdict

    def is_written(self, row: Row) -> bool:
        """A verdict stands while the texts do. A bad one, or none, only while the same texts are to be judged."""
        if self.name not in row.standing or not (row.standing[self.name] or self._passes(row.written[_COLUMN.name])):
            return False
        return all(made_by_others(text).final == text.written.final for text in row.texts if text.written)

    def apply_written(self, row: Row) -> Row:
        score, beginning = row.written[_COLUMN.name], f"{_COLUMN.check}: "
        own = (note.removeprefix(beginning) for note in row.written[NOTES_COLUMN] if note.startswith(beginning))
        details = [detail.partition(" (cleared by ")[0] for detail in own]
        if score is None and not details:  # it was not among the rows to judge
            return errors.without_findings(row)
        return self._with_verdict(
            row, score, details if details or self._passes(score) else [f"the score is {score:g}"]
        )

    def _passes(self, score: float | None) -> bool:
        return score is not None and score >= self.own.min_score

    def _with_verdict(self, row: Row, score: float | None, details: list[str]) -> Row:
        findings, passes = [Finding(_COLUMN.check, detail) for detail in details], self._passes(score)
        return errors.without_findings(row)._replace(
            findings=(*row.findings, *(("", one.cleared("the row's score") if passes else one) for one in findings)),
            values={**row.values, _COLUMN.name: score},
            cleared_by="the judge" if self.own.only == "doubted" and passes else "",
        )

    def columns(self, row: Row, translated: TranslatedRow) -> dict[str, float | None]:
        return {_COLUMN.name: row.values.get(_COLUMN.name)}

    def _about(self, row: Row, texts: list[Text]) -> dict[Place, Question]:
        # A link is judged where the chat has it.
        texts = [one for one in texts if not (one.source.is_value and one.source.value in one.quotes)]
        if row.errors or not texts or not is_sampled(row, self.own.share, self.own.seed) or not self._is_wanted(row):
            return {}
        parts = split_row(_aligned(texts), self.own.part_chars)
        return {(0, number): question_about(part) for number, part in enumerate(parts)}

    def _is_wanted(self, row: Row) -> bool:
        if self.own.only == "all" or not row.is_complete or errors.is_judged(row):
            return True
        flags = [finding for finding in assemble(row, self.settings).findings if finding.severity]
        return bool(flags) and all(finding.kind == "doubt" for finding in flags)


class DraftJudge(Judge):
    """The judge's verdict on each draft. The segments with errors go to the refiner."""

    name, asset, title = "draft_judge", "judged_drafts", "judging of drafts"

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.judge if _reads_drafts(settings) else None

    def is_among(self, written: Container[str]) -> bool:
        return Judge.name in written

    def look_up(self, row: Row, memory: Memory) -> Answers:
        """Nothing where the output has settled which texts are used, or the memory has a verdict on the result."""
        texts = (one for one in row.texts if one.document.segments and not one.correction)
        if all(one.written and one.written.is_settled for one in texts):
            return {}
        answers = super().look_up(row, memory)
        if all(one.outcome for one in answers.values()):
            return answers
        for stage in self.later:
            if not (row := stage.answered(row, stage.answers(row, memory))).is_complete:
                return answers
        return {}

    def is_written(self, row: Row) -> bool:
        return self.name in row.standing

    def apply_written(self, row: Row) -> Row:
        return row

    def _outlasts_correction(self, verdict: Verdict) -> bool:
        return True

    def apply(self, row: Row, answers: Answers) -> Row:
        if all(one.outcome for one in answers.values()):
            return errors.with_errors(row, _judged(answers))
        return row.with_candidates({at: one._replace(is_pending=True) for at, one in errors.selected(row).items()})

    def columns(self, row: Row, translated: TranslatedRow) -> dict[str, float | None]:
        return {}


def _reads_drafts(settings: Settings) -> bool:
    return bool(settings.refine and settings.refine.only == "doubted")


def _judged(answers: Answers) -> errors.Judged:
    return [
        (part_of(one.question), Verdict.model_validate_json(one.outcome.text))
        for one in answers.values()
        if one.outcome and one.outcome.text
    ]


def _aligned(texts: list[Text]) -> list[AlignedText]:
    """As they are without corrections. Nothing if one failed, or if there is no prose."""
    found = []
    for text in texts if any(text.document.segments for text in texts) else ():
        made, source = made_by_others(text), text.source.value
        final, segments = made.final, tuple(made.pairs)
        if any(one.text is None and one.is_pending for one in made.selected):  # the source tells the size
            final, segments = source, tuple((one, one) for one, _ in segments)
        if final is None:
            return []
        if text.document.options.keeps_reasoning:
            source, final = without_reasoning(source), without_reasoning(final)
        # A text without prose cannot be divided, and only tells what the others are about.
        source, final = (side if segments else shortened(side, _UNTRANSLATED_CHARS) for side in (source, final))
        found.append(AlignedText(text.source.path, text.source.role, source, final, segments))
    return found
