"""Writes a person's decisions into the file of corrections, and takes them back."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from translation_pipeline.corpus.corrections import Correction, Corrections
from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.intervals import Interval, wilson_interval
from translation_pipeline.settings import Settings


class DecidedText(BaseModel):
    source: str
    translation: str | None = None
    occurrence: int | None = None  # among the row's equal texts, if it has any


class Decision(BaseModel):
    """It carries its texts, so it stays right if a run rewrites the shard meanwhile."""

    kind: Literal["approved", "edited", "dropped"]
    digest: str
    texts: list[DecidedText] = Field(min_length=1)
    sample: str | None = None


class Change(BaseModel):
    """Lines of the file. Undoing it is the change with the two lists exchanged."""

    added: list[str] = []
    removed: list[str] = []


class ErrorRate(BaseModel):
    rows: int
    wrong: int
    share: Interval


class Decisions:
    """The file is the only state, so several tabs and the user's own editor can all work on it."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.corrections
        self._target_lang = settings.target_lang
        self._read: tuple[object, Corrections] | None = None

    @property
    def corrections(self) -> Corrections:
        file = Folder(str(self.path.parent)).find(self.path.name)
        if not self._read or self._read[0] != file:
            self._read = file, Corrections(self.path, self._target_lang)
        return self._read[1]

    def add(self, decision: Decision) -> tuple[list[Correction], Change]:
        is_dropped, at = decision.kind == "dropped", datetime.now(UTC).isoformat(timespec="milliseconds")
        shared = {"row": decision.digest, "target_lang": self._target_lang, "decision": decision.kind, "at": at}
        lines = [
            Correction.model_validate(
                {"source": text.source, **({"drop": True} if is_dropped else {"translation": text.translation})}
                | shared
                | {"sample": decision.sample, "occurrence": text.occurrence}
            )
            for text in decision.texts[: 1 if is_dropped else None]
        ]
        return lines, self.apply(Change(added=[one.model_dump_json(exclude_defaults=True) for one in lines]))

    def withdraw(self, digest: str) -> Change:
        """Removes every decision about a row."""
        own = {one.line for one in self.corrections.history if one.row == digest}
        with storing(self.path):
            lines = self.path.read_bytes().split(b"\n") if own else []
        return self.apply(Change(removed=[_text(line) for number, line in enumerate(lines, 1) if number in own]))

    def apply(self, change: Change) -> Change:
        """Returns what was done: a line that is not there is not removed. Raises ValidationError for a bad line."""
        added = [" ".join(line.split("\n")) for line in change.added if Correction.model_validate_json(line)]
        with self._locked() as path:
            lines = path.read_bytes().split(b"\n") if change.removed and path.exists() else []
            if removed := [text for line in lines if (text := _text(line)) in change.removed]:
                with Folder(str(path.parent)).create(path.name) as kept:
                    kept.write(b"\n".join(line for line in lines if _text(line) not in removed))
            if added:
                with path.open("ab+") as file:
                    file.seek(max(file.tell() - 1, 0))
                    start = "" if file.read() in (b"", b"\n") else "\n"  # an editor may leave the last line open
                    file.write((start + "".join(f"{line}\n" for line in added)).encode())
                    file.flush()
                    os.fsync(file)
        return Change(added=added, removed=removed)

    def error_rate(self, samples: Sequence[str]) -> ErrorRate | None:
        """Of the rows whose first decision was in the sample. One that was ever edited was wrong."""
        by_row: dict[str | None, list[Correction]] = {}
        for one in self.corrections.history:
            by_row.setdefault(one.row, []).append(one)
        sampled = [[one.decision for one in own] for own in by_row.values() if own[0].sample in samples]
        wrong = sum("edited" in own or own[-1] == "dropped" for own in sampled)
        return (
            ErrorRate(rows=len(sampled), wrong=wrong, share=wilson_interval(wrong, len(sampled))) if sampled else None
        )

    @contextmanager
    def _locked(self) -> Iterator[Path]:
        """The lock is on the folder, since removing a line replaces the file."""
        path = self.path.resolve()
        with storing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                yield path
            finally:
                os.close(folder)
                self._read = None


def _text(line: bytes) -> str:
    return line.decode("utf-8-sig", "replace").strip()
