"""The user's file of corrections: JSON Lines, in which the last line about a text wins."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ValidationError, model_validator

from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.folder import cause
from translation_pipeline.errors import SettingsError
from translation_pipeline.languages import normalise
from translation_pipeline.units import some

CHECK = "corrected"  # how a row's note begins
_FORM = 'A line is {"source": TEXT, "translation": TEXT} or {"source": TEXT, "drop": true}.'


class Correction(BaseModel):
    """Further keys are the user's own, such as a comment."""

    source: str
    translation: str | None = None
    drop: bool = False
    row: str | None = None  # a row's digest, which limits it to that row
    target_lang: Annotated[str, AfterValidator(normalise)] | None = None  # limits it to that language
    # What the review page adds:
    decision: str | None = None
    at: str | None = None
    sample: str | None = None  # the signature of the output in whose random sample the row was
    line: int = 0  # from 1

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, values: Any) -> Any:
        return {key.strip().lower(): value for key, value in values.items()} if isinstance(values, dict) else values

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.drop == (self.translation is not None):
            raise ValueError(f"it has {'both translation and' if self.drop else 'neither translation nor'} drop")
        if self.translation is not None and self.source.strip() and not self.translation.strip():
            raise ValueError("the translation is empty")
        return self


class Corrections:
    def __init__(self, path: Path, target_lang: str) -> None:
        """A missing file holds none. Raises SettingsError for a bad one."""
        self.path = path
        self._latest = {(one.source, one.row): one for one in _read(path) if one.target_lang in (None, target_lang)}
        self._sources = {source for source, _ in self._latest}

    def __iter__(self) -> Iterator[Correction]:
        return iter(self._latest.values())

    def __bool__(self) -> bool:
        return bool(self._latest)

    def matching(self, row: SourceRow) -> list[Correction]:
        """In the file's order."""
        sources = self._sources and {text.value for cell in row.cells.values() for text in cell.texts} & self._sources
        if not sources:
            return []
        keys = [(source, limit) for limit in (None, row_digest(row)) for source in sources]
        return sorted((self._latest[key] for key in keys if key in self._latest), key=lambda one: one.line)

    def of_row(self, row: SourceRow) -> dict[str, Correction]:
        """Those that win, by their source."""
        return {one.source: one for one in self.matching(row)}


def row_digest(row: SourceRow) -> str:
    """Of its chosen texts alone, so that it holds in any shard and at any place."""
    texts = {column: [text.value for text in cell.texts] for column, cell in row.cells.items()}
    return _digest(texts)


def effect(corrections: Iterable[Correction]) -> str:
    """Equal for corrections that give the same output. Empty for none."""
    said = {json.dumps([one.source, one.row, one.translation]) for one in corrections}
    return _digest(sorted(said)) if said else ""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _read(path: Path) -> list[Correction]:
    corrections, problems = [], []
    try:
        with suppress(FileNotFoundError), path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if text := line.decode("utf-8-sig").strip():
                        corrections.append(Correction.model_validate_json(text).model_copy(update={"line": number}))
                except UnicodeDecodeError:
                    problems.append(f"line {number}: it is not UTF-8")
                except ValidationError as error:
                    first = error.errors()[0]
                    why = first["msg"].removeprefix("Value error, ").replace("line 1 column", "column")
                    problems.append(": ".join([f"line {number}", *map(str, first["loc"]), why]))
    except OSError as error:
        raise SettingsError(f"corrections: cannot read {path}: {cause(error)}.") from None
    if problems:
        raise SettingsError(f"Bad corrections in {path}: {some(problems, between='; ')}. {_FORM}")
    return corrections
