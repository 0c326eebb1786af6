"""Stops a run whose first replies are mostly bad, before it spends hours on the same mistake."""

from collections import Counter

from translation_pipeline.errors import QualityError
from translation_pipeline.settings import Settings
from translation_pipeline.stages.memory import Outcome

SAMPLE = 200
_SHOWN, _SHOWN_CHARS = 3, 200


class EarlyStop:
    def __init__(self, stage: str, settings: Settings) -> None:
        self._stage = stage
        self._settings = settings
        self._statuses: Counter[str] = Counter()
        self._examples: list[str] = []

    def count(self, source: str, reply: str, outcome: Outcome) -> None:
        if self._statuses.total() >= SAMPLE:
            return
        self._statuses[outcome.status] += 1
        if outcome.status != "ok" and len(self._examples) < _SHOWN:
            self._examples.append(
                f"\n  source: {source[:_SHOWN_CHARS]!r}\n  reply:  {reply[:_SHOWN_CHARS]!r}"
                f"\n  why:    {'; '.join(outcome.reasons)}\n"
            )
        if self._statuses.total() == SAMPLE and self._is_hopeless():
            raise QualityError(
                f"Stopped: {SAMPLE - self._statuses['ok']} of the first {SAMPLE} segments of the {self._stage} stage "
                "are bad. Check the model, prompt, template and languages, or set max_failed_share and "
                f"max_flagged_share to 1 to go on. Three of them:\n{''.join(self._examples)}"
            )

    def _is_hopeless(self) -> bool:
        bad, failed = 1 - self._statuses["ok"] / SAMPLE, self._statuses["failed"] / SAMPLE
        settings = self._settings
        return bad > 0.5 and (failed > settings.max_failed_share or bad - failed > settings.max_flagged_share)
