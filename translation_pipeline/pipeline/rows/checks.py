"""The checks that need more of a row than one segment."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from translation_pipeline import quality
from translation_pipeline.corpus.corrections import twins
from translation_pipeline.corpus.fields import calls
from translation_pipeline.corpus.fields.paths import values_at
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.pipeline.rows.texts import TranslatedText
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings

_SYNTAX = re.compile(r"\w\(.*\)|\breturn\b|^\s*[\[{]")
_TURN = re.compile(r"^(?:Human|User|Assistant) ?[:：]", re.I | re.M)


def language_bound(row: Row, settings: Settings) -> tuple[str, Finding] | None:
    """For a prompt that asks for something that only its source language can do. With its column."""
    for index, text in enumerate(row.texts):
        for prompt in () if text.correction else row.shape.prompts(index):
            if finding := quality.language_bound(prompt, settings.source_lang, settings.target_lang):
                return text.source.column, finding
    return None


def quoted_names(row: SourceRow, texts: Sequence[Text]) -> tuple[Text, ...]:
    """Gives each text the words that its prose quotes from the row's code or tools."""
    quoted = [{name for one in text.document.segments for name in quality.quoted_words(one.text)} for text in texts]
    if not any(quoted):
        return tuple(texts)
    values = [cell.value for cell in row.cells.values()]
    listed = set(calls.schema_words([values, list(row.code)]))
    echoed = {argument for _, argument in calls.arguments(values)}
    prose = "\n".join(one.text for text in texts for one in text.document.segments)
    programs = (one for one in values_at(list(row.code), "") if isinstance(one, str) and _SYNTAX.search(one))
    whole = "\n".join([*(text.source.value for text in texts), *programs])
    names = {
        name
        for name in set().union(*quoted)
        if name in listed or (name not in echoed and _is_in_code(name, whole, prose))
    }
    return tuple(text._replace(names=frozenset(own & names)) for text, own in zip(texts, quoted, strict=True))


def _is_in_code(name: str, whole: str, prose: str) -> bool:
    """Whether the row has it as a literal, a call or a class more often than its prose does."""
    if whole.count(name) <= prose.count(name):
        return False
    used = re.compile(rf"""["']{re.escape(name)}["']|\b{re.escape(name)}\(|\bclass {re.escape(name)}\b""")
    return len(used.findall(whole)) > len(used.findall(prose))


def row_findings(
    row: Row, texts: Sequence[TranslatedText], finals: Mapping[str, Any], settings: Settings
) -> Iterator[tuple[str, Finding]]:
    """Each with its column. `finals` has the translated cells. A person's texts must agree like any others."""
    if settings.language_bound == "flag" and (bound := language_bound(row, settings)):
        yield bound
    for choices in row.shape.choices if len(texts) > 1 else ():
        pairs = [(row.texts[at].source.value, final) for at in choices if (final := texts[at].final) is not None]
        if pairs and (finding := quality.equal_choices(*zip(*pairs, strict=True))):
            yield row.texts[choices[0]].source.column, finding
    for column, final in finals.items():
        yield from ((column, finding) for finding in _disagreeing(row, texts, column, final, settings))
    for chosen, rejected in row.shape.pairs if len(texts) > 1 else ():
        yield from (("", finding) for finding in _shifted(row, texts, chosen, rejected))


def _disagreeing(
    row: Row, texts: Sequence[TranslatedText], column: str, final: Any, settings: Settings
) -> Iterator[Finding]:
    """Arguments of a tool call that quote the chat in its source language."""
    if not (found := list(calls.arguments(final))):
        return
    is_wanted = settings.tool_arguments == "translate"
    listed = set(calls.schema_words([final, list(row.source.code)])) if is_wanted else set()
    arguments = [one for key, one in found if not is_wanted or (calls.is_words(key, one) and one not in listed)]
    turns = [
        at for at, text in enumerate(row.texts) if text.source.column == column and text.source.role in (None, "user")
    ]
    sides = (
        [source for at in turns for source, _ in texts[at].pairs],
        [one for at in turns for _, one in texts[at].pairs],
    )
    for at in (at for at in turns if row.texts[at].correction):
        sides[0].append(row.texts[at].source.value)
        sides[1].append(texts[at].final or "")
    if finding := quality.translated_arguments(arguments, *sides):
        yield replace(finding, severity=Severity.FLAG) if is_wanted else finding


def _shifted(row: Row, texts: Sequence[TranslatedText], *sides: list[int]) -> Iterator[Finding]:
    """A preference model learns whatever tells the sides apart, so translating must not shift that."""
    sources, finals = (
        [[row.texts[at].source.value for at in side] for side in sides],
        [[texts[at].final for at in side] for side in sides],
    )
    if None in finals[0] + finals[1]:
        return
    if finals[0] == finals[1] and sources[0] != sources[1]:
        yield Finding("pair", "chosen and rejected differ, but their translations are equal")
    if (turn := _diverging_turn(row, texts, *sides)) is not None:
        yield Finding("pair", f"chosen and rejected share {turn[:40]!r}, but its translations differ")
    # What both sides have, such as their prompt, shifts nothing.
    prose = [
        {one.text for at in side for one in row.texts[at].document.segments} | set(own)
        for side, own in zip(sides, sources, strict=True)
    ]
    reverted = [any(texts[at].reverted - other for at in side) for side, other in zip(sides, prose[::-1], strict=True)]
    if reverted[0] != reverted[1]:
        yield Finding("pair", f"only the refinement of {'chosen' if reverted[0] else 'rejected'} was reverted")


def _diverging_turn(row: Row, texts: Sequence[TranslatedText], *sides: list[int]) -> str | None:
    """Of the turns with which both sides begin, the first that has two translations, also in a `prompt` column."""
    others = {at: group for group in twins([text.source for text in row.texts]) for at in group}
    for at, other in zip(*sides, strict=False):
        sources: list[str] = [row.texts[one].source.value for one in (at, other)]
        if sources[0] != sources[1]:
            return _diverging_in_transcripts(sources, [texts[one].final or "" for one in (at, other)])
        if len({texts[one].final for one in others.get(at, ())} - {None}) > 1:
            return sources[0]
    return None


def _diverging_in_transcripts(sources: list[str], finals: list[str]) -> str | None:
    """Each side may be a whole chat in one string."""
    turns: list[list[str]] = [[turn.strip() for turn in _TURN.split(text)] for text in (*sources, *finals)]
    if (len(turns[0]), len(turns[1])) != (len(turns[2]), len(turns[3])):
        return None
    shared = takewhile(lambda at: turns[0][at] == turns[1][at], range(min(map(len, turns))))
    return next((turns[0][at] for at in shared if turns[2][at] != turns[3][at]), None)
