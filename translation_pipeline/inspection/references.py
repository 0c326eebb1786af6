"""Reads references, and the texts that are scored against them, as one line for each row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, repeat
from pathlib import Path
from typing import Any

from translation_pipeline.corpus.fields.paths import FieldSelector, cells, has_text
from translation_pipeline.corpus.folder import cause
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.sampling import ShardExcerpt
from translation_pipeline.errors import SettingsError, TextError
from translation_pipeline.inspection.trial import Place, shard_sizes
from translation_pipeline.settings import suggestion
from translation_pipeline.units import counted, some

References = str | Path  # a column, or a file with a line for each row


def references_at(places: Sequence[Place], shards: Mapping[str, Shard], given: References) -> list[str | None]:
    """Those of some rows, whose places are in order. A file still has a line for each row of the corpus."""
    sizes = shard_sizes(shards)
    if isinstance(given, Path):
        lines, starts = (
            file_lines(given, sum(sizes.values())),
            dict(zip(sizes, accumulate([0, *sizes.values()]), strict=False)),
        )
        return [lines[starts[name] + number] for name, number in places]
    require_column((shards[name] for name in sizes), given)
    by_shard = groupby(places, key=lambda place: place[0])
    excerpts = [ShardExcerpt(shards[name], [number for _, number in own]) for name, own in by_shard]
    return list(column_lines(excerpts, given))


def require_column(shards: Iterable[Shard], column: str) -> None:
    existing = list({name: None for shard in shards for name in shard.layout.schema.names})
    if column not in existing:
        raise SettingsError(
            f"No shard has a column {column!r}{suggestion(column, existing)}. They have: {', '.join(existing)}."
        )


def column_lines(shards: Iterable[Shard], column: str, selector: FieldSelector | None = None) -> Iterator[str | None]:
    """Blanks for a shard without the column: often only a test split has references."""
    selector = selector or FieldSelector(column)
    for shard in shards:
        schema = shard.layout.schema
        if column not in schema.names:
            yield from repeat("", shard.layout.rows)
        elif not any(has_text(schema.field(column).type, rest, selector.column) for rest in selector.rests):
            raise SettingsError(f"{shard.name}: the column {column!r} holds no text.")
        else:
            for batch in shard.batches([column]):
                yield from (as_line(cell, selector) for cell in cells(batch.rows.column(column)))


def as_line(cell: Any, selector: FieldSelector) -> str | None:
    """A list's items or a chat's turns as one line. None if they are not UTF-8."""
    try:
        texts = selector.texts(cell)
    except TextError:
        return None
    return " ".join(word for text in texts for word in text.value.split())


def file_lines(path: Path, rows: int, left_out: list[str] | None = None) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [line.strip() for line in file]
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"Cannot read {path} as UTF-8 text: {cause(error)}.") from None
    if len(lines) < rows or any(lines[rows:]):  # editors leave empty lines at the end
        raise SettingsError(
            f"{path} has {counted(len(lines), 'line')} ({lines.count(''):,} empty), but the "
            f"{'input' if left_out is None else 'output'} has {counted(rows, 'row')}. "
            "Each row needs one line, and there is no header."
            + (f" Leave out the lines of the shards that are not up to date: {some(left_out)}." if left_out else "")
        )
    return lines[:rows]
