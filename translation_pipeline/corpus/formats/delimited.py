"""CSV and TSV shards, as a spreadsheet saves them. Every cell is text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pyarrow as pa

from translation_pipeline.corpus.formats.json_types import MAX_KEYS, is_whole
from translation_pipeline.corpus.formats.shard import (
    COMPRESSED,
    MAX_ROW_BYTES,
    Batch,
    NoRowsError,
    Shard,
    ShardLayout,
    TextRow,
    in_batches,
)
from translation_pipeline.errors import ShardError

_TOP_ROWS = 10  # where the header is looked for


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    cells: list[str]
    damage: str | None = None

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class _Header:
    delimiter: str
    names: list[str]  # empty where the header's cell is
    line: int
    is_spaced: bool = False  # as in `id, text`, typed by a person


class DelimitedShard(Shard):
    suffix = re.compile(rf"\.[ct]sv{COMPRESSED}", re.I)
    missing_column_hint = "If a CSV or TSV file has no header, name its columns in csv.column_names"

    def first_names(self) -> list[str]:
        with self.reading():
            return [name for name in self._header.names if name]

    def top_rows(self) -> list[list[str]]:
        """The first rows from the header on, whether or not it is one."""
        with self.reading():
            rows = islice(self._rows(self._header.delimiter), _TOP_ROWS)
            return [row.cells for row in rows if row.line >= self._header.line]

    def _read_layout(self) -> ShardLayout:
        rows, used = 0, set()
        unnamed = [name for name, given in zip(self._names, self._header.names, strict=True) if not given]
        for record in self._up_to_limit(self._records()):
            rows += 1
            used |= {name for name in unnamed if record.values.get(name)}
        return ShardLayout(
            pa.schema([(name, pa.string()) for name in self._names if name not in {*unnamed} - used]), rows
        )

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        own = self._own_layout.schema
        schema = pa.schema(map(own.field, columns)) if columns else own
        for records, damaged in in_batches(self._up_to_limit(self._records())):
            yield Batch(pa.RecordBatch.from_pylist([record.values for record in records], schema), damaged)

    @cached_property
    def _names(self) -> list[str]:
        names = [name or f"column_{number}" for number, name in enumerate(self._header.names, 1)]
        if len(set(filter(None, self._header.names))) > MAX_KEYS:
            raise self._unreadable(f"it has more than {MAX_KEYS} columns")
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise self._unreadable(f"two columns are named {twice!r}")
        return names

    def _records(self) -> Iterator[TextRow]:
        header, names = self._header, self._names
        least = max(number for number, name in enumerate(header.names, 1) if name)
        for row in self._rows(header.delimiter, header.is_spaced):
            if row.line <= header.line:
                continue
            text, damage = "".join(row.cells), row.damage
            if not is_whole(text):
                raise self._wrong_encoding(row.line)
            if not damage and (len(row.cells) < least or "".join(row.cells[len(names) :]).strip()):
                damage = f"has {len(row.cells)} cells for {least} columns; check its quotes and csv.delimiter"
            yield TextRow(f"line {row.line}", dict(zip(names, row.cells, strict=False)), len(text), damage)

    @cached_property
    def _header(self) -> _Header:
        """With each delimiter in turn: the first row that has the columns. Failing that, the fullest."""
        stated = self.options.csv
        delimiters = stated.delimiter or ("\t,;" if ".tsv" in self.name.lower() else ",;\t")
        tops = {delimiter: self._top(delimiter) for delimiter in delimiters}
        rows = [(delimiter, row) for delimiter, top in tops.items() for row in top if not row.damage]
        if not rows:
            list(islice(self._rows(delimiters[0]), _TOP_ROWS))  # raises what kept them from being read
            raise NoRowsError(f"{self.name} holds no rows")
        if names := stated.column_names:
            fitting = Counter(delimiter for delimiter, row in rows if row.filled <= len(names) <= len(row.cells))
            delimiter = max(delimiters, key=fitting.__getitem__)
            if len(names) > 1 and delimiter != "\t" and fitting[","] == fitting[";"] > 0:
                raise self._unreadable("commas and semicolons both give its columns; set csv.delimiter")
            line = next((row.line for row in tops[delimiter][:1] if _stripped(row) == names), 0)
            return _Header(delimiter, names, line)
        options = self.options
        headers = [one for one in rows if options.columns and not options.missing_columns(_stripped(one[1]))]
        delimiter, row = headers[0] if headers else _fullest(rows, tops)
        for above in (one for one in tops[delimiter] if one.line <= row.line):
            if not is_whole(text := "".join(above.cells)) or "\0" in text:
                raise self._wrong_encoding(above.line)
            if headers and above.line < row.line and above.filled >= max(row.filled, 2):
                raise self._unreadable(f"line {above.line} lies above the header in line {row.line}; remove it")
        return _Header(delimiter, _stripped(row), row.line, {cell[:1] for cell in row.cells[1:]} == {" "})

    def _top(self, delimiter: str) -> list[_Row]:
        rows = []
        with suppress(ShardError):  # quotation marks make no sense with the wrong delimiter
            for row in islice(self._rows(delimiter), _TOP_ROWS):
                rows.append(row)
        return rows

    def _rows(self, delimiter: str, is_spaced: bool = False) -> Iterator[_Row]:
        """Those that are not empty."""
        last = ""

        def lines(text: io.TextIOWrapper) -> Iterator[str]:
            nonlocal last
            while last := text.readline(MAX_ROW_BYTES).removeprefix("\ufeff"):
                if len(last) >= MAX_ROW_BYTES - 1:
                    raise self._unreadable(f"line {line} is longer than {MAX_ROW_BYTES >> 20} MiB")
                yield last

        with self._decompressed() as stream:
            text = io.TextIOWrapper(stream, self.options.csv.encoding, "surrogateescape", newline="")
            quote = '"' if self.options.csv.quoted else None
            reader = csv.reader(
                lines(text), delimiter=delimiter, quotechar=quote, skipinitialspace=is_spaced, strict=True
            )
            while True:
                line, limit = reader.line_num + 1, csv.field_size_limit(MAX_ROW_BYTES)
                try:
                    row = _Row(line, next(reader))
                except StopIteration:
                    return
                except csv.Error as error:
                    why = f"has a stray or unclosed quotation mark ({error}); if they are text, set csv.quoted: false"
                    if reader.line_num > line or not last:  # it has swallowed other rows
                        raise self._unreadable(f"line {line} {why}") from None
                    row = _Row(line, last.rstrip("\r\n").split(delimiter), why)
                finally:
                    csv.field_size_limit(limit)  # it is process-wide
                if row.filled and not (line == 1 and re.fullmatch(r"sep=.\s*", last)):
                    yield row

    def _wrong_encoding(self, line: int) -> ShardError:
        encoding = self.options.csv.encoding.upper()
        return self._unreadable(
            f"line {line} is not {encoding}; set csv.encoding (`init --encoding`), such as cp932, or save as CSV UTF-8"
        )


def _stripped(row: _Row) -> list[str]:
    return [cell.strip() for cell in row.cells]


def _fullest(rows: list[tuple[str, _Row]], tops: dict[str, list[_Row]]) -> tuple[str, _Row]:
    """The first row that is as wide as the last, with the delimiter that splits most rows into that many cells."""

    def even_rows(delimiter: str) -> int:
        widths = [len(row.cells) for row in tops[delimiter] if not row.damage]
        return widths.count(widths[-1]) if widths[-1] > 1 else 0

    delimiter = max(dict.fromkeys(delimiter for delimiter, _ in rows), key=even_rows)
    top = [row for one, row in rows if one == delimiter]
    is_even = even_rows(delimiter) > len(top) / 2
    return delimiter, next((row for row in top if is_even and row.filled > top[-1].filled / 2), top[0])
