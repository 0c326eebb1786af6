"""What the stages that translate have in common: they ask about each segment, and their replies are checked."""

from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from translation_pipeline import quality
from translation_pipeline.corpus.fields.paths import role_name
from translation_pipeline.memory import Candidate, Memory
from translation_pipeline.pipeline.requests.batches import packed_batches
from translation_pipeline.pipeline.requests.packs import Packer, first_question
from translation_pipeline.pipeline.requests.repair import Repair
from translation_pipeline.pipeline.requests.worker import Ask, Batch, Worker
from translation_pipeline.pipeline.rows.mending import is_questioned, weighed
from translation_pipeline.pipeline.rows.row import Place, Row, Text
from translation_pipeline.pipeline.stages.context import row_context, with_drafts
from translation_pipeline.pipeline.stages.stage import Answers, Stage
from translation_pipeline.prompts import FAMILIES, Family, Question, Request, RowContext
from translation_pipeline.quality import Finding
from translation_pipeline.settings import choose
from translation_pipeline.text import ARGUMENT, Segment

_NEARBY = 2  # segments whose translation a reply must not repeat
_FINDINGS_REMEMBERED = 2000


class TranslationStage(Stage):
    translates = always_listed = True
    refines: ClassVar[bool] = False  # its questions may hold an earlier translation

    @abstractmethod
    def question(self, segment: Segment, earlier: Candidate | None) -> Question | None:
        """What it asks about a segment, if anything. `earlier` is the best that the stages before it have made."""

    def make_family(self) -> Family:
        family = choose(FAMILIES, self.own.prompt, f"{self.name}.prompt")
        # For doubted segments any family serves: one that cannot refine translates afresh.
        refining = self.refines and (family.refines or self.own.only == "all")
        return family(self.name, self.own, self.settings.source_lang, self.settings.target_lang, refining)

    @cached_property
    def has_row_context(self) -> bool:
        if self.own.pack is None and "row_context" in self.own.model_fields_set:
            return self.own.row_context
        return self.own.row_context or (self.family.pack == "row" and "row_context" in self.family.takes)

    @cached_property
    def context_chars(self) -> int:
        usual = self.family.row_context_chars if self.has_row_context else self.family.context_chars
        return usual if self.own.context_chars is None else self.own.context_chars

    @cached_property
    def segment_chars(self) -> int:
        return self.own.segment_chars or self.family.segment_chars

    @cached_property
    def placeholder(self) -> str:
        """The first stage's segments serve every stage."""
        return FAMILIES[(self.settings.draft or self.own).prompt].placeholder

    @cached_property
    def styles(self) -> dict[str, str]:
        by_role = self.own.style if isinstance(self.own.style, dict) else {}
        return {role_name(role) or "": style for role, style in by_role.items()}

    def shapes_answers(self) -> dict[str, Any]:
        pack, inline, only = self.family.pack, self.family.shows_inline and "visible", self.own.only
        way = {"pack": pack, "inline": inline, "only": only != "all" and only}
        return super().shapes_answers() | {key: value for key, value in way.items() if value}

    def worker(self, ask: Ask) -> Worker:
        return Packer(self, ask) if self.family.pack else Repair(self, ask)

    def batches(self, row: Row, answers: Answers, missing: Sequence[Place]) -> Iterator[Batch]:
        if not (self.family.pack or self.family.shows_inline):
            return super().batches(row, answers, missing)
        return packed_batches(
            row, answers, missing, self.segment_chars if self.family.pack else 0, self.family, self.has_row_context
        )

    def first_request(self, batch: Batch) -> Request:
        return self.family.request(first_question(batch))

    def questions(self, row: Row) -> dict[Place, Question]:
        found: dict[Place, Question] = {}
        styles = self._styles_of(row) if self.styles else {}
        for index, text in enumerate(row.texts):
            if self.own.columns and not text.source.is_under(self.own.columns):
                continue
            # A tool's description needs no chat before it, and is then translated once for all rows.
            is_alone = len(row.texts) == 1 and not (text.source.role or self.refines)
            is_apart = is_alone or not self.has_row_context or (self.family.pack == "row" and row.shape.is_tool(index))
            context = None if is_apart else row_context(row, index)
            for at in text.open_segments():
                if text.slots[at] and any(one.is_written and one.origin == self.name for one in text.slots[at]):
                    continue
                segment = self._as_sent(text.document.segments[at])
                if not (question := self.question(segment, text.best(at))):
                    continue
                own = None if segment.within else context
                if own and question.draft is not None:
                    own = with_drafts(own, row, index, at)
                elif own == RowContext():
                    own = None
                style = None if segment.within else styles.get(index)
                found[index, at] = replace(question, row=own, style=style) if own or style else question
        return found

    def look_up(self, row: Row, memory: Memory) -> Answers:
        """With the rest of each existing text that the known replies discredit."""
        answers = self._answers(row, memory)
        while self.may_ask_more(row, answers):
            texts = zip(row.texts, self.apply(row, answers).texts, strict=True)
            row = row._replace(texts=tuple(old._replace(distrust=new.distrust) for old, new in texts))
            if not (more := {at: one for at, one in self._answers(row, memory).items() if at not in answers}):
                break
            answers = dict(sorted((answers | more).items()))
        return answers

    def may_ask_more(self, row: Row, answers: Answers) -> bool:
        return self._mends(row) and any(
            (index, at) not in answers
            for index, text in enumerate(row.texts)
            for at in range(len(text.document.segments))
        )

    def _mends(self, row: Row) -> bool:
        """The first stage that translates decides what stays of an existing translation."""
        existing = self.settings.existing
        if not existing or (self.refines and self.settings.draft):
            return False
        if any(text.written and text.written.is_settled for text in row.texts):  # it has decided
            return False
        return is_questioned(row, is_joined_by_order=bool(existing.input and not existing.key))

    def _answers(self, row: Row, memory: Memory) -> Answers:
        """A link's words are needed even where the text that quotes them is corrected."""
        return {
            at: self.find(one, row, memory, not row.texts[at[0]].correction or one.segment.within == ARGUMENT)
            for at, one in self.questions(row).items()
        }

    def apply(self, row: Row, answers: Answers) -> Row:
        row = row.with_candidates(
            {
                place: Candidate(one.outcome.text, one.outcome.findings, self.name, one.question.segment)
                if one.outcome
                else Candidate(None, (), self.name, one.question.segment, is_pending=True)
                for place, one in answers.items()
                if one.outcome or one.is_needed
            }
        )
        repeats = dict(self._repeats(row, answers)) if len(answers) > 1 or len(row.texts) > 1 else {}
        row = row.with_candidates(repeats) if repeats else row
        return weighed(row) if self._mends(row) else row

    def _repeats(self, row: Row, answers: Answers) -> Iterator[tuple[Place, Candidate]]:
        """A model that is shown other text may return the translation of that, which no check of one reply sees."""
        for (index, at), answer in answers.items():
            text, before = row.texts[index], row.shape.preceding[index][1][-1:] if self.has_row_context else []
            if not (answer.outcome and answer.outcome.text and (before or self.context_chars or self.family.pack)):
                continue
            nearby = [pair for other in before for pair in _pairs(row.texts[other], -_NEARBY, None)]
            nearby += _pairs(text, max(at - _NEARBY, 0), at) + _pairs(text, at + 1, at + 2) * bool(
                answer.question.draft
            )
            if nearby and (
                repeat := quality.repeated_neighbour(self.hypothesis(answer.question, answer.outcome.text), nearby)
            ):
                own = text.slots[at][-1]
                yield (index, at, len(text.slots[at]) - 1), own._replace(findings=(*own.findings, repeat))

    def _styles_of(self, row: Row) -> dict[int, str | None]:
        """A `prompt` column that repeats a turn takes the turn's role, so that both get one translation."""
        roles, styles = {text.source.value: text.source.role for text in row.texts if text.source.role}, {}
        for index, source in enumerate(text.source for text in row.texts):
            names = source.role or roles.get(source.value), role_name(source.column), "default"
            styles[index] = next((self.styles[name] for name in names if name in self.styles), None)
        return styles

    def _as_sent(self, segment: Segment) -> Segment:
        """With no more context than this stage takes, and with its math only if this stage shows that."""
        if segment.shown and not self.family.shows_inline:
            segment = replace(segment, shown=())
        if len(segment.context) <= self.context_chars:
            return segment
        return replace(segment, context=segment.context[-self.context_chars :] if self.context_chars else "")

    def hypothesis(self, question: Question, text: str, finished: bool = True) -> quality.Hypothesis:
        source, target, style = self.settings.source_lang, self.settings.target_lang, self.family.style(question)
        ignored = tuple(self.settings.ignore_checks)
        return quality.Hypothesis(question.segment, text, source, target, finished, self.placeholder, style, ignored)

    def draft_to_keep(self, question: Question) -> str | None:
        """The text of which a reply must lose nothing."""
        return None

    def review_stored(self, question: Question, text: str) -> tuple[Finding, ...]:
        asked = self.hypothesis(question, text), self.draft_to_keep(question)
        return self._found.get(asked) or quality.review(*asked)

    def remember(self, hypothesis: quality.Hypothesis, draft: str | None, findings: tuple[Finding, ...]) -> None:
        """What is stored with a finding is reviewed again whenever it is read."""
        self._found[hypothesis, draft] = findings
        if len(self._found) > _FINDINGS_REMEMBERED:
            self._found.popitem(last=False)

    @cached_property
    def _found(self) -> OrderedDict[tuple[quality.Hypothesis, str | None], tuple[Finding, ...]]:
        return OrderedDict()

    def review_written(self, row: Row, index: int, segment: Segment, text: str) -> tuple[Finding, ...]:
        style = self._styles_of(row)[index] if self.styles and not segment.within else None
        question = Question(self._as_sent(segment), style=style)
        return quality.review(self.hypothesis(question, text))


def _pairs(text: Text, start: int, stop: int | None) -> list[tuple[str, str]]:
    """These segments, each with its best translation so far."""
    bests = map(text.best, range(len(text.document.segments))[start:stop])
    return [(best.source.text, best.text) for best in bests if best and best.text]
