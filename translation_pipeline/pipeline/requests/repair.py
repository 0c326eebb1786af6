"""Asks for one segment, checks the reply and climbs a short ladder of repairs."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from translation_pipeline import quality, text
from translation_pipeline.errors import RefusedError, TooLongError
from translation_pipeline.memory import PIECEWISE
from translation_pipeline.pipeline.requests.worker import Ask, Attempt, Worker
from translation_pipeline.prompts import Question, Reply
from translation_pipeline.quality import Finding, Severity

if TYPE_CHECKING:
    from translation_pipeline.pipeline.stages.translation import TranslationStage

_MORE_ROOM = 4
_SPLIT_DEPTH = 3
_MOST_RUNS_BETWEEN_SPANS = 40
_SENTENCE_END = re.compile(r"[.!?:。！？।؟][\"'”’)」』）\]]*$")


class Repair(Worker):
    def __init__(self, stage: "TranslationStage", ask: Ask) -> None:
        self._stage = stage
        self._send = ask
        self._source_lang, self._target_lang = stage.family.source_lang, stage.family.target_lang

    async def answer(self, question: Question, urgent: bool = False) -> Attempt:
        """The best attempt. A refinement gets no ladder, as its draft stands ready."""
        best = await self._ask(question, urgent)
        if question.draft is not None or best.has("server"):
            return best
        bare = Question(question.segment, style=question.style)
        for rung in (self._again, self._in_halves, self._between_spans):
            if best.findings:
                best = best.or_better(await rung(bare, best))
        return best

    async def _again(self, question: Question, _: Attempt) -> Attempt:
        return await self._ask(replace(question, segment=replace(question.segment, context=""), again=True))

    async def _in_halves(self, question: Question, whole: Attempt, depth: int = 1) -> Attempt | None:
        halves = text.split(question.segment, self._source_lang)
        mid_sentence = bool(halves) and not _SENTENCE_END.search(halves[0].text)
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
        findings = [Finding(PIECEWISE, "a sentence was translated in halves", Severity.FLAG)] if mid_sentence else []
        return self._joined(question, text.join([part.text for part in parts], self._target_lang), parts, findings)

    async def _between_spans(self, question: Question, whole: Attempt) -> Attempt | None:
        if not (whole.unusable and question.segment.placeholders):
            return None
        document = text.between_spans(question.segment, self._target_lang)
        if len(document.segments) > _MOST_RUNS_BETWEEN_SPANS:
            return None
        parts = []
        for run in document.segments:
            parts.append(await self._ask(replace(question, segment=run)))
            if parts[-1].unusable:
                return None
        finding = Finding(PIECEWISE, "the prose between protected spans was translated piece by piece", Severity.FLAG)
        joined = document.assemble([part.text for part in parts]).text
        return self._joined(question, joined, parts, [finding] if len(parts) > 1 else [])

    async def _ask(self, question: Question, urgent: bool = True) -> Attempt:
        """One question, with the repairs that change no words: more room, less context, a wrapper taken off."""
        family = self._stage.family
        try:
            # A repair goes ahead of the queue, so that its shard is not left open behind later ones.
            reply = await self._send(family.request(question), urgent)
            attempt = self._judged(question, reply)
            rambles = attempt.has("loop") or (attempt.has("length") and len(attempt.text) > len(question.segment.text))
            if reply.finish_reason == "length" and not rambles:
                roomier = family.request(replace(question, room=_MORE_ROOM))
                attempt = self._judged(question, await self._send(roomier, True))
        except TooLongError as error:
            return await self._shortened(question) or Attempt.refused(error)
        except RefusedError as error:
            return Attempt.refused(error)
        return attempt

    def _judged(self, question: Question, reply: Reply) -> Attempt:
        candidate = self._stage.candidate(question, self._stage.family.translation(reply), reply.finished)
        return self.reviewed(question, candidate)

    def reviewed(self, question: Question, candidate: quality.Candidate) -> Attempt:
        attempt = Attempt(candidate.text, self._stage.review(question, candidate))
        if attempt.findings and (bare := quality.unwrap(candidate)):
            return attempt.or_better(Attempt(bare, self._stage.review(question, replace(candidate, text=bare))))
        return attempt

    async def _shortened(self, question: Question) -> Attempt | None:
        segment = question.segment
        if segment.context or question.row:
            return await self._ask(replace(question, segment=replace(segment, context=""), row=None))
        parts = []
        for half in text.split(segment, self._source_lang) if question.draft is None else ():
            parts.append(await self._ask(replace(question, segment=half)))
            if parts[-1].unusable:
                return parts[-1]
        joined = text.join([part.text for part in parts], self._target_lang)
        return self._joined(question, joined, parts, []) if parts else None

    def _joined(self, question: Question, joined: str, parts: list[Attempt], findings: list[Finding]) -> Attempt:
        found = [*(finding for part in parts for finding in part.findings), *findings]
        found += quality.review(self._stage.candidate(question, joined))
        return Attempt(joined, tuple({finding.check: finding for finding in found}.values()))
