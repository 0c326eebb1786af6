"""What is requested again although it is written. It is noted in the output, so that it outlasts an interruption."""

import time
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, TypeAdapter

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.errors import StorageError
from translation_pipeline.settings import Settings

T = TypeVar("T")

_REJECTED = "_rejected.json"


class Redo(BaseModel):
    rows: Literal["flagged", "all"] | None = None
    since: float = 0  # what the memory stored before does not answer for those rows
    rejected: list[str] = []  # replies that a server turned out to give whatever it was asked, in the order found

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """One of the same kind that was interrupted goes on."""
        begun = cls.unfinished(settings)
        since = begun.since if begun and begun.rows == settings.redo else time.time()
        return cls(rows=settings.redo, since=since if settings.redo else 0, rejected=_rejected(settings))

    @classmethod
    def unfinished(cls, settings: Settings) -> Self | None:
        return _read(settings, _file(settings), cls)

    def is_due(self, footer: Footer) -> bool:
        """Whether the shard has rows that are still to be redone."""
        has_such_rows = self.rows == "all" or bool(footer.rows.flagged or footer.rows.failed)
        return bool(self.rows) and has_such_rows and footer.redone != self.since

    def begin(self, settings: Settings) -> None:
        if self.rows:
            Folder(settings.output, settings.part).write(_file(settings), self.model_dump_json(exclude={"rejected"}))

    def end(self, settings: Settings) -> None:
        if self.rows:
            Folder(settings.output).delete(_file(settings))


def reject(settings: Settings, replies: list[str]) -> None:
    """The next run requests the written segments that hold one of these."""
    Folder(settings.output, settings.part).write(
        _REJECTED, TypeAdapter(list[str]).dump_json([*_rejected(settings), *replies]).decode()
    )


def _rejected(settings: Settings) -> list[str]:
    return _read(settings, _REJECTED, list[str]) or []


def _file(settings: Settings) -> str:
    return f"_redo-{settings.part}.json" if settings.part else "_redo.json"


def _read(settings: Settings, name: str, kind: type[T]) -> T | None:
    with storing(f"{settings.output}/{name}"):
        try:
            with Folder(settings.output).open(name) as stream:
                return TypeAdapter(kind).validate_json(stream.read())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError:
            raise StorageError(f"{settings.output}/{name} is damaged. Delete it.") from None
