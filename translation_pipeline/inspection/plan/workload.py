"""Counts what each stage would have to ask for."""

from dataclasses import dataclass, field, replace

from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.requests.worker import Batch, missing_places
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Request

_COUNTS = ("in_memory", "repeated", "to_translate", "requests", "source_chars", "source_bytes", "prompt_bytes")
_SUMS = (*_COUNTS, "cpu_seconds")


@dataclass
class Workload:
    in_memory: int = 0
    repeated: int = 0  # of a segment that is counted in `to_translate`
    to_translate: int = 0
    requests: int = 0  # this and the next three are of those to translate
    source_chars: int = 0
    source_bytes: int = 0
    prompt_bytes: int = 0
    first_request: Request | None = None
    cpu_seconds: float = 0  # that counting all this took
    keys: set[bytes] = field(default_factory=set)  # of those to translate

    def count(self, stage: Stage, row: Row, memory: Memory, is_copied: bool) -> Row:
        answers = stage.answers(row, memory)
        needed = [one for one in answers.values() if one.is_needed]
        unknown = 0 if is_copied else sum(memory.must_ask(one.outcome) for one in needed)
        missing = missing_places(row, answers, memory, self.keys.__contains__) if unknown else []
        self.in_memory += len(needed) - unknown + row.written_segments(stage.name) * stage.translates
        self.repeated += unknown - len(missing)
        for batch in stage.batches(row, answers, missing) if missing else ():
            self._count_request(stage, batch)
        # What is asked for again may yet succeed, so it is pending too.
        known = {at: one._replace(outcome=None) if memory.must_ask(one.outcome) else one for at, one in answers.items()}
        return stage.answered(row, known)

    def _count_request(self, stage: Stage, batch: Batch) -> None:
        if not batch.after:  # words in a formula come with its sentence
            shown = Batch.as_turn(
                [(one.segment, one.segment.text) for one in batch.follows]
            )  # the source tells the size
            request = stage.first_request(batch._replace(translated=tuple(shown)))
            self.first_request = self.first_request or request
            self.requests += 1
            self.prompt_bytes += request.prompt_bytes()
        for answer in batch.answers:
            self.keys.add(answer.key)
            self.to_translate += 1
            self.source_chars += len(answer.question.segment.text)
            self.source_bytes += len(answer.question.segment.text.encode()) * stage.translates

    def add(self, other: "Workload", factor: float) -> None:
        self.first_request = self.first_request or other.first_request
        for name in _SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name) * factor)

    def rounded(self) -> "Workload":
        return replace(self, **{name: round(getattr(self, name)) for name in _COUNTS})
