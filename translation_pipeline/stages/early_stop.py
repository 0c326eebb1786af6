"""Stops a run whose first replies are mostly bad, before it spends hours on the same mistake."""

from collections import Counter

from translation_pipeline.errors import QualityError
from translation_pipeline.settings import Settings
from translation_pipeline.stages.memory import Memory, Outcome

SAMPLE = 200
_SHOWN, _SHOWN_CHARS = 3, 200


class EarlyStop:
    def __init__(self, stage: str, settings: Settings, memory: Memory) -> None:
        self._stage = stage
        self._settings = settings
        self._memory = memory
        self._statuses: Counter[str] = Counter()
        self._bad_keys: list[bytes] = []
        self._examples: list[str] = []

    def count(self, key: bytes, source: str, reply: str, outcome: Outcome) -> None:
        if self._statuses.total() >= SAMPLE:
            if outcome.status != "ok" and self._is_hopeless():  # it arrived while the run was stopping
                self._memory.forget([key])
            return
        self._statuses[outcome.status] += 1
        if outcome.status != "ok":
            self._bad_keys.append(key)
            if len(self._examples) < _SHOWN:
                self._examples.append(
                    f"\n  source: {source[:_SHOWN_CHARS]!r}\n  reply:  {reply[:_SHOWN_CHARS]!r}"
                    f"\n  why:    {'; '.join(outcome.reasons)}\n"
                )
        if self._statuses.total() == SAMPLE and self._is_hopeless():
            # The cause may lie outside the memory's key, as in the server's flags, so these must be asked for again.
            self._memory.forget(self._bad_keys)
            raise QualityError(
                f"Stopped: {len(self._bad_keys)} of the first {SAMPLE} segments of the {self._stage} stage are bad. "
                "Check the model, prompt, template and languages, or set max_failed_share and max_flagged_share "
                f"to 1 to go on. Three of them:\n{''.join(self._examples)}"
            )

    def _is_hopeless(self) -> bool:
        bad, failed = len(self._bad_keys) / SAMPLE, self._statuses["failed"] / SAMPLE
        settings = self._settings
        return bad > 0.5 and (failed > settings.max_failed_share or bad - failed > settings.max_flagged_share)
