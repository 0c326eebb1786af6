"""Has a later stage read a translator's first replies while it still works, so that a hopeless model is stopped."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from translation_pipeline import quality
from translation_pipeline.dispatch.dispatcher import Dispatcher
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.dispatch.tasks import task_group
from translation_pipeline.errors import QualityError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Candidate, Memory
from translation_pipeline.pipeline.requests.watch import PROBE
from translation_pipeline.pipeline.requests.worker import Worker
from translation_pipeline.pipeline.rows.row import Answer
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.serving.server import Server
from translation_pipeline.text import Segment

log = get_logger(__name__)
_TELLING_CHARS = 40  # a shorter text tells little of a model
_LEAST, _MOST, _MOST_CHARS = 20, 40, 15_000


@dataclass
class FirstReplies:
    reader: Stage
    stats: StageStats  # the reader's
    memory: Memory
    server_for: Callable[[int], Server]
    _questions: list[Question] = field(default_factory=list)
    _is_complete: asyncio.Event = field(default_factory=asyncio.Event)

    def offer(self, answer: Answer, outcome: Candidate) -> None:
        """What is asked for again is known to be hard, and is not taken."""
        segment = answer.question.segment
        if self._is_complete.is_set() or not (answer.is_new and outcome.text) or len(segment.text) < _TELLING_CHARS:
            return
        self._questions.append(Question(Segment(segment.text, segment.placeholders), outcome.text))
        count, chars = len(self._questions), sum(len(one.segment.text) for one in self._questions)
        if count >= (_LEAST if chars > _MOST_CHARS else _MOST):
            self.end()

    def end(self) -> None:
        self._is_complete.set()

    async def read(self) -> None:
        """Raises QualityError. The answers are stored, so the reader's own turn does not ask for them again."""
        await self._is_complete.wait()
        if len(self._questions) < _LEAST:
            return
        reader = self.reader
        log.info("The %s reads the first %d replies.", reader.name, len(self._questions))
        await asyncio.to_thread(reader.fitting.work_out, binds=True)
        async with task_group() as group:
            probe = reader.family.request(Question(PROBE))
            dispatcher = Dispatcher(group, reader.deployment.server, self.server_for, probe, self.stats)
            worker = reader.worker(dispatcher.ask)
            asked = {one: group.create_task(self._answer(one, worker)) for one in dict.fromkeys(self._questions)}
            await asyncio.wait(asked.values())
            dispatcher.close()
        if objection := reader.objection({one: text for one, task in asked.items() if (text := task.result())}):
            raise QualityError(f"Stopped: {objection}")

    async def _answer(self, question: Question, worker: Worker) -> str | None:
        key = self.reader.key_of(question)
        if (stored := self.memory.get(key)) and stored.text:
            return stored.text
        if (attempt := await worker.answer(question)).findings:
            return None  # the reader's own turn tries again
        outcome = Candidate(attempt.text, (), status="ok", tries=1, checks_version=quality.VERSION, run=self.memory.run)
        self.memory.put(key, self.reader.name, question.segment.text, outcome)
        self.stats.asked += 1
        self.stats.outcomes[outcome.status] += 1
        self.stats.source_chars += len(question.segment.text)
        return attempt.text
