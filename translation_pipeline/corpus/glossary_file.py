"""Reads a glossary as a spreadsheet saves it."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from babel import Locale, UnknownLocaleError

from translation_pipeline import languages
from translation_pipeline.errors import SettingsError

_SOURCE_NAMES = {"source", "src", "term", "original", "原文", "原語", "用語"}
_TARGET_NAMES = {"target", "tgt", "translation", "translated", "訳", "訳語", "訳文", "翻訳"}
_OTHER_LABELS = {"id", "key", "value", "word", "meaning", "definition", "from", "to", "before", "after", "単語", "意味"}
_PLAIN_WORDS = re.compile("(?:[A-Za-z][a-z]*+[ _]?)(?:(?<=[ _])[A-Za-z][a-z]*+[ _]?)*+")  # unlike `PostgreSQL` or `k8s`
_FILLER = re.compile("(?:term|text|language|word|phrase)s?")
_TITLE = re.compile(" |glossar|terms|用語", re.IGNORECASE)
_TOP_ROWS = 10  # where a header is looked for
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|N/A)")


@dataclass(frozen=True)
class _Table:
    """The file as read with one delimiter."""

    rows: dict[int, list[str]]  # by number, without the empty ones
    fault: str = ""


@dataclass(frozen=True)
class _Columns:
    source: int
    target: int
    first_row: int
    header: list[str] | None = None


def read_glossary(path: Path, source_lang: str, target_lang: str) -> list[tuple[str, str]]:
    """Terms and their translations, in the file's order. A term with no translation is kept as it is."""
    try:
        text = _read(path)
        delimiters = "\t" if path.suffix.lower() == ".tsv" and "\t" in text else "\t,;"
        tables = [_parse(text, delimiter) for delimiter in delimiters]
        readings = [(table, _header(table, source_lang, target_lang)) for table in tables]
        table, header = max(readings, key=lambda reading: (reading[1] is not None, _regularity(reading[0])))
        if table.fault:
            raise ValueError(table.fault)
        return _terms(table, header or _first_two_columns(table, source_lang, target_lang))
    except ValueError as error:
        raise SettingsError(f"the glossary {path}: {error}") from error


def _read(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"row {row} is not UTF-8. Save the file as CSV UTF-8.") from error
    if "\0" in text:
        raise ValueError("it is not UTF-8 text. Save the file as CSV UTF-8.")
    return text


def _parse(text: str, delimiter: str, *, quoted: bool = True) -> _Table:
    # Strict reading, so that an unclosed quotation mark cannot swallow rows, allows no space after a closing one.
    lines = io.StringIO(re.sub(rf'(?m)(?<=") +(?={delimiter}|$)', "", text))
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    rows = {}
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(map(str.strip, cells)) and not cells[0].startswith(("# ", "sep=")):
                rows[number] = [" ".join(cell.split()) for cell in cells]
    except csv.Error as error:
        if quoted and delimiter == "\t" and "\t" in text:  # many programs write TSV with no quoting
            return _parse(text, delimiter, quoted=False)
        return _Table(rows, f"row {number + 1} has a stray or unclosed quotation mark ({error})")
    return _Table(rows)


def _regularity(table: _Table) -> int:
    """How many rows have the commonest number of cells, if that is more than one."""
    return max(Counter(len(cells) for cells in table.rows.values() if len(cells) > 1).values(), default=0)


def _header(table: _Table, source_lang: str, target_lang: str) -> _Columns | None:
    for number, cells in list(table.rows.items())[:_TOP_ROWS]:
        source = _column(cells, source_lang, target_lang, _SOURCE_NAMES)
        target = _column(cells, target_lang, source_lang, _TARGET_NAMES)
        if source is not None and target is not None and source != target:
            return _Columns(source, target, number + 1, cells)
    return None


def _column(cells: list[str], language: str, other: str, roles: set[str]) -> int | None:
    """The column named by its exact language, else by the language's base, else by its role."""
    names = [cell.casefold().replace("_", "-") for cell in cells]
    words = [set(re.findall(r"\w+", name)) for name in names]
    spellings = _spellings(language, other)
    for fits in (
        [name in (language.casefold(), languages.name(language).casefold()) for name in names],
        [name in spellings for name in names],
        [bool(each & spellings) and len(each) <= 3 and _is_label(each - spellings) for each in words],
        [
            bool(each & roles) and _is_label(each) and not (roles is _SOURCE_NAMES and each & _TARGET_NAMES)
            for each in words
        ],
    ):
        if any(fits):
            return fits.index(True)
    return None


def _is_label(words: set[str]) -> bool:
    """`Source term` and `ja-JP` are labels, and `source map` is a term."""
    return all(word in _SOURCE_NAMES | _TARGET_NAMES or len(word) == 2 or _FILLER.fullmatch(word) for word in words)


def _spellings(language: str, other: str) -> set[str]:
    """Its code, and its name in English and in both languages of the pair."""
    code = languages.base(language)
    names = {code, languages.name(code)}
    for speaker in (code, languages.base(other)):
        with suppress(UnknownLocaleError):
            names.add(Locale(speaker).languages.get(code, code))
    return {name.casefold() for name in names}


def _first_two_columns(table: _Table, source_lang: str, target_lang: str) -> _Columns:
    """With no header, the first two columns that hold anything but row numbers."""
    rows = table.rows
    for number, cells in list(rows.items())[:_TOP_ROWS]:
        if sum(map(_names_a_column, cells)) >= 2 and len(set(cells)) > 1:
            raise ValueError(
                f"the header in row {number} lacks a column for {source_lang} or for {target_lang}. "
                "Name the two columns by those codes, or source and target."
            )
        if sum(map(bool, cells)) > 1:
            break
    used = sorted({index for cells in rows.values() for index, cell in enumerate(cells) if cell and not cell.isdigit()})
    source, target = [*used, *range(max(used, default=0) + 1, max(used, default=0) + 3)][:2]
    filled = [(cells[source], cells[target]) for cells in rows.values() if len(cells) > target and cells[target]]
    backwards = sum(right.isascii() and not re.search("[A-Za-z]", left) for left, right in filled)
    if languages.script(source_lang) == "Latn" != languages.script(target_lang) and backwards > len(filled) / 2:
        raise ValueError(
            f"the first column is not {source_lang}. Add a header row, such as {target_lang},{source_lang}."
        )
    number, top = next(((number, cells) for number, cells in rows.items() if sum(map(bool, cells)) > 1), (0, []))
    if filled and _may_be_header(top, filled, len(used), source_lang, target_lang):
        raise ValueError(
            f"row {number} ({', '.join(top)}) may be a header, but does not say which column holds the terms. "
            f"Head the two columns {source_lang} and {target_lang}, or source and target."
        )
    return _Columns(source, target, _last_title_row(table) + 1)


def _may_be_header(top: list[str], pairs: list[tuple[str, str]], columns: int, source: str, target: str) -> bool:
    """Whether the first row is unlike a term with its translation."""
    (term, translation), *others = pairs
    if sum(cell.casefold() in _OTHER_LABELS | _SOURCE_NAMES | _TARGET_NAMES for cell in set(top)) > 1:
        return True
    if term == translation:
        return False
    if (languages.script(source) == "Latn") == (languages.script(target) == "Latn"):
        return columns > 2  # nothing shows which two of them are meant
    latin, other = (term, translation) if languages.script(source) == "Latn" else (translation, term)
    if not re.search("[A-Za-z0-9]", latin):
        return True
    are_plain_words = all(_PLAIN_WORDS.fullmatch(cell) for cell in (term, translation))
    stands_out = sum(not "".join(pair).isascii() for pair in others) > len(others) / 2
    return other.isascii() and (columns > 2 or (are_plain_words and stands_out))


def _last_title_row(table: _Table) -> int:
    """With no header, a title differs from a term that is kept only by the empty row below it."""
    last = 0
    for number, cells in table.rows.items():
        if sum(map(bool, cells)) > 1:
            return last
        if number + 1 not in table.rows and _TITLE.search("".join(cells)):
            last = number
    return 0


def _names_a_column(cell: str) -> bool:
    name = cell.casefold()
    known = Locale("en").languages
    is_language = (re.split("[-_]", name)[0] in known and len(name) in (2, 5)) or cell.title() in known.values()
    return is_language or name in _SOURCE_NAMES | _TARGET_NAMES


def _terms(table: _Table, columns: _Columns) -> list[tuple[str, str]]:
    seen: dict[str, tuple[int, str]] = {}
    header = columns.header
    for number, cells in table.rows.items():
        if number < columns.first_row or cells == header:
            continue
        source, target = (cells[index] if index < len(cells) else "" for index in (columns.source, columns.target))
        if target and not source:
            raise ValueError(f"row {number} has the translation {target!r} but no term")
        if header and target.isascii() and target not in ("", source) and not "".join(cells[len(header) :]).isascii():
            raise ValueError(
                f"row {number} has more cells than the header. Put a term that holds the delimiter in quotes."
            )
        if _SPREADSHEET_ERROR.fullmatch(source) or _SPREADSHEET_ERROR.fullmatch(target):
            raise ValueError(f"row {number} holds a spreadsheet's error value in place of a term")
        if source:
            earlier, translation = seen.setdefault(source, (number, target or source))
            if translation != (target or source):
                raise ValueError(
                    f"row {number} translates {source!r} as {target or source!r}, but row {earlier} as {translation!r}"
                )
    if not seen:
        raise ValueError("it holds no terms")
    return [(source, target) for source, (_, target) in seen.items()]
