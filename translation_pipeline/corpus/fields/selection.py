"""What the settings choose from a shard: which rows, and which texts of each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from translation_pipeline.corpus.existing.paths import given_paths, joined_path
from translation_pipeline.corpus.fields import answers
from translation_pipeline.corpus.fields.calls import ToolValue, tool_values, with_values
from translation_pipeline.corpus.fields.codes import FieldValues
from translation_pipeline.corpus.fields.paths import (
    FieldSelector,
    SourceText,
    cells,
    has_text,
    missing_column,
    text_paths,
    top_column,
    translated_type,
)
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.json_values import with_dicts
from translation_pipeline.corpus.skipping import Skipping
from translation_pipeline.errors import ShardError, TextError
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted, some

_SURVEYED_ROWS = 2000


@dataclass(frozen=True, slots=True)
class SourceCell:
    value: Any
    selector: FieldSelector
    texts: Sequence[SourceText] = ()
    error: TextError | None = None  # why its texts cannot be found
    existing: Sequence[str | None] = ()  # the translation that the user has, for each of `texts`
    misfit: str | None = None  # why that translation's texts cannot be paired with these
    unpaired: Any = None  # then its whole value, if the output's column can hold it
    unpaired_texts: Sequence[SourceText] = ()  # and its texts
    existing_value: Any = None  # the whole of that translation, which may have calls of its own

    def replace(self, translations: Sequence[str]) -> Any:
        """The value in its own shape, with one translation for each of `texts`."""
        supply = iter(translations)
        return self.selector.map(self.value, lambda _: next(supply))


@dataclass(frozen=True, slots=True)
class SourceRow:
    """A row that is damaged or skipped has no texts."""

    cells: dict[str, SourceCell]  # by column, in the order of `columns`
    damage: str | None = None
    skipped: str | None = None  # the rule that holds
    others: Mapping[str, Any] = field(default_factory=dict)  # the columns that are not chosen, but may have links
    whole: Mapping[str, Any] = field(default_factory=dict)  # every column, if a verifier reads them
    tool_values: Sequence[ToolValue] = ()
    field_values: FieldValues = field(default_factory=FieldValues)  # of its shard

    @property
    def values(self) -> dict[str, Any]:
        return {**self.others, **{name: cell.value for name, cell in self.cells.items()}}

    def linked(
        self, translated: Mapping[str, Any], texts: Sequence[tuple[str, str | None]], values: Mapping[str, str]
    ) -> tuple[dict[str, Any], list[str]]:
        """Its `values` as translated, with these values in their calls and results, and with new offsets.

        Then the paths of the offsets that fit no more. `texts` has each source with its translation.
        """
        cells, lost = answers.with_offsets(self.values, {**self.others, **translated}, texts)
        cells |= {name: with_values(cells[name], values) for name in translated}
        return cells, list(dict.fromkeys(one.path for one in lost))

    def exported(self, translated: Mapping[str, Any]) -> dict[str, Any]:
        """Those of its other columns whose offsets these translated cells change."""
        texts: list[tuple[str, str | None]] = []
        for name, cell in self.cells.items():
            with suppress(TextError):
                own = zip(cell.texts, cell.selector.texts(translated.get(name)), strict=False)
                texts += [(source.value, translation.value) for source, translation in own]
        cells, _ = self.linked(translated, texts, {})
        return {name: cells[name] for name, value in self.others.items() if repr(cells[name]) != repr(value)}


class Selection:
    def __init__(self, shard: Shard, settings: Settings, strict: bool = True) -> None:
        """Raises ShardError if the shard does not suit the settings. Unless `strict`, it may lack columns."""
        self._shard = shard
        # An empty JSON Lines file has no columns, and suits any settings.
        names = shard.layout.schema.names or [path.partition(".")[0] for path in settings.columns]
        paths: dict[str, list[str]] = {}
        for path in settings.columns:
            if strict or top_column(path, names):
                paths.setdefault(self._column(path, names), []).append(path)
        # To keep a column `description` is not to keep the descriptions within `tools`.
        within = [one for one in settings.keep.fields if top_column(one, names) in (None, *paths)]
        self._keep = settings.keep.model_copy(update={"fields": within})
        self.selectors = {column: FieldSelector(column, own, self._keep) for column, own in paths.items()}
        self._skipping = Skipping(shard, settings, paths)
        self._holders = {
            path: holder
            for path, given in given_paths(settings).items()
            if top_column(path, names) and shard.layout.rows and (holder := self._holder(given, names, settings))
        }
        self.existing_columns = [
            name for name in names if name not in paths and any(one.column == name for one in self._holders.values())
        ]
        others = [name for name in shard.source_names if name not in (*paths, *self.existing_columns)]
        fields = (one for one in shard.layout.schema if one.name in others and names.count(one.name) == 1)
        self._others = [one.name for one in fields if answers.may_be_linked(one)]
        own = shard.source_names if settings.verifier else []
        self._whole = [name for name in own if name not in self.existing_columns and own.count(name) == 1]
        others = [*self._skipping.columns, *self.existing_columns, *self._others, *self._whole]
        self.columns = list(dict.fromkeys([*self.selectors, *others]))
        self.offset_columns = [name for name in self._others if answers.offset_paths(shard.layout.schema.field(name))]
        self._field_values = FieldValues(self._tool_values)

    def batches(self) -> Iterator[Batch]:
        """Of only the columns that `rows_of` needs."""
        return self._shard.batches(self.columns) if self.selectors else iter(())

    def rows_of(self, batch: Batch) -> Iterator[SourceRow]:
        return map(self.rows(batch), range(batch.rows.num_rows))

    def rows(self, batch: Batch) -> Callable[[int], SourceRow]:
        """Gives a row of the batch by its index. Nothing is converted until one is asked for."""
        columns: dict[str, list[Any]] = {}

        def row_at(index: int) -> SourceRow:
            if not columns:
                columns.update({name: cells(batch.rows.column(name)) for name in self.columns})
            skipped = self._skipping.reason(columns, index)
            damage = None if skipped else batch.damaged.get(index)
            row = {
                name: SourceCell(None, selector) if skipped or damage else _cell(columns[name][index], selector)
                for name, selector in self.selectors.items()
            }
            if self._holders and not (skipped or damage):
                values = {name: own[index] for name, own in columns.items()}
                row = {name: self._with_existing(cell, values) for name, cell in row.items()}
            whole = {
                name: batch.objects[index].get(name)
                if batch.objects
                else with_dicts(columns[name][index], batch.rows.schema.field(name).type)
                for name in self._whole
            }
            others = {name: columns[name][index] for name in self._others}
            called = [one for name, cell in row.items() for one in _called(name, cell)]
            return SourceRow(row, damage, skipped, others, whole, called, self._field_values)

        return row_at

    def _tool_values(self) -> Iterator[list[ToolValue]]:
        batches = self._shard.batches(names := list(self.selectors))
        rows = (
            row for batch in batches for row in zip(*(cells(batch.rows.column(name)) for name in names), strict=True)
        )
        for row in islice(rows, _SURVEYED_ROWS):
            yield [one for name, cell in zip(names, row, strict=True) for one in tool_values(name, cell)]

    def _holder(self, given: str, names: list[str], settings: Settings) -> FieldSelector:
        if not (path := joined_path(given, names, settings)):
            raise ShardError(f"existing: {missing_column(self._shard.name, given, names)}")
        return FieldSelector(self._column(path, names), [path], self._keep)

    def _with_existing(self, cell: SourceCell, values: dict[str, Any]) -> SourceCell:
        existing: list[str | None] = [None] * len(cell.texts)
        for path, holder in self._holders.items():
            own = [index for index, text in enumerate(cell.texts) if text.is_under([path])]
            try:
                found = holder.texts(values[holder.column]) if own else []
            except TextError as error:
                return replace(cell, existing=existing, misfit=f"the translation cannot be read: {error}")
            if found and [text.role for text in found] != [cell.texts[index].role for index in own]:
                kinds = (self._shard.layout.schema.field(one.column).type for one in (holder, cell.selector))
                fits = holder.rests == cell.selector.rests and len(set(map(translated_type, kinds))) == 1
                misfit = f"the translation has {counted(len(found), 'text')}, and the source {len(own)}"
                misfit = misfit if len(found) != len(own) else "the translation's turns have other roles"
                unpaired = values[holder.column] if fits else None
                existing = [None] * len(existing)
                return replace(cell, existing=existing, misfit=misfit, unpaired=unpaired, unpaired_texts=found)
            for index, text in zip(own, found, strict=False):
                existing[index] = text.value
            cell = replace(cell, existing_value=values[holder.column]) if found else cell
        return replace(cell, existing=existing)

    def _column(self, path: str, names: list[str]) -> str:
        shard, column = self._shard, top_column(path, names)
        if column is None:
            raise ShardError(
                ". ".join(filter(None, [missing_column(shard.name, path, names), shard.missing_column_hint]))
            )
        if column not in shard.layout.schema.names:
            return column
        if (count := names.count(column)) > 1:
            raise ShardError(f"{shard.name} has {count} columns {column!r}")
        kind = shard.layout.schema.field(column).type
        if has_text(kind, path[len(column) + 1 :], column):
            return column
        hint = f"; these paths hold text: {some(known)}" if (known := text_paths(kind, column)) else ""
        if path == column:
            raise ShardError(f"{shard.name}: column {path!r} holds {kind}, not strings, lists of them or chats{hint}")
        raise ShardError(f"{shard.name} has no text at {path!r}{hint}")


def _called(column: str, cell: SourceCell) -> list[ToolValue]:
    """Of a column of which only some fields are chosen, those that belong to a chosen chat."""
    found = tool_values(column, cell.value)
    if not found or "" in cell.selector.rests:
        return found
    chats = {text.keys[:-1] if text.role else text.keys for text in cell.texts}
    paths = [f"{column}.{rest}" for rest in cell.selector.rests]
    return [one for one in found if any(one.keys[: len(keys)] == keys for keys in chats) or one.is_named_by(paths)]


def _cell(value: Any, selector: FieldSelector) -> SourceCell:
    try:
        return SourceCell(value, selector, selector.texts(value))
    except TextError as error:
        return SourceCell(None, selector, error=error)
