"""The checks that need more of a row than one segment."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from translation_pipeline import quality
from translation_pipeline.corpus.corrections import twins
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.rows.texts import TranslatedText
from translation_pipeline.quality import Finding
from translation_pipeline.quality.rows import links
from translation_pipeline.settings import Settings

_TURN = re.compile(r"^(?:Human|User|Assistant) ?[:：]", re.I | re.M)


def language_bound(row: Row, settings: Settings) -> tuple[str, Finding] | None:
    """For a prompt that asks for something that only its source language can do. With its column."""
    for index, text in enumerate(row.texts):
        for prompt in () if text.correction else row.shape.prompts(index):
            if finding := quality.language_bound(prompt, settings.source_lang, settings.target_lang):
                return text.source.column, finding
    return None


def row_findings(row: Row, texts: Sequence[TranslatedText], settings: Settings) -> Iterator[tuple[str, Finding]]:
    """Each with its column. A person's texts must differ like any others."""
    if settings.language_bound == "flag" and (bound := language_bound(row, settings)):
        yield bound
    if len(texts) < 2:
        return
    for check, groups in ((links.CHOICES, row.shape.choices_with_answers), (links.PAIR, row.shape.rivals)):
        for group in groups:
            pairs = [(row.texts[at].source.value, final) for at in group if (final := texts[at].final) is not None]
            if finding := links.merged(check, pairs):
                yield row.texts[group[0]].source.column, finding
    for chosen, rejected in row.shape.pairs:
        yield from (("", finding) for finding in _shifted(row, texts, chosen, rejected))


def _shifted(row: Row, texts: Sequence[TranslatedText], *sides: list[int]) -> Iterator[Finding]:
    """A preference model learns whatever tells the sides apart, so translating must not shift that."""
    sources, finals = (
        [[row.texts[at].source.value for at in side] for side in sides],
        [[texts[at].final for at in side] for side in sides],
    )
    if None in finals[0] + finals[1]:
        return
    if finals[0] == finals[1] and sources[0] != sources[1]:
        yield links.PAIR.finding("chosen and rejected differ, but their translations are equal")
    if (turn := _diverging_turn(row, texts, *sides)) is not None:
        yield links.PAIR.finding(f"chosen and rejected share {turn[:40]!r}, but its translations differ")
    # What both sides have, such as their prompt, shifts nothing.
    prose = [
        {one.text for at in side for one in row.texts[at].document.segments} | set(own)
        for side, own in zip(sides, sources, strict=True)
    ]
    reverted = [any(texts[at].reverted - other for at in side) for side, other in zip(sides, prose[::-1], strict=True)]
    if reverted[0] != reverted[1]:
        yield links.PAIR.finding(f"only the refinement of {'chosen' if reverted[0] else 'rejected'} was reverted")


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
