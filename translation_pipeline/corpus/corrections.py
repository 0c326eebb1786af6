"""The user's file of corrections: JSON Lines, in which the last line about a text wins."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, PositiveInt, ValidationError, model_validator

from translation_pipeline.corpus.fields.paths import SourceText
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.folder import cause
from translation_pipeline.errors import SettingsError
from translation_pipeline.intervals import SampleCounts
from translation_pipeline.languages import normalise
from translation_pipeline.units import some

CHECK = "corrected"  # how a row's note begins
_FORM = 'A line is {"source": TEXT, "translation": TEXT} or {"source": TEXT, "drop": true}.'
_LINE = attrgetter("line")
TextPlace = tuple[str, int]  # a column, and an index into its cell's texts


class Correction(BaseModel):
    """Further keys are the user's own, such as a comment."""

    source: str
    translation: str | None = None
    drop: bool = False
    row: str | None = None  # a row's digest, which limits it to that row
    occurrence: PositiveInt | None = None  # limits it to the first, second, ... of a row's equal texts, and its twins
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
    def __init__(self, path: Path, target_lang: str, is_ignored: bool = False) -> None:
        """A missing file holds none. Raises SettingsError for a bad one."""
        self.path, lines = path, [] if is_ignored else _read(path)
        self.history = [one for one in lines if one.target_lang in (None, target_lang)]  # replaced lines too
        self._latest = {(one.source, one.row, one.occurrence): one for one in self.history}
        self.sources = {one.source for one in self.history}
        self._by_scope: defaultdict[tuple[str, str | None], list[Correction]] = defaultdict(list)
        for one in self.history:
            self._by_scope[one.source, one.row].append(one)

    def __iter__(self) -> Iterator[Correction]:
        return iter(self._latest.values())

    def __bool__(self) -> bool:
        return bool(self._latest)

    def sample(self, signatures: Collection[str] | None = None) -> SampleCounts:
        """The rows whose first decision was in these samples, or in any. One that was ever edited was bad."""
        by_row: dict[str | None, list[Correction]] = {}
        for one in self.history:
            by_row.setdefault(one.row, []).append(one)
        sampled = [
            [one.decision for one in own]
            for own in by_row.values()
            if own[0].sample and (signatures is None or own[0].sample in signatures)
        ]
        bad = sum("edited" in own or own[-1] == "dropped" for own in sampled)
        return SampleCounts(len(sampled), bad, sum(own[-1] != "dropped" for own in sampled))

    def about(self, row: SourceRow) -> list[Correction]:
        """Every line that applies to the row or did so until another replaced it, in the file's order."""
        if not self.sources or self.sources.isdisjoint(one.value for cell in row.cells.values() for one in cell.texts):
            return []
        copies = Counter(one.value for cell in row.cells.values() for one in cell.texts)
        lines = (one for scope in product(copies, (None, *row_digests(row))) for one in self._by_scope.get(scope, ()))
        return sorted((one for one in lines if (one.occurrence or 1) <= copies[one.source]), key=_LINE)

    def of_texts(self, row: SourceRow) -> dict[TextPlace, Correction]:
        return winners(row, self.about(row))


def winners(row: SourceRow, lines: Iterable[Correction]) -> dict[TextPlace, Correction]:
    """Of the lines about a row, the last for each text. One that names a text also serves the twins that none names."""
    if not (latest := {(one.source, one.occurrence): one for one in lines}):
        return {}
    found = {
        place: max(own, key=_LINE)
        for place, source, number in occurrences(row)
        if (own := [latest[key] for key in ((source, None), (source, number)) if key in latest])
    }
    places = text_places(row)
    for group in twins([row.cells[column].texts[index] for column, index in places]):
        if named := [one for at in group if (one := found.get(places[at])) and one.occurrence]:
            last = max(named, key=_LINE)
            for place in (places[at] for at in group):
                if not (own_line := found.get(place)) or (not own_line.occurrence and own_line.line < last.line):
                    found[place] = last
    return found


def text_places(row: SourceRow) -> list[TextPlace]:
    return [(column, index) for column, cell in row.cells.items() for index in range(len(cell.texts))]


def twins(texts: Sequence[SourceText]) -> list[list[int]]:
    """The texts that several fields share, such as the prompt in both sides of a pair. They are one text.

    What one chat says twice is two texts: its second has the twins that are second in their own fields.
    """
    seen: Counter[tuple[str, str]] = Counter()
    groups: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        seen[text.path, text.value] += 1
        groups[text.value, seen[text.path, text.value]].append(index)
    return [group for group in groups.values() if len(group) > 1]


def occurrences(row: SourceRow) -> Iterator[tuple[TextPlace, str, int]]:
    """Each text, numbered from 1 among those equal to it. Like the digest, it ignores the order of `columns`."""
    seen: Counter[str] = Counter()
    for column in sorted(row.cells):
        for index, text in enumerate(row.cells[column].texts):
            seen[text.value] += 1
            yield (column, index), text.value, seen[text.value]


def row_digest(row: SourceRow) -> str:
    """Of its chosen texts and their existing translations alone, so that it holds in any shard and at any place."""
    return row_digests(row)[-1]


def row_digests(row: SourceRow) -> list[str]:
    """Those that name the row. The first is of its source, so it names it with any existing translation, or none."""
    texts = {column: [text.value for text in cell.texts] for column, cell in row.cells.items()}
    existing = {
        column: [*cell.existing, *(text.value for text in cell.unpaired_texts)]
        for column, cell in row.cells.items()
        if cell.existing
    }
    return [_digest(texts), *([_digest([texts, existing])] if existing else [])]


def source_digest(source: str) -> str:
    return _digest(source)[:10]


def effect(corrections: Iterable[Correction]) -> str:
    """Equal for corrections that give the same output. Empty for none."""
    said = {json.dumps([one.source, one.row, one.translation, *filter(None, [one.occurrence])]) for one in corrections}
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
