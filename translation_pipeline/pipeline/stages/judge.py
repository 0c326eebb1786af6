"""A last model reads each translated row beside its source, and rates it."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.errors import RefusedError, TooLongError, VerdictError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.requests.worker import Ask, Attempt, Worker
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.row import PLANNED, Lookup, Row, Text
from translation_pipeline.pipeline.stages.stage import Stage
from translation_pipeline.prompts import FAMILIES, Family, Question
from translation_pipeline.prompts.judge import JudgePrompt, part_of, question_about
from translation_pipeline.prompts.row_parts import AlignedText, RowPart, split_row
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.quality.verdict import Verdict, worst
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.settings.judge import JudgeSettings
from translation_pipeline.units import shortened

_COLUMN = SCORE_COLUMNS["judge"]
_REQUESTS = 3  # for one part in one run
_UNTRANSLATED_CHARS = 500


class Judge(Stage):
    """A model's verdict on each translated row, or on a random sample of them."""

    name, asset, title = "judge", "judged", "judging"
    counted = ("ok", "failed")  # whether there is a verdict, not what it says
    own: JudgeSettings
    family: JudgePrompt

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.judge

    def make_family(self) -> Family:
        family = choose(FAMILIES, self.own.prompt, "judge.prompt")
        return JudgePrompt(family(self.name, self.own, self.settings.source_lang, self.settings.target_lang), self.own)

    def shapes_output(self) -> list[Any]:
        return [*super().shapes_output(), self.own.model_dump(include={"min_score", "share", "seed", "part_chars"})]

    def worker(self, ask: Ask) -> Worker:
        return JudgeWorker(self.family, ask)

    def look_up(self, row: Row, memory: Memory) -> list[Lookup]:
        texts = row.all_texts()
        if row.is_carried or row.errors or all(text.is_corrected for text in texts) or not self._is_sampled(texts):
            return []
        lookups = self._look_up(row, texts, memory)
        # The verdict from before a correction stands. Where there is none, the judge sees only the other texts.
        if any(text.is_corrected for text in texts) and not (
            lookups and all(one.outcome and one.outcome.text for one in lookups)
        ):
            lookups = self._look_up(row, [text for text in texts if not text.is_corrected], memory)
        outcomes = [lookup.outcome for lookup in lookups if lookup.outcome]
        if not lookups or len(outcomes) < len(lookups):
            return lookups
        verdicts = [Verdict.model_validate_json(outcome.text) for outcome in outcomes if outcome.text]
        if verdicts and worst(verdicts).score < self.own.min_score:
            row.findings.append(("", Finding(_COLUMN.check, str(worst(verdicts)))))
        if failures := [finding for outcome in outcomes if not outcome.text for finding in outcome.findings]:
            row.findings.append(("", Finding(_COLUMN.check, f"not judged: {failures[0].detail}")))
        else:
            row.values[_COLUMN.name] = worst(verdicts).score
        return lookups

    def _look_up(self, row: Row, texts: list[Text], memory: Memory) -> list[Lookup]:
        parts = split_row(list(_aligned(row, texts)), self.own.part_chars)
        return [self.find(question_about(part), memory) for part in parts]

    def _is_sampled(self, texts: list[Text]) -> bool:
        """By the source alone, so that another model or another order of rows gets the same sample."""
        if self.own.share == 1:
            return True
        digest = hashlib.sha256(json.dumps([self.own.seed, *(text.source for text in texts)]).encode()).digest()
        return int.from_bytes(digest[:8]) < self.own.share * 2**64


class JudgeWorker(Worker):
    """An attempt's text is a `Verdict` as JSON."""

    def __init__(self, prompt: JudgePrompt, ask: Ask) -> None:
        self._prompt = prompt
        self._ask = ask

    async def answer(self, question: Question, urgent: bool = False) -> Attempt:
        try:
            return Attempt((await self._verdict(part_of(question), urgent)).model_dump_json())
        except RefusedError as error:
            return Attempt.refused(error)
        except VerdictError as error:
            return Attempt("", (Finding(_COLUMN.check, str(error), Severity.FAIL),))

    async def _verdict(self, part: RowPart, urgent: bool, retry: int = 0) -> Verdict:
        try:
            return self._prompt.verdict(part, await self._ask(self._prompt.request_about(part, retry), urgent))
        except TooLongError:
            if not (halves := part.halves()):
                raise
            return worst([await self._verdict(half, True) for half in halves])
        except VerdictError:
            if retry + 1 == _REQUESTS:
                raise
            return await self._verdict(part, True, retry + 1)


def _aligned(row: Row, texts: list[Text]) -> Iterator[AlignedText]:
    """As the models made them. Nothing if one failed, or if no model has translated anything."""
    if not any(text.document.segments for text in texts):
        return
    if any(outcome is PLANNED for text in texts for outcome in text.selected()):  # the source stands in
        translations = {text: (text.source, [one.text for one in text.document.segments]) for text in texts}
    elif not (translations := TranslatedRow(row).translations).keys() >= set(texts):
        return
    for text in texts:
        final, pieces = translations[text]
        segments = tuple(zip((segment.text for segment in text.document.segments), pieces, strict=True))
        # A text without prose cannot be divided, and only tells what the others are about.
        source, final = (side if segments else shortened(side, _UNTRANSLATED_CHARS) for side in (text.source, final))
        yield AlignedText(text.origin.path, text.origin.role, source, final, segments)
