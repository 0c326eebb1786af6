"""What the stages that translate have in common: they ask about each segment, and their replies are checked."""

import re
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from translation_pipeline import quality
from translation_pipeline.corpus.fields.paths import role_name
from translation_pipeline.memory import Memory, Outcome
from translation_pipeline.pipeline.requests.packs import Packer
from translation_pipeline.pipeline.requests.repair import Repair
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.pipeline.rows.context import preceding_texts, row_context
from translation_pipeline.pipeline.rows.row import Lookup, Row, Text
from translation_pipeline.pipeline.stages.stage import Stage
from translation_pipeline.prompts import FAMILIES, Family, Question, RowContext
from translation_pipeline.settings import choose
from translation_pipeline.text import Segment

_NEARBY = 2  # segments whose translation a reply must not repeat
_DRAFT_CHARS = 200


class TranslationStage(Stage):
    translates = always_listed = True
    refines: ClassVar[bool] = False  # its questions may hold an earlier translation

    @abstractmethod
    def question(self, segment: Segment, earlier: Outcome | None) -> Question | None:
        """What it asks about a segment, if anything. `earlier` is the best that the stages before it have made."""

    def make_family(self) -> Family:
        family = choose(FAMILIES, self.own.prompt, f"{self.name}.prompt")
        # For doubted segments any family serves: one that cannot refine translates afresh.
        refining = self.refines and (family.refines or self.own.only == "all")
        return family(self.name, self.own, self.settings.source_lang, self.settings.target_lang, refining)

    @cached_property
    def columns(self) -> list[str]:
        return self.own.columns or self.settings.columns

    @cached_property
    def context_chars(self) -> int:
        usual = self.family.row_context_chars if self.own.row_context else self.family.context_chars
        return usual if self.own.context_chars is None else self.own.context_chars

    @cached_property
    def segment_chars(self) -> int:
        return self.own.segment_chars or self.family.segment_chars

    @cached_property
    def styles(self) -> dict[str, str]:
        by_role = self.own.style if isinstance(self.own.style, dict) else {}
        return {role_name(role) or "": style for role, style in by_role.items()}

    def shapes_answers(self) -> dict[str, Any]:
        return super().shapes_answers() | self.own.model_dump(include={"pack", "only"}, exclude_defaults=True)

    def shapes_output(self) -> list[Any]:
        newer = [*["row_context"] * self.own.row_context, *sorted(self.styles.items())]
        return [*super().shapes_output(), self.context_chars, self.columns, *newer]

    def worker(self, ask: Ask) -> Worker:
        return Packer(self, ask) if self.own.pack else Repair(self, ask)

    def look_up(self, row: Row, memory: Memory) -> list[Lookup]:
        texts = [text for text in row.all_texts() if not text.carried and text.origin.is_under(self.columns)]
        preceding = preceding_texts(row) if self.own.row_context else {}
        styles = self._styles_of(row) if self.styles else {}
        wanted = {text: self._look_up(text, preceding.get(text), styles.get(text), memory) for text in texts}
        for text, lookups in wanted.items():
            for index, lookup in lookups.items():
                text.candidates[index].append(lookup)
        for text, lookups in wanted.items():
            self._flag_repeats(text, lookups, preceding[text][1] if preceding else [])
        return [lookup for text, lookups in wanted.items() if not text.is_corrected for lookup in lookups.values()]

    def _styles_of(self, row: Row) -> dict[Text, str | None]:
        """A `prompt` column that repeats a turn takes the turn's role, so that both get one translation."""
        roles, styles = {text.source: text.origin.role for text in row.all_texts() if text.origin.role}, {}
        for text in row.all_texts():
            names = text.origin.role or roles.get(text.source), role_name(text.column), "default"
            styles[text] = next((self.styles[name] for name in names if name in self.styles), None)
        return styles

    def _look_up(
        self, text: Text, preceding: tuple[Text, list[Text]] | None, style: str | None, memory: Memory
    ) -> dict[int, Lookup]:
        """By the segment's index."""
        found, earlier = {}, text.selected()
        context = row_context(*preceding) if preceding else None
        for index, segment in enumerate(text.document.segments):
            if question := self.question(self._with_own_context(segment), earlier[index]):
                question = replace(question, style=style) if style else question
                if context and question.draft is not None:
                    question = replace(question, row=_with_drafts(context, index, earlier, preceding))
                elif context and context != RowContext():
                    question = replace(question, row=context)
                found[index] = lookup = self.find(question, memory)
                lookup.place = text.document, index
        return found

    def _flag_repeats(self, text: Text, lookups: dict[int, Lookup], preceding: list[Text]) -> None:
        """A model that is shown other text may return the translation of that, which no check of one reply sees."""
        if not (preceding or (len(text.candidates) > 1 and (self.context_chars or self.own.pack))):
            return
        before = [pair for other in preceding[-1:] for pair in _translated(other)[-_NEARBY:]]
        own = _translated(text)
        for index, lookup in lookups.items():
            if (outcome := lookup.outcome) and outcome.text:
                after = own[index + 1 : index + 2] if lookup.question.draft else []
                nearby = [pair for pair in (*before, *own[max(index - _NEARBY, 0) : index], *after) if pair[1]]
                if repeat := quality.repeated_neighbour(self.candidate(lookup.question, outcome.text), nearby):
                    lookup.outcome = replace(outcome, findings=(*outcome.findings, repeat))

    def _with_own_context(self, segment: Segment) -> Segment:
        """No more of it than this stage takes."""
        if len(segment.context) <= self.context_chars:
            return segment
        return replace(segment, context=segment.context[-self.context_chars :] if self.context_chars else "")

    def candidate(self, question: Question, text: str, finished: bool = True) -> quality.Candidate:
        source, target = self.settings.source_lang, self.settings.target_lang
        placeholder = FAMILIES[self.settings.draft.prompt].placeholder  # the draft's segments serve every stage
        return quality.Candidate(
            question.segment, text, source, target, finished, placeholder, self.family.style(question)
        )

    def review(self, question: Question, candidate: quality.Candidate) -> tuple[quality.Finding, ...]:
        return quality.review(candidate)

    def review_stored(self, question: Question, text: str) -> tuple[quality.Finding, ...]:
        return self.review(question, self.candidate(question, text))


def _translated(text: Text) -> list[tuple[str, str]]:
    """Each segment with its best translation so far, which may be empty."""
    pairs = zip(text.document.segments, text.selected(), strict=True)
    return [(segment.text, (outcome and outcome.text) or "") for segment, outcome in pairs]


def _with_drafts(
    context: RowContext, index: int, drafts: list[Outcome | None], preceding: tuple[Text, list[Text]] | None
) -> RowContext:
    """What follows a text differs between the sides of a pair, so only what precedes it is shown."""
    before = (
        [drafts[index - 1]]
        if index
        else [one for text in preceding[1][-1:] for one in text.selected()]
        if preceding
        else []
    )
    return replace(context, draft_before=_shown(before[-1:]), draft_after=_shown(drafts[index + 1 : index + 2]))


def _shown(drafts: list[Outcome | None]) -> str:
    return "".join(re.sub(r"\[\d+\]", "…", draft.text)[:_DRAFT_CHARS] for draft in drafts if draft and draft.text)
