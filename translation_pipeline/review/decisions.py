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


class Decision(BaseModel):
    """It carries its texts, so it stays right if a run rewrites the shard meanwhile."""

    kind: Literal["approved", "edited", "dropped"]
    digest: str
    texts: list[DecidedText] = Field(min_length=1)
    sample: str | None = None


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

    def add(self, decision: Decision) -> list[Correction]:
        is_dropped, at = decision.kind == "dropped", datetime.now(UTC).isoformat(timespec="milliseconds")
        shared = {"row": decision.digest, "target_lang": self._target_lang, "decision": decision.kind, "at": at}
        lines = [
            Correction.model_validate(
                {"source": text.source, **({"drop": True} if is_dropped else {"translation": text.translation})}
                | shared
                | {"sample": decision.sample}
            )
            for text in decision.texts[: 1 if is_dropped else None]
        ]
        with self._locked() as path, path.open("ab+") as file:
            file.seek(max(file.tell() - 1, 0))
            start = "" if file.read() in (b"", b"\n") else "\n"  # an editor may leave the last line open
            file.write((start + "".join(f"{one.model_dump_json(exclude_defaults=True)}\n" for one in lines)).encode())
            file.flush()
            os.fsync(file)
        return lines

    def undo(self, digest: str) -> bool:
        """Deletes the lines of the last decision about a row. False if there is none."""
        with self._locked() as path:
            self._read = None
            own = sorted((one for one in self.corrections if one.row == digest), key=lambda one: one.line)
            if not own:
                return False
            gone = {one.line for one in own if one is own[-1] or (one.at and one.at == own[-1].at)}
            with path.open("rb") as lines, Folder(str(path.parent)).create(path.name) as kept:
                kept.writelines(line for number, line in enumerate(lines, 1) if number not in gone)
            return True

    def error_rate(self, samples: Sequence[str]) -> ErrorRate | None:
        """Of the sampled rows, by the last decision about each."""
        in_order = sorted((one for one in self.corrections if one.sample in samples), key=lambda one: one.line)
        last = list({one.row: one.decision for one in in_order}.values())
        wrong = len(last) - last.count("approved")
        return ErrorRate(rows=len(last), wrong=wrong, share=wilson_interval(wrong, len(last))) if last else None

    @contextmanager
    def _locked(self) -> Iterator[Path]:
        """The lock is on the folder, since `undo` replaces the file."""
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
