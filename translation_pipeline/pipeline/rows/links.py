"""A value that occurs in two places of a row is one value: a link.

One that a program must match stays as it is everywhere. Any other is translated once, and that stands everywhere.
This finds a row's links; `agreement` makes its translations agree with them, or says where they do not.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import regex

from translation_pipeline.corpus.fields import answers, calls
from translation_pipeline.corpus.fields.calls import ToolValue
from translation_pipeline.corpus.fields.codes import Kind
from translation_pipeline.corpus.fields.paths import FieldSelector, SourceText
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.fields.shape import RowShape
from translation_pipeline.finding import Check
from translation_pipeline.pipeline.rows.literals import literals
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.quality.rows.links import LINK, NAMES, TOOL_CALL, essence
from translation_pipeline.settings import Settings
from translation_pipeline.text.function_words import FUNCTION_WORDS
from translation_pipeline.text.protect import mentions
from translation_pipeline.text.protect.mentions import whole

_LONGEST_QUOTED = 1000


class Link(NamedTuple):
    value: str
    check: Check
    pattern: str  # of its places within a text
    quoting: tuple[int, ...] = ()  # the texts that have it
    equal: tuple[int, ...] = ()  # the texts that are it; the first gives the translation
    is_kept: bool = False
    is_masked: bool = True  # otherwise it is only checked
    severity: Severity = Severity.FLAG


class Links(NamedTuple):
    each: Sequence[Link] = ()
    values: Sequence[SourceText] = ()  # free text in calls and results; these follow the row's other texts
    given: Mapping[str, str] = {}  # the translations of such values that need no model
    findings: Sequence[tuple[str, Finding]] = ()  # that the source alone shows, each with its column
    has_offsets: bool = False


class Earlier(NamedTuple):
    """What the output says of the calls and results of this very row."""

    translations: Mapping[str, str]
    is_left: Callable[[ToolValue], bool]  # whether one that it has not translated stands so
    call_severity: Severity | None  # of its note on a call that quotes the chat, if it has one


class LinkFinder:
    def __init__(
        self, row: SourceRow, texts: Sequence[SourceText], proses: Sequence[str], shape: RowShape, settings: Settings
    ) -> None:
        """`proses` has what each text says outside its code."""
        self._row, self._texts, self._shape, self._settings = row, list(texts), shape, settings
        self._proses, self._lowered = proses, [one.lower() for one in proses]
        self._links: dict[str, Link] = {}
        self._given: dict[str, str] = {}
        self._findings: list[tuple[str, Finding]] = []

    def links(self, earlier: Earlier | None) -> Links:
        count, row = len(self._texts), self._row
        self._literals()
        spans = []
        if count > 1 or row.others:
            spans = answers.offsets(row.values, [one.value for one in self._texts])
            self._spans(spans)
            self._answers()
            self._untranslated_answers()
        if row.tool_values:
            self._tools(earlier)
        return Links(list(self._links.values()), self._texts[count:], self._given, self._findings, bool(spans))

    def _add(self, link: Link) -> None:
        """The first link of a value counts, so what a program must match is never translated."""
        if (link.quoting or link.equal) and link.value not in self._links:
            self._links[link.value] = link

    def _having(self, value: str, pattern: str, among: Callable[[SourceText], object] = bool) -> tuple[int, ...]:
        lowered = value.lower()
        found = ((at, text) for at, text in enumerate(self._texts) if among(text) and lowered in text.value.lower())
        return tuple(at for at, text in found if regex.search(pattern, text.value))

    def _literals(self) -> None:
        prompts = [prompt for at in range(len(self._texts)) for prompt in self._shape.prompts(at)]
        found: dict[str, Link] = {}
        for one in literals(self._row, self._texts, "\n".join(self._proses), prompts):
            other = found.get(one.value)
            pattern = f"{other.pattern}|{one.pattern}" if other else one.pattern
            # A chat may say in its own language what a call says in a code.
            quoting = self._having(one.value, pattern, _is_about_tools if one.is_of_schema else bool)
            found[one.value] = Link(one.value, NAMES, pattern, quoting, is_kept=True, is_masked=one.is_masked)
        for link in found.values():
            self._add(link)

    def _spans(self, offsets: Sequence[answers.Offset]) -> None:
        for offset in offsets:
            if (words := (offset.words or "").strip()) and any(map(str.isalpha, words)):
                is_whole = re.compile(whole(words)).match(self._texts[offset.text].value, offset.start)
                pattern = whole(words) if is_whole else re.escape(words)
                equal = tuple(at for at, text in enumerate(self._texts) if text.value.strip() == words)
                self._add(Link(words, LINK, pattern, (offset.text, *equal), equal, is_kept=not equal))

    def _answers(self) -> None:
        groups = sorted(self._shape.choices, key=len)
        choices = {essence(self._texts[at].value): at for group in groups for at in reversed(group)}
        own = {at for group in groups[-1:] for at in group}
        for at, text in enumerate(self._texts):
            is_keyword = answers.is_checker(text.column) and not answers.is_answer(text.path)
            is_answer, value = is_keyword or answers.is_answer(text.path), text.value.strip()
            if not (choices or is_answer) or at in own or text.is_tool or not any(map(str.isalpha, value)):
                continue
            choice = choices.get(essence(answers.bare(value)), at)
            if is_answer and answers.is_words(value):
                self._word_answer(at, choice, is_keyword)
            elif choice != at:
                self._add(Link(value, LINK, "", equal=(choice, *self._equal(value, choice))))
            elif is_answer and " " not in value and "\n" not in value:  # such as 2xy or ABC
                self._add(Link(value, NAMES, rf"\A\s*{re.escape(value)}", (at,), is_kept=True))

    def _word_answer(self, at: int, choice: int, is_keyword: bool) -> None:
        """A word such as `even` or `east` is the answer only where it stands as one. A name or a phrase always is."""
        value = answers.bare(self._texts[at].value)
        words = value.lower().split()
        is_telling = not FUNCTION_WORDS.issuperset(words) and (len(words) > 1 or value[0].isupper())
        pattern = mentions.as_answer(value)
        if is_keyword or (is_telling and words != ["yes"]):
            pattern += f"|{mentions.anywhere(value, is_keyword)}"
        equal = (*[choice] * (choice != at), *self._equal(value, choice if choice != at else -1))
        rivals = {one for group in self._shape.choices if choice in group for one in group}
        quoting = [one for one in self._having(value, pattern) if one not in equal and one not in rivals]
        # Asked for as the words within the other texts are, it costs no request of its own.
        if quoting and choice == at:
            quoting += [one for one in equal if self._texts[one].value.strip() == value]
        if len({*quoting, *equal}) > 1:
            self._add(Link(value, LINK, pattern, tuple(quoting), equal))

    def _equal(self, value: str, but: int) -> list[int]:
        return [at for at, text in enumerate(self._texts) if at != but and essence(text.value) == essence(value)]

    def _untranslated_answers(self) -> None:
        """A reply in the target language cannot match these. One that `keep` names is meant so, and stays."""
        choices = {essence(self._texts[at].value) for group in self._shape.choices for at in group}
        for column, cell in self._row.others.items():
            for path, answer in (
                answers.fields(cell, column) if answers.is_checker(column) or answers.is_answer(column) else ()
            ):
                if not (answers.is_answer(path) and answers.is_words(answer)):
                    continue
                value = answers.bare(answer)
                if value in self._links and self._links[value].check == NAMES:
                    continue
                if FieldSelector("", keep=self._settings.keep).keeps(path) and essence(value) not in choices:
                    pattern = mentions.as_answer(value)
                    self._add(Link(value, NAMES, pattern, self._having(value, pattern), is_kept=True))
                else:
                    detail = f"the answer {value[:40]!r} is not translated with its question; add {path} to columns"
                    self._findings.append(("", LINK.finding(detail)))
                    break

    def _tools(self, earlier: Earlier | None) -> None:
        row, settings = self._row, self._settings
        places: dict[str, list[ToolValue]] = {}
        for value in row.tool_values:
            places.setdefault(value.text, []).append(value)
        listed = set(calls.schema_words(list(row.values.values())))
        schemas = calls.schemas(row.values)
        existing = {
            one.text: theirs
            for column, cell in row.cells.items()
            for one, theirs in calls.paired_values(column, cell.value, cell.existing_value)
            if theirs.strip() and theirs != one.text
        }
        written, linked = earlier.translations if earlier else {}, list[tuple[str, str]]()
        for text, own in places.items():
            is_kept = any(one.is_kept_by(row.cells[one.keys[0]].selector, settings.keep.roles) for one in own)
            if is_kept or text in self._links:
                continue
            is_named = any(one.is_named_by(settings.columns) for one in own)
            kind = Kind.FREE if is_named else Kind.CODE if text in listed else _kind(row, own, schemas)
            is_open = is_named or settings.tool_arguments != "keep"
            if kind is Kind.CODE and not (is_open and text in written):
                continue
            if kind is Kind.CODE and not own[0].is_result:
                self._findings.append((own[0].keys[0], TOOL_CALL.finding(f"the code {text[:40]!r} is translated")))
            pattern = mentions.anywhere(text) if _may_be_quoted(text) else ""
            is_quoted = bool(pattern) and self._is_in_chat(text, pattern)
            is_wanted = kind is Kind.FREE or (kind is Kind.NAME and is_quoted)
            is_left = earlier and text not in written and all(map(earlier.is_left, own))
            if text in existing:
                self._given[text] = existing[text]
            elif is_open and text in written and _only_echoes(text, written):
                self._given[text] = written[text]
                continue
            elif is_open and (text in written or (is_wanted and not is_left and settings.translators)):
                self._texts.append(SourceText(text, own[0].keys[:1], is_value=True))
            else:
                severity = (
                    Severity.NOTE if not is_open else earlier.call_severity if earlier and is_left else Severity.FLAG
                )
                if is_quoted and is_wanted and severity is not None and not own[0].is_result:
                    quoting = self._having(text, pattern, _is_users)
                    self._add(Link(text, TOOL_CALL, pattern, quoting, (), True, False, severity))
                continue
            linked += [(text, pattern)] * is_quoted
        for text, pattern in linked:
            quoting = self._having(text, pattern, lambda one: not _is_about_tools(one))
            equal = sorted((at for at in quoting if self._texts[at].value == text), reverse=True)
            self._add(Link(text, TOOL_CALL, pattern, quoting, tuple(equal)))

    def _is_in_chat(self, value: str, pattern: str) -> bool:
        lowered = value.lower()
        return any(
            lowered in own and not _is_about_tools(text) and regex.search(pattern, prose)
            for text, prose, own in zip(self._texts, self._proses, self._lowered, strict=False)
        )


def _kind(row: SourceRow, places: Sequence[ToolValue], schemas: str) -> Kind:
    """What is a code in one place is one in all."""
    is_unmentioned = bool(schemas) and places[0].text.lower() not in schemas
    kinds = {row.field_values.kind(one, is_unmentioned and one.tool.lower() in schemas) for one in places}
    return next(one for one in (Kind.CODE, Kind.FREE, Kind.NAME, Kind.UNCERTAIN) if one in kinds)


def _may_be_quoted(text: str) -> bool:
    is_line = len(text) <= _LONGEST_QUOTED and text.isprintable() and text == text.strip()
    return is_line and bool(text) and text.lower() not in FUNCTION_WORDS


def _only_echoes(text: str, written: Mapping[str, str]) -> bool:
    """Whether the output has this value as it was, but for other values within it."""
    translation = written[text]
    for source in sorted(written.keys() - {text}, key=len, reverse=True):
        translation = translation.replace(written[source], source)
    return translation == text


def _is_about_tools(text: SourceText) -> bool:
    return text.role == "system" or text.is_tool or text.keys[-1] == "description"


def _is_users(text: SourceText) -> bool:
    return text.role in (None, "user") and not (text.is_value or _is_about_tools(text))
