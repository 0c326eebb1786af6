"""Watches a stage for what no single reply shows: a hopeless start, a spell of bad replies, a stock reply or affix."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import replace

from translation_pipeline import quality
from translation_pipeline.errors import QualityError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import NO_RUN, Candidate, Memory
from translation_pipeline.pipeline.requests.affixes import Affix, SharedAffixes
from translation_pipeline.pipeline.requests.repeats import RepeatedReplies, are_unlike, has_unlike_sources
from translation_pipeline.pipeline.requests.worker import Worker
from translation_pipeline.pipeline.rows.row import Answer
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings
from translation_pipeline.text import Segment
from translation_pipeline.units import shortened

log = get_logger(__name__)
PROBE = Segment("The library opens at nine.")
_UNLIKE_PROBES = (Segment("Blue mountains"), Segment("Where did you buy that umbrella?"))
_FIRST = 200
_RECENT, _BAD_IN_A_SPELL = 16, 12
_KNOWN_GOOD, _ASKED_AGAIN = 8, 3
_TELLING_CHARS = 20  # a stock reply this long is also looked for inside a text that repair has joined
_SHOWN, _SHOWN_CHARS = 3, 200
_STOCK_REPLY = Finding("server", "it gave one and the same reply to many unlike texts", Severity.FAIL)
_SPELL = Finding("server", "it was giving bad replies even to texts that it had translated before", Severity.FAIL)

Settled = tuple[Answer, Candidate]


class Watch:
    """What the server is to blame for is taken back from the memory, so that it is asked for again."""

    def __init__(self, stage: Stage, settings: Settings, memory: Memory, worker: Worker, known: Iterable[str]) -> None:
        """`known` are replies that were rejected before. A short one may be right for another text."""
        self._stage = stage
        self._memory = memory
        self._settings = settings
        self._worker = worker
        self._first: Counter[str] = Counter()
        self._first_bad: list[Settled] = []
        self._recent: deque[Settled] = deque(maxlen=_RECENT)
        self._known_good: list[Question] = []
        self._suspects: list[Settled] = []  # while a spell is being looked into
        self._repeats = RepeatedReplies()
        self._stock_replies = {reply for reply in known if len(reply) >= _TELLING_CHARS}
        self._shared, self._affixes = SharedAffixes(), list[Affix]()
        self.in_spell = False
        self.has_taken_back = False
        self.rejected: set[str] = set()  # stock replies and affixes
        self.earlier_copies: set[str] = set()  # those of them that other runs have stored too

    def is_calm(self) -> bool:
        """Whether nothing suggests that the latest replies will be taken back."""
        bad = sum(bool(attempt.findings) for _, attempt in self._recent)
        return not (self.in_spell or self._suspects or self.has_taken_back) and 2 * bad <= len(self._recent)

    def reviewed(self, attempt: Candidate) -> Candidate:
        if self._stock_replies and any(_holds(attempt.reply, reply) for reply in self._stock_replies):
            return Candidate(attempt.text, (_STOCK_REPLY,))
        affix = next((one for one in self._affixes if one.is_on(attempt.reply)), None) if self._affixes else None
        return Candidate(attempt.text, (_added(affix),)) if affix else attempt

    async def count(self, answer: Answer, attempt: Candidate, outcome: Candidate) -> None:
        """Call it once the outcome is stored. Raises QualityError to stop the run."""
        if answer.is_new:  # what is asked for again is known to be hard
            self._count_first(answer, attempt, outcome)
        if answer.is_new or (answer.outcome and not answer.outcome.tries):  # unless it was taken back
            self._recent.append((answer, attempt))
        if not attempt.findings:
            if len(self._known_good) < _KNOWN_GOOD:
                self._known_good.append(answer.question)
            self.in_spell = self.in_spell and any(one.findings for _, one in self._recent)
        elif self.in_spell:
            self._take_back([answer.key], _SPELL)
        elif self._suspects:
            self._suspects.append((answer, attempt))
        elif self._known_good and len(bad := [one for one in self._recent if one[1].findings]) >= _BAD_IN_A_SPELL:
            await self._look_into_spell(bad)
        if self._stage.translates and not attempt.unusable and self._repeats.add(answer.question, attempt.reply):
            await self._look_into_reply(answer.question, attempt.reply)
        if (
            self._stage.translates
            and not attempt.unusable
            and (affix := self._shared.add(answer.question.segment.text, attempt.reply))
        ):
            await self._look_into_affix(answer.question, affix)

    async def _look_into_affix(self, question: Question, suspect: Affix) -> None:
        """A phrase and a question, which no language begins or ends alike, tell whether the model adds it."""
        probes = [Question(one, question.draft and one.text) for one in _UNLIKE_PROBES]
        replies = [await self._worker.answer(probe, urgent=True) for probe in probes]
        if replies[0].reply == replies[1].reply or not (affix := suspect.shared_with([one.reply for one in replies])):
            return
        self._affixes.append(affix)
        log.warning(
            "The %s server: %s. No such reply is kept. Check the prompt and the chat template.",
            self._stage.name,
            _added(affix).detail,
        )
        self._take_back_all(affix.text, affix.is_on, _added(affix))

    def _take_back_all(self, text: str, is_bad: Callable[[str], bool], finding: Finding) -> None:
        self.rejected.add(text)
        for key, outcome in self._memory.holding(self._stage.name, text):
            if is_bad(outcome.text or ""):
                self.earlier_copies |= set() if outcome.run == self._memory.run else {text}
                self._take_back([key], finding)

    def _count_first(self, answer: Answer, attempt: Candidate, outcome: Candidate) -> None:
        if self._first.total() == _FIRST:
            return
        self._first[outcome.status] += 1
        self._first_bad += [(answer, attempt)] if attempt.findings else []
        bad, failed, settings = len(self._first_bad) / _FIRST, self._first["failed"] / _FIRST, self._settings
        is_too_many = failed > settings.max_failed_share or bad - failed > settings.max_flagged_share
        if self._first.total() == _FIRST and bad > 0.5 and is_too_many:
            raise QualityError(
                f"Stopped: {len(self._first_bad)} of the first {_FIRST} segments of the {self._stage.name} stage "
                "are bad. Check the model, prompt, template and languages, or set max_failed_share and "
                f"max_flagged_share to 1 to go on. {_examples(self._first_bad)}"
            )

    async def _look_into_spell(self, bad: list[Settled]) -> None:
        """Hard texts may well stand together. The server is to blame if it now answers a text differently."""
        self._suspects = bad
        self.in_spell = not await self._answers_one_of(self._known_good)
        if self.in_spell or await self._has_passed(bad):
            # What is bad for the second time is a hard text, and keeps its own findings.
            self._take_back([answer.key for answer, _ in bad if self.in_spell or answer.is_new], _SPELL)
        self._suspects = []
        if not self.in_spell:
            self._recent.clear()
            return
        said = f"The {self._stage.name} server has begun to give bad replies, even to texts that it translated before."
        if min(self._settings.max_failed_share, self._settings.max_flagged_share) == 1:
            log.warning("%s Those segments are asked for again later.", said)
            return
        raise QualityError(f"Stopped: {said} The next run asks for those segments again. {_examples(bad)}")

    async def _look_into_reply(self, question: Question, reply: str) -> None:
        if reply in self._stock_replies or not await self._is_stock(question, reply):
            return
        self._stock_replies.add(reply)
        shown = shortened(reply, _SHOWN_CHARS)
        log.warning(
            "The %s server gave many unlike texts the reply %r. No copy of it is kept.", self._stage.name, shown
        )
        self._take_back_all(reply, lambda text: _holds(text, reply), _STOCK_REPLY)

    async def _is_stock(self, question: Question, reply: str) -> bool:
        long_ones = self._repeats.long_questions(reply)
        if has_unlike_sources(long_ones):
            return True
        probe = replace(question, segment=PROBE, row=None, translated=(), draft=question.draft and PROBE.text)
        if (await self._worker.answer(probe, urgent=True)).text == reply:
            return True
        # It may have passed by now. A translation would come again, in these words or like ones.
        again = [await self._worker.answer(one, urgent=True) for one in long_ones[-2:]]
        return len(again) == 2 and all(not one.findings and are_unlike(one.reply, reply) for one in again)

    async def _has_passed(self, bad: list[Settled]) -> bool:
        """Repairs sample, so one hard text may succeed by chance. Most of them will not."""
        again = [await self._answers_one_of([answer.question]) for answer, _ in bad[:_ASKED_AGAIN] if answer.is_new]
        return 2 * sum(again) > len(again)

    async def _answers_one_of(self, questions: list[Question]) -> bool:
        for question in questions:
            if not self.reviewed(await self._worker.answer(question, urgent=True)).findings:
                return True
        return False

    def _take_back(self, keys: list[bytes], finding: Finding) -> None:
        """Until they are asked for again they count as failed, but as no try."""
        self.has_taken_back = True
        for key in keys:
            self._memory.update(
                key,
                Candidate(
                    None,
                    (finding,),
                    status=self._stage.status(Question(PROBE), [finding]),
                    tries=0,
                    checks_version=quality.VERSION,
                    run=NO_RUN,
                ),
            )


def _added(affix: Affix) -> Finding:
    return Finding(
        "server",
        f"it {'ends' if affix.is_end else 'begins'} every reply with {shortened(affix.text, 40)!r}",
        Severity.FAIL,
    )


def _holds(text: str, reply: str) -> bool:
    return reply in text if len(reply) >= _TELLING_CHARS else bool(text) and not text.replace(reply, "").strip()


def _examples(bad: list[Settled]) -> str:
    return "Three of them:\n" + "".join(
        f"\n  source: {answer.question.segment.text[:_SHOWN_CHARS]!r}\n  reply:  {attempt.reply[:_SHOWN_CHARS]!r}"
        f"\n  why:    {'; '.join(map(str, attempt.findings))}\n"
        for answer, attempt in bad[:_SHOWN]
    )
