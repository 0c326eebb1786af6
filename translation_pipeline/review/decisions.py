"""Writes a person's decisions into the file of corrections, and takes them back."""

import fcntl
import hashlib
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from difflib import SequenceMatcher
from typing import Literal

from pydantic import BaseModel, Field

from translation_pipeline.corpus.corrections import (
    Correction,
    Corrections,
    occurrences,
    row_digest,
    row_digests,
    text_places,
    winners,
)
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.intervals import Interval, wilson_interval
from translation_pipeline.review.sheet import Sheet
from translation_pipeline.settings import Settings


class Refusal(Exception):
    """A write that cannot be made. The message is for the reviewer."""


class RowName(BaseModel):
    """The digest names the row. A run may have moved it from its place."""

    shard: str
    row: int = Field(ge=0)
    digest: str


class Decision(RowName):
    kind: Literal["keep", "drop", "withdraw"]
    version: str  # of the row as the person saw it
    edits: dict[int, str] = {}  # by the text's index; the other texts are kept as they were shown
    is_in_sample: bool = False


class Change(RowName):
    """The file's lines about one row. Undoing it is the change with the two lists exchanged."""

    before: list[str]
    after: list[str]


class ErrorRate(BaseModel):
    rows: int
    wrong: int
    share: Interval


class Decisions:
    """The file is the only state, so several tabs and the user's own editor can all work on it."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.corrections
        self._target_lang = settings.target_lang
        self._content: bytes | None = None
        self.refresh()

    def refresh(self) -> None:
        """Raises SettingsError for a bad file."""
        with storing(self.path):
            content = self.path.read_bytes() if self.path.exists() else b""
        if content != self._content:
            self.corrections = Corrections(self.path, self._target_lang)
            self._content, self._lines = content, content.split(b"\n")
            self.stamp = hashlib.sha256(content).hexdigest()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For reading a row's state and replacing it. The lock is on the folder, since a write may replace the file."""
        parent = self.path.resolve().parent
        with storing(self.path):
            parent.mkdir(parents=True, exist_ok=True)
            folder = os.open(parent, os.O_RDONLY)
        try:
            with storing(self.path):
                fcntl.flock(folder, fcntl.LOCK_EX)
            self.refresh()
            yield
        finally:
            os.close(folder)

    def lines_about(self, row: SourceRow) -> list[str]:
        return [self._text(one) for one in self.corrections.about(row)]

    def lines_after(self, decision: Decision, row: SourceRow, shown: Sheet, sample: str | None) -> list[str]:
        """The same as before if the decision says nothing new."""
        about = self.corrections.about(row)
        if decision.kind == "withdraw":
            return [self._text(one) for one in about if not one.row]
        if shown.is_closed:
            raise Refusal("a run does not read this row's texts, so no decision would reach it.")
        if decision.kind == "drop":
            said = [] if shown.decision == "dropped" else [{"source": shown.texts[0].source, "drop": True}]
            label = "dropped"
        else:
            texts = _translations(decision, shown)
            applied = {place: one.translation for place, one in winners(row, about).items() if one.row}
            said = [] if applied == dict(zip(text_places(row), texts, strict=True)) else _keeping(row, texts)
            is_edited = texts != [text.translation for text in shown.texts] or any(
                one.decision == "edited" for one in about
            )
            label = "edited" if is_edited else "approved"
        shared = {"row": row_digest(row), "target_lang": self._target_lang, "decision": label}
        when = {"at": datetime.now(UTC).isoformat(timespec="milliseconds"), "sample": sample}
        added = (Correction.model_validate(one | shared | when).model_dump_json(exclude_defaults=True) for one in said)
        return [*map(self._text, about), *added]

    def replace(self, row: SourceRow, after: Sequence[str]) -> None:
        """Makes these the lines about the row, in this order. The file's other lines stay as they are."""
        about, before = self.corrections.about(row), self.lines_about(row)
        for line in set(before).symmetric_difference(after):
            if "\n" in line or Correction.model_validate_json(line).row not in row_digests(row):
                raise Refusal("the page changes only the lines that are limited to one row.")
        removed, added = set[int](), dict[int | None, Sequence[str]]()  # by the line that they go before
        for kind, start, stop, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if kind != "equal":
                removed.update(one.line for one in about[start:stop])
                added[about[start].line if start < len(about) else None] = after[first:last]
        path, ending = self.path.resolve(), "".join(f"{line}\n" for line in added.pop(None, ())).encode()
        ending = b"\n" + ending if ending and self._lines[-1] else ending  # an editor may leave the last line open
        if removed or added:
            lines = (
                one
                for number, line in enumerate(self._lines, 1)
                for one in (*map(str.encode, added.get(number, ())), *[line] * (number not in removed))
            )
            with Folder(str(path.parent)).create(path.name) as file:
                file.write(b"\n".join(lines) + ending)
        elif ending:
            with storing(path), path.open("ab") as appended:
                appended.write(ending)
                appended.flush()
                os.fsync(appended)
        self.refresh()

    def error_rate(self, samples: Collection[str] | None = None) -> ErrorRate | None:
        found = self.corrections.sample(samples)
        if not found.rows:
            return None
        return ErrorRate(rows=found.rows, wrong=found.bad, share=wilson_interval(found.bad, found.rows))

    def _text(self, correction: Correction) -> str:
        return self._lines[correction.line - 1].decode("utf-8-sig").strip()


def _translations(decision: Decision, shown: Sheet) -> list[str]:
    if not set(decision.edits) <= set(range(len(shown.texts))):
        raise Refusal(f"the row has only {len(shown.texts)} texts.")
    edits = {twin: text for index, text in decision.edits.items() for twin in shown.texts[index].twins} | decision.edits
    texts = [edits.get(index, text.translation) or "" for index, text in enumerate(shown.texts)]
    for number, (text, own) in enumerate(zip(shown.texts, texts, strict=True), 1):
        if text.source.strip() and not own.strip():
            raise Refusal(f"text {number} ({text.label}) is empty. Type its translation, or drop the row.")
    return texts


def _keeping(row: SourceRow, texts: Sequence[str]) -> list[dict[str, object]]:
    """One line for equal texts, unless their translations differ."""
    by_place = dict(zip(text_places(row), texts, strict=True))
    numbered = [(source, by_place[place], number) for place, source, number in occurrences(row)]
    kinds = Counter(source for source, _ in {one[:2] for one in numbered})
    return [
        {"source": source, "translation": text, "occurrence": number if kinds[source] > 1 else None}
        for source, text, number in numbered
        if kinds[source] > 1 or number == 1
    ]
