"""Asks for one segment, checks the reply and climbs a short ladder of repairs."""

from collections import OrderedDict
from dataclasses import replace
from typing import ClassVar, Protocol

from translation_pipeline import quality, text
from translation_pipeline.errors import RefusedError, TooLongError
from translation_pipeline.memory import PIECEWISE, Candidate
from translation_pipeline.pipeline.requests import checking
from translation_pipeline.pipeline.requests.second_core import SecondCore
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.prompts import Family, Question
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.settings import Settings
from translation_pipeline.text.segment.chunks import has_words

_MORE_ROOM = 4
_SPLIT_DEPTH = 3
_MOST_RUNS_BETWEEN_SPANS = 40
_WORDS_REMEMBERED = 10_000


class Translator(Protocol):
    """What repair needs of its stage."""

    name: ClassVar[str]
    settings: Settings
    family: Family
    deployment: Deployment

    @property
    def placeholder(self) -> str: ...

    def hypothesis(self, question: Question, text: str, finished: bool = True) -> quality.Hypothesis: ...

    def draft_to_keep(self, question: Question) -> str | None: ...

    def remember(self, hypothesis: quality.Hypothesis, draft: str | None, findings: tuple[Finding, ...]) -> None: ...


class Repair(Worker):
    def __init__(self, stage: Translator, ask: Ask) -> None:
        self._stage = stage
        self._send, self._core = ask, SecondCore()
        self._source_lang, self._target_lang = stage.family.source_lang, stage.family.target_lang
        self._words: OrderedDict[tuple[str, str], str] = OrderedDict()  # that replies had within their formulas

    async def answer(self, question: Question, urgent: bool = False) -> Candidate:
        """The best attempt. A refinement gets no ladder, as its draft stands ready."""
        words = self._words.get((question.segment.within, question.segment.text))
        if words and not (known := await self.reviewed(question, self._stage.hypothesis(question, words))).findings:
            return known
        best = await self._ask(question, urgent)
        if not (best.findings or best.notes) or question.draft is not None or best.has("server"):
            return best
        bare = Question(replace(question.segment, shown=()), style=question.style)
        masked = await self._with_masks(bare, best)
        best = masked if masked and not masked.findings else best.or_better(masked)
        for rung in (self._again, self._in_halves, self._between_spans):
            if best.findings:
                best = best.or_better(await rung(bare, best))
        return best

    async def _with_masks(self, question: Question, first: Candidate) -> Candidate | None:
        """What the reply has changed, though it is no word of the language, is masked."""
        maskable = {"tokens", "formula"}.difference(self._stage.settings.ignore_checks)
        if not (found := [one for one in first.findings + first.notes if one.check in maskable]):
            return None
        lost = (words for one in found for words in one.in_source)
        masked = text.MaskedSubstrings(question.segment, lost, self._stage.placeholder)
        if masked.segment.text == question.segment.text:
            return None
        reply = masked.segment.text  # a line of handles alone needs no model
        if has_words(reply):
            reply = (await self._ask(replace(question, segment=masked.segment))).reply
        restored = masked.restore(reply)
        return None if restored is None else await self.reviewed(question, self._stage.hypothesis(question, restored))

    async def _again(self, question: Question, _: Candidate) -> Candidate:
        return await self._ask(replace(question, segment=replace(question.segment, context=""), again=True))

    async def _in_halves(self, question: Question, whole: Candidate, depth: int = 1) -> Candidate | None:
        halves = text.split(question.segment, self._source_lang)
        mid_sentence = bool(halves) and not text.ends_sentence(halves[0].text, colon=True)
        # Two halves of a sentence can each pass every check and still make nonsense together.
        if not halves or (mid_sentence and not (whole.unusable and whole.has("cut_off"))):
            return None
        parts = []
        for half in (replace(question, segment=one) for one in halves):
            part = await self._ask(half)
            if part.unusable and depth < _SPLIT_DEPTH and not part.has("server"):
                part = part.or_better(await self._in_halves(half, part, depth + 1))
            if part.has("spans"):
                part = part.or_better(await self._between_spans(half, part))
            if part.unusable:
                return None
            parts.append(part)
        findings = [Finding(PIECEWISE, "a sentence was translated in halves", Severity.DOUBT)] if mid_sentence else []
        return await self._joined(
            question, text.join([part.reply for part in parts], self._target_lang), parts, findings
        )

    async def _between_spans(self, question: Question, whole: Candidate) -> Candidate | None:
        if not (whole.unusable and question.segment.placeholders):
            return None
        document = text.BetweenSpans(question.segment, self._target_lang)
        if len(document.segments) > _MOST_RUNS_BETWEEN_SPANS:
            return None
        parts = []
        for run in document.segments:
            parts.append(await self._ask(replace(question, segment=run)))
            if parts[-1].unusable:
                return None
        finding = Finding(PIECEWISE, "the prose between protected spans was translated piece by piece", Severity.DOUBT)
        joined = document.assemble([part.reply for part in parts]).text
        return await self._joined(question, joined, parts, [finding] if len(parts) > 1 else [])

    async def _ask(self, question: Question, urgent: bool = True) -> Candidate:
        """One question, with the repairs that change no words: more room, less context, a wrapper taken off."""
        try:
            # A repair goes ahead of the queue, so that its shard is not left open behind later ones.
            hypothesis, needs_room = await self._hypothesis(question, urgent)
            attempt = await self.reviewed(question, hypothesis)
            if needs_room and not _rambles(attempt, question):
                longer, _ = await self._hypothesis(replace(question, room=_MORE_ROOM), True)
                attempt = await self.reviewed(question, longer)
        except TooLongError as error:
            return await self._shortened(question) or Candidate.refused(error)
        except RefusedError as error:
            return Candidate.refused(error)
        return attempt

    async def _hypothesis(self, question: Question, urgent: bool) -> tuple[quality.Hypothesis, bool]:
        """The reply, and whether it ran out of room.

        If the reply has lost or changed any math or code that it was shown, it is asked again with masks.
        """
        family, segment = self._stage.family, question.segment
        reply = await self._send(family.request(shown := as_shown(question)), urgent)
        translation = family.translation(reply, shown.segment.text)
        if segment.shown and (found := text.concealed(segment, translation)):
            translation = found[0]
            self._words.update(found[1])
            while len(self._words) > _WORDS_REMEMBERED:
                self._words.popitem(last=False)
        elif segment.shown and reply.finished:
            return await self._hypothesis(replace(question, segment=replace(segment, shown=())), True)
        return self._stage.hypothesis(question, translation, reply.finished), reply.finish_reason == "length"

    async def reviewed(self, question: Question, hypothesis: quality.Hypothesis) -> Candidate:
        attempt = await self._core.call(checking.checked, hypothesis, draft := self._stage.draft_to_keep(question))
        if attempt.findings and not attempt.notes and attempt.text == hypothesis.text:
            self._stage.remember(hypothesis, draft, attempt.findings)
        return attempt

    def close(self) -> None:
        self._core.close()

    async def _shortened(self, question: Question) -> Candidate | None:
        segment = question.segment
        if segment.context or question.row or question.translated:
            return await self._ask(replace(question, segment=replace(segment, context=""), row=None, translated=()))
        parts = []
        for half in text.split(segment, self._source_lang) if question.draft is None else ():
            parts.append(await self._ask(replace(question, segment=half)))
            if parts[-1].unusable:
                return parts[-1]
        joined = text.join([part.reply for part in parts], self._target_lang)
        return await self._joined(question, joined, parts, []) if parts else None

    async def _joined(
        self, question: Question, joined: str, parts: list[Candidate], findings: list[Finding]
    ) -> Candidate:
        found = [*(finding for part in parts for finding in part.findings), *findings]
        found += await self._core.call(quality.review, self._stage.hypothesis(question, joined))
        return checking.attempt(joined, {one.check: one for one in found}.values(), self._stage.settings.ignore_checks)


def _rambles(attempt: Candidate, question: Question) -> bool:
    return attempt.has("loop") or (attempt.has("length") and len(attempt.reply) > len(question.segment.text))


def as_shown(question: Question) -> Question:
    """With its short math and code in the place of their placeholders."""
    if not (segment := question.segment).shown:
        return question
    return replace(
        question, segment=text.revealed(segment), draft=question.draft and text.revealed(segment, question.draft).text
    )
