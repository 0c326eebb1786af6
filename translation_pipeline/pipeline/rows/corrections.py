"""Applies corrections to rows, and finds the shards that they concern."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

from translation_pipeline.corpus.corrections import CHECK, Correction, Corrections, effect
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import StorageError
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings
from translation_pipeline.text.markdown.verbatim import lost_parts
from translation_pipeline.units import counted, shortened, some

_CACHE = "matches.json"


def correct(row: Row, corrections: Mapping[str, Correction]) -> None:
    if any(one.drop for one in corrections.values()):
        row.skipped, row.texts, row.errors = Finding(CHECK, "the row was dropped", Severity.NOTE), {}, {}
        row.findings = []
    for text in row.all_texts():
        if one := corrections.get(text.source):
            text.correction = one.translation
            row.findings.append(("", Finding(CHECK, loss(one) or "", Severity.NOTE)))


def loss(correction: Correction) -> str | None:
    lost = [] if correction.translation is None else lost_parts(correction.source, correction.translation)
    return f"it lacks the source's {some([repr(shortened(part, 40)) for part in lost], 3)}" if lost else None


class Matches:
    """Which corrections concern a shard. That takes its rows, so it is remembered until either of them changes."""

    def __init__(self, corrections: Corrections, settings: Settings) -> None:
        self._corrections = corrections
        self._settings = settings
        decisive = [
            [one.model_dump() for one in corrections],
            settings.model_dump(include={"columns", "csv", "keep", "skip"}),
        ]
        self._key = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()
        self._known: dict[str, tuple[str, list[int]]] = {}  # by a shard's fingerprint: the effect, and the lines
        self._lines: set[int] = set()
        with suppress(OSError, ValueError, KeyError):
            self._known = json.loads((settings.memory_folder / _CACHE).read_bytes())[self._key]

    def effect_on(self, shard: Shard, fingerprint: str) -> str:
        """As a footer records it."""
        if not self._corrections:
            return ""
        if fingerprint not in self._known:
            selection = Selection(shard, self._settings, strict=False)
            lines, winners = set[int](), dict[int, Correction]()
            for row in (row for batch in selection.batches() for row in selection.rows_of(batch)):
                if matching := self._corrections.matching(row):
                    lines.update(one.line for one in matching)
                    winners |= {one.line: one for one in self._corrections.of_row(row).values()}
            self._known[fingerprint] = effect(winners.values()), sorted(lines)
        self._lines.update(self._known[fingerprint][1])
        return self._known[fingerprint][0]

    def save(self) -> None:
        if self._known:
            with suppress(StorageError):  # it only saves time
                Folder(str(self._settings.memory_folder)).write(_CACHE, json.dumps({self._key: self._known}))

    def warnings(self, saw_every_shard: bool) -> Iterator[str]:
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
