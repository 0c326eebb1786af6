"""Gives each link one translation in all of its places, and reports the places that cannot have it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from translation_pipeline.corpus.fields.answers import bare
from translation_pipeline.pipeline.rows.links import Link
from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.pipeline.rows.texts import TranslatedText
from translation_pipeline.quality import Finding
from translation_pipeline.quality.rows.links import LINK, TOOL_CALL, essence

_QUOTATION = re.compile(
    r"\"([^\"\n]+)\"|“([^”\n]+)”|「([^」\n]+)」|『([^』\n]+)』|«([^»\n]+)»|(?<!\w)'([^'\n]+)'(?!\w)"
)


class Agreement(NamedTuple):
    texts: list[TranslatedText]
    values: dict[str, str]  # the translations for calls and results
    findings: list[tuple[str, Finding]]  # each with its column


def agreed(row: Row, made: Sequence[TranslatedText]) -> Agreement:
    texts, values, findings = list(made), dict(row.links.given), list(row.links.findings)
    for link in row.links.each:
        if (translation := link.value if link.is_kept else _translation(link, row, texts)) is None:
            continue
        if not link.is_kept:
            _spread(link, translation, row, texts)
            values |= {link.value: translation} if link.check == TOOL_CALL else {}
        findings += _disagreements(link, translation, row, texts)
    own = zip(row.texts, texts, strict=True) if row.links.values else ()
    finals = {text.source.value: one.final for text, one in own if text.source.is_value and one.final is not None}
    return Agreement(texts, finals | values, _first_of_each(findings))


def _is_given(text: Text) -> bool:
    """By a person or an existing translation, so that it is checked and never changed."""
    return bool(text.correction or (text.existing and not text.is_written))


def _translation(link: Link, row: Row, texts: Sequence[TranslatedText]) -> str | None:
    """A person's before an existing one, and that before a model's."""
    equal = sorted(link.equal, key=lambda at: (not row.texts[at].correction, not _is_given(row.texts[at])))
    wholes = (bare(final) if link.check == LINK else final for at in equal if (final := texts[at].final))
    within = (dict(texts[at].arguments).get(link.value) for at in link.quoting)
    known = row.links.given.get(link.value) or next(wholes, None) or next(filter(None, within), None)
    given = [at for at in link.quoting if _is_given(row.texts[at])]
    if (equal and _is_given(row.texts[equal[0]])) or all(known and known in (texts[at].final or "") for at in given):
        return known
    quoted = (_in_same_quotation(link.value, row.texts[at].source.value, texts[at].final or "") for at in given)
    return known if link.value in row.links.given else next(filter(None, quoted), known)


def _in_same_quotation(value: str, source: str, translation: str) -> str | None:
    """Where a text has one quotation, and that is the value, its translation's one quotation is the value's."""
    ours, theirs = ([one[one.lastindex or 0] for one in _QUOTATION.finditer(side)] for side in (source, translation))
    return theirs[0] if len(ours) == len(theirs) == 1 and essence(ours[0].rstrip(",")) == essence(value) else None


def _spread(link: Link, translation: str, row: Row, texts: list[TranslatedText]) -> None:
    finals = [final for at in link.equal if (final := texts[at].final) and bare(final) == bare(translation)]
    for at in (at for at in dict.fromkeys((*link.equal, *link.quoting)) if not _is_given(row.texts[at])):
        text, source = texts[at], row.texts[at].source.value
        if at in link.equal:
            final = finals[0] if finals else translation
            if text.final is None and finals:  # its own reply is not needed
                texts[at] = next(texts[one] for one in link.equal if texts[one].final == final)
            elif text.final is not None:
                texts[at] = text._replace(final=final)
            continue
        own = dict(text.arguments).get(link.value)
        # If the translation has those words more often than the source, some of them mean something else.
        if own and text.final and text.final.count(own) <= source.lower().count(link.value.lower()):
            texts[at] = text._replace(final=text.final.replace(own, translation))


def _disagreements(
    link: Link, translation: str, row: Row, texts: Sequence[TranslatedText]
) -> Iterator[tuple[str, Finding]]:
    value, wanted = link.value[:40], essence(translation)
    for at in (*link.equal, *link.quoting):
        text, final = row.texts[at], texts[at].final
        if final is None or (
            essence(bare(final)) == essence(bare(wanted)) if at in link.equal else _has(final, link, wanted)
        ):
            continue
        if not link.is_kept and at not in link.equal and link.value not in text.quotes:  # it is only in its code
            continue
        if link.check == TOOL_CALL and link.is_kept:
            detail = f"the argument {value!r} quotes text that is now translated"
        elif link.is_kept:
            detail = f"{value!r} is translated, though a program must match it"
        else:
            detail = f"{value!r} is {translation[:40]!r} in one place, and not in another"
        yield text.source.column, link.check.finding(detail, link.severity, [link.value])


def _has(final: str, link: Link, wanted: str) -> bool:
    """A last box that still holds the source's word would be compared with the translated answer."""
    boxed = final.rpartition("\\boxed")[2].partition("}")[0] if "\\boxed" in final else ""
    is_boxed = link.check == LINK and wanted != essence(link.value) and boxed.endswith(f"{{{link.value}")
    return wanted in essence(final) and not is_boxed


def _first_of_each(findings: list[tuple[str, Finding]]) -> list[tuple[str, Finding]]:
    return list({(column, one.check, one.severity): (column, one) for column, one in reversed(findings)}.values())[::-1]
