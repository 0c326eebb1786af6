"""Asks a judge for its verdict on a part of a row, until a reply can be read."""

from translation_pipeline.errors import RefusedError, TooLongError, VerdictError
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.prompts import Question
from translation_pipeline.prompts.judge import JudgePrompt, part_of
from translation_pipeline.prompts.row_parts import RowPart
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.quality.verdict import CHECK, Verdict, joined

_REQUESTS = 3  # for one part in one run


class JudgeWorker(Worker):
    """An attempt's text is a `Verdict` as JSON."""

    def __init__(self, prompt: JudgePrompt, ask: Ask) -> None:
        self._prompt = prompt
        self._ask = ask

    async def answer(self, question: Question, urgent: bool = False) -> Candidate:
        try:
            return Candidate((await self._verdict(part_of(question), urgent)).model_dump_json())
        except RefusedError as error:
            return Candidate.refused(error)
        except VerdictError as error:
            return Candidate("", (Finding(CHECK, str(error), Severity.FAIL),))

    async def _verdict(self, part: RowPart, urgent: bool, retry: int = 0) -> Verdict:
        """A server refuses a row that overflows its context, or cuts the verdict off. Either way it is divided."""
        try:
            reply = await self._ask(self._prompt.request_about(part, retry), urgent)
            # The first retry has more room, so a reply that is cut off again has met the context's end.
            if not (retry and reply.finish_reason == "length" and part.halves()):
                return self._prompt.verdict(part, reply)
        except TooLongError:
            if not part.halves():
                raise
        except VerdictError:
            if retry + 1 == _REQUESTS:
                raise
            return await self._verdict(part, True, retry + 1)
        return joined([await self._verdict(half, True) for half in part.halves()])
