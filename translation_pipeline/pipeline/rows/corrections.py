"""Finds the shards that corrections concern, and what is doubtful about a correction."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress

from translation_pipeline.corpus.corrections import Correction, Corrections, effect, winners
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import StorageError, TextError
from translation_pipeline.quality import review_whole
from translation_pipeline.settings import Settings
from translation_pipeline.text import SegmentOptions
from translation_pipeline.text.align.conservation import lost_parts
from translation_pipeline.units import counted, shortened, some

_CACHE = "matches.json"
_NO_TRANSLATION = ("echo", "wrong_language", "empty", "reasoning", "loop")


def loss(correction: Correction) -> str | None:
    lost = [] if correction.translation is None else lost_parts(correction.source, correction.translation)
    return f"it lacks the source's {some([repr(shortened(part, 40)) for part in lost], 3)}" if lost else None


def objection(correction: Correction, options: SegmentOptions) -> str | None:
    """What would keep a model's reply from being used."""
    with suppress(TextError):
        findings = review_whole(correction.source, correction.translation, options) if correction.translation else ()
        return next((str(one) for one in findings if one.check in _NO_TRANSLATION), None)
    return None


class Matches:
    """Which corrections concern a shard. That takes its rows, so it is remembered until either of them changes."""

    def __init__(self, corrections: Corrections, settings: Settings) -> None:
        self._corrections = corrections
        self._settings = settings
        decisive = [
            [one.model_dump() for one in corrections],
            settings.model_dump(include={"columns", "csv", "keep", "skip", "sample", "existing"}, mode="json"),
        ]
        self._key = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()
        self._known: dict[str, tuple[str, list[int]]] = {}  # by a shard's fingerprint: the effect, and the lines
        self._lines: set[int] = set()
        with suppress(OSError, ValueError, KeyError):
            self._known = json.loads((settings.memory_folder / _CACHE).read_bytes())[self._key]

    def effect_on(self, shard: Shard, fingerprint: str) -> str:
        """As a footer records it. The fingerprint is of the shard, and of the translations that are joined to it."""
        if not self._corrections:
            return ""
        if fingerprint not in self._known:
            selection = Selection(shard, self._settings, strict=False)
            lines, applied = set[int](), dict[int, Correction]()
            for row in (row for batch in selection.batches() for row in selection.rows_of(batch)):
                if about := self._corrections.about(row):
                    lines.update(one.line for one in about)
                    applied |= {one.line: one for one in winners(row, about).values()}
            self._known[fingerprint] = effect(applied.values()), sorted(lines)
        self._lines.update(self._known[fingerprint][1])
        return self._known[fingerprint][0]

    def save(self) -> None:
        if self._known:
            with suppress(StorageError):  # it only saves time
                Folder(str(self._settings.memory_folder)).write(_CACHE, json.dumps({self._key: self._known}))

    def warnings(self, saw_every_shard: bool, options: SegmentOptions) -> Iterator[str]:
        path = self._corrections.path
        if "corrections" in self._settings.model_fields_set and not path.exists():
            yield f"corrections: there is no file {path} yet."
        unmatched = [one for one in self._corrections if one.line not in self._lines]
        if unmatched and saw_every_shard:
            named = some([f"line {one.line} ({shortened(one.source, 40)!r})" for one in unmatched])
            yield (
                f"{path} has {counted(len(unmatched), 'correction')} that match nothing: {named}. "
                "A source must be one whole text of a row."
            )
        if losses := [f"line {one.line}: {lost}" for one in self._corrections if (lost := loss(one))]:
            yield f"Accepted, though code or a link is lost, in {path}: {some(losses, between='; ')}."
        if doubts := [f"line {one.line}: {why}" for one in self._corrections if (why := objection(one, options))]:
            yield f"Accepted, though the checks would refuse it, in {path}: {some(doubts, between='; ')}."
