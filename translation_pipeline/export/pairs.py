"""Training data for a translator: the draft stage's own requests, each with the translation that was selected."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import compress, groupby
from typing import Any, Literal

import pyarrow as pa

from translation_pipeline import text as texts
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.output.written_rows import written_rows
from translation_pipeline.errors import SettingsError, TextError
from translation_pipeline.export.chats import Row as Example
from translation_pipeline.export.chats import batch_of
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.requests.worker import Batch
from translation_pipeline.pipeline.rows.row import Answer, Place, Row, Text
from translation_pipeline.pipeline.rows.texts import made_by_others, translated
from translation_pipeline.pipeline.scan.finished import FinishedShard
from translation_pipeline.pipeline.stages import TranslationStage
from translation_pipeline.prompts import Question
from translation_pipeline.text import Segment

Kind = Literal["sft", "dpo"]
Segments = Sequence[str | None]


class Pairs:
    def __init__(self, kind: Kind, pipeline: Pipeline, memory: Memory) -> None:
        if not isinstance(stage := pipeline.stage("draft"), TranslationStage):
            raise SettingsError("--pairs uses the prompts of the draft stage. Add a `draft` section, and use `run`.")
        self._kind, self._pipeline, self._memory, self._stage = kind, pipeline, memory, stage
        self._record = Record(pipeline, memory)
        self._seen: set[bytes] = set()
        self.unaligned = 0  # texts that give no example, since their segments cannot be told apart
        prompt = stage.family.prompt(Question(Segment("")))
        is_plain = isinstance(prompt, str) or all(isinstance(turn["content"], str) for turn in prompt)
        turns = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]) if is_plain else pa.json_())
        self.schema = pa.schema(
            [(name, turns) for name in (["messages"] if kind == "sft" else ["prompt", "chosen", "rejected"])]
        )

    def batches(self, one: FinishedShard, which: Callable[[pa.RecordBatch], pa.Array]) -> Iterator[pa.RecordBatch]:
        """`which` tells of each stored row whether it is used."""
        pipeline, selection = self._pipeline, Selection(one.shard, self._pipeline.settings)
        stages, standing = [stage for stage in pipeline.stages if stage.selects], self._record.standing(one.shard)
        for batch in one.shard.batches():
            examples = list[Example]()
            rows = zip(selection.rows_of(batch), written_rows(batch.rows, one.footer), strict=True)
            for source, written in compress(rows, which(batch.rows).to_pylist()):
                corrections = pipeline.corrections.of_texts(source)
                own = standing, standing.recorded(source, written)
                row = pipeline.answered(self._record.bare_row(source, corrections, own), self._memory, stages)
                recorded = self._record.row(source, corrections, own)
                examples += self._examples(row, pipeline.answered(recorded, self._memory, stages))
            yield batch_of(examples, self.schema)

    def _examples(self, row: Row, recorded: Row) -> Iterator[Example]:
        """`row` has only what the memory holds."""
        sides = [_selected_and_replaced(*pair) for pair in zip(row.texts, recorded.texts, strict=True)]
        self.unaligned += sum(None in selected for selected, _ in sides)
        bare = row._replace(
            texts=tuple(Text(one.source, one.document, ((),) * len(one.document.segments)) for one in row.texts)
        )
        answers = {
            at: one._replace(outcome=None, is_new=True) for at, one in self._stage.answers(bare, self._memory).items()
        }
        selected, replaced = (_by_key(answers, [own[side] for own in sides]) for side in (0, 1))
        wanted = {answers[at].key: at for at in reversed(answers) if answers[at].key in selected}
        for batch in self._stage.batches(bare, answers, sorted(wanted.values())):
            keys = [one.key for one in batch.answers]
            chosen = _reply(batch, [selected[key] for key in keys])
            rejected = _reply(batch, [replaced.get(key, selected[key]) for key in keys])
            if self._seen.issuperset(keys) or (self._kind == "dpo" and chosen == rejected):
                continue
            self._seen.update(keys)
            known = [one for one in batch.follows if one.key in selected]
            earlier = (
                [(one.segment, selected[one.key]) for one in own] for _, own in groupby(known, lambda one: one.text)
            )
            prompt = self._stage.first_request(
                batch._replace(translated=tuple(turn for own in earlier for turn in Batch.as_turn(own)))
            ).prompt
            turns = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
            yield {"messages": [*turns, *chosen], "prompt": turns, "chosen": chosen, "rejected": rejected}


def _selected_and_replaced(text: Text, recorded: Text) -> tuple[Segments, Segments]:
    """For each segment: its translation, and the one whose place that took."""
    count, written = len(text.document.segments), translated(recorded)
    if text.existing:
        return _aligned(text, written.final), _aligned(text, text.existing.translation)
    if text.correction:
        return _aligned(text, written.final), _aligned(text, made_by_others(recorded).final)
    if translated(text).final != written.final:
        return _aligned(text, written.final), _aligned(text, written.draft)
    return [best and best.text for best in map(text.best, range(count))], [
        own[0].text if own else None for own in text.slots
    ]


def _aligned(text: Text, whole: str | None) -> Segments:
    with suppress(TextError):
        if whole is not None:
            return texts.align(text.document, whole).segment_translations()
    return [None] * len(text.document.segments)


def _by_key(answers: dict[Place, Answer], by_text: list[Segments]) -> dict[bytes, str]:
    return {one.key: text for (index, at), one in answers.items() if (text := by_text[index][at])}


def _reply(batch: Batch, translations: list[str]) -> list[dict[str, Any]]:
    segment, whole = batch.answers[0].question.segment, translations[0]
    if batch.blocks and len(translations) > 1:
        segment, whole = (pack := texts.Pack(batch.blocks)).segment, pack.with_texts(translations)
    return [{"role": "assistant", "content": texts.revealed(segment, whole).text}]
