"""Takes a source and a whole translation of it apart, into the smallest units that belong together."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from translation_pipeline.finding import Finding
from translation_pipeline.text.align.conservation import differences, equal_pairs, exchanges, is_slip, left_over
from translation_pipeline.text.align.layout import Kept, Layout, Line, atoms_of, with_atoms, with_list_markers
from translation_pipeline.text.align.order import disorder
from translation_pipeline.text.align.pairing import divided, groups_of, pair_lines
from translation_pipeline.text.align.placing import placed, written
from translation_pipeline.text.document import CommentedCode, Document, SegmentedText, is_plain
from translation_pipeline.text.protect.spans import around
from translation_pipeline.text.segment.passage import MAX_CHARACTERS
from translation_pipeline.text.segment.segments import Segment
from translation_pipeline.text.segment.skeleton import ATOM
from translation_pipeline.units import shortened

_NUMBER = re.compile(r"(?:\$+|\\\()\s*(-?\d[\d,.]*?)[.,]?\s*(?:\$+|\\\))")  # a formula that is nothing else
# CommonMark sees no emphasis in `**注意：**まず`, since no space follows the punctuation.
_UNPARSED_EMPHASIS = re.compile(r"(\*{1,3}+)([^*\n]++)\1")
_ADDED_ANCHOR = re.compile(r" \{#[^{}\s]+\}$")
_SPACES = re.compile(r"[^\S\r\n]*")
_SURE_DISORDER = 4  # log odds
_PHRASE_SIGN = re.compile("[\x01\x05\x06][\x02\x03]+\x04")


class Unit(NamedTuple):
    """Lines of the source and their translation, as the checks take them."""

    segments: tuple[int, ...]  # the source's, which it covers
    source: Segment
    translation: str | None  # with the placeholders of `source`; None if it is missing
    findings: tuple[Finding, ...] = ()


def align(document: Document, translation: str, is_loose: bool = False) -> "Alignment":
    """A loose translation may move words across a formula. Raises TextError for one past the limits."""
    if not isinstance(document, SegmentedText):
        if is_plain(translation):
            return _PlainAlignment(document, translation)
        document = SegmentedText(document.source, document.options)
    return Alignment(Layout(document), translation, is_loose)


class Alignment:
    """Gap 0 comes before unit 0, and so on. A line that the source lacks belongs to a gap."""

    def __init__(self, source: Layout, translation: str, is_loose: bool) -> None:
        self.document, self.translation, self._is_loose = source.document, translation, is_loose
        self._options = options = source.document.options
        theirs = replace(options, source_lang=options.target_lang, glossary=None, mask_terms=False, context_chars=0)
        may_have_lists = is_loose and options.format == "markdown" and len(translation) <= MAX_CHARACTERS
        parsed = with_list_markers(translation, source.text) if may_have_lists else translation
        self._source, self._target = source, Layout(SegmentedText(parsed, replace(theirs, budget=10**9)))
        self._has_items = any(line.marker == "list item" for line in self._target.lines)
        adds_mark = any(translation.count(mark) > source.text.count(mark) for mark in "*_~")  # not `a*b*c` respaced
        self._may_add_emphasis = adds_mark and not any(line.has_emphasis for line in source.lines)
        self._pairs: list[tuple[list[Line], list[Line]]] = []
        self._gaps: defaultdict[int, list[Finding]] = defaultdict(list)
        groups = groups_of(source, is_loose), groups_of(self._target, is_loose)
        for ours, others in pair_lines(source, self._target, *groups):
            lines = source.lines[ours.start : ours.stop], self._target.lines[others.start : others.stop]
            if lines[0]:
                self._pairs.append(lines)
            elif lines[1]:
                self._gaps[len(self._pairs)].append(_about("changed", "added the", lines[1][0]))
        self.surplus = len(groups[1]) - len(groups[0])  # how many more blocks the translation has
        self.is_even = not (self.surplus or self._gaps) and all(theirs for _, theirs in self._pairs)
        self.disorder = 0.0  # the log odds that two of its blocks have been exchanged
        if is_loose and self.is_even:
            sides = ([with_atoms(pair[side]) for pair in self._pairs] for side in (0, 1))
            self.disorder = disorder(next(sides), next(sides), options.source_lang, options.target_lang)
        if self.disorder > _SURE_DISORDER:
            self._gaps[0].append(Finding("changed", "its blocks seem to be in another order"))
            self.is_even = False

    @cached_property
    def has_slip_between_units(self) -> bool:
        """The code or math there has a finding, but is nearly the source's."""
        return bool(self.findings) and is_slip(self._unpaired(0), self._unpaired(1))

    @cached_property
    def units(self) -> list[Unit]:
        return [self._unit(index, *pair) for index, pair in enumerate(self._pairs)]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """About what lies between the units."""
        return tuple(finding for _, found in sorted(self._faults[1].items()) for finding in found)

    @cached_property
    def _faults(self) -> tuple[dict[int, list[Finding]], dict[int, list[Finding]]]:
        """By the unit, and by the gap."""
        in_units: defaultdict[int, list[Finding]] = defaultdict(list)
        others = self._target, self._source
        for side, verb in enumerate(("lost or changed the", "added the")):
            spans = [(index, _span(pair[side])) for index, pair in enumerate(self._pairs) if pair[side]]
            for one in differences(self._unpaired(side), self._unpaired(1 - side), others[side]):
                before = bisect_right(spans, one.where.start, key=lambda each: each[1].start)
                index, where = spans[before - 1] if before else (-1, range(0))
                found = in_units[index] if one.where.start in where else self._gaps[index + 1]
                found.append(Finding("changed", f'{verb} {one.kind} "{_shown(one.text)}"'))
        return in_units, self._gaps

    def _unpaired(self, side: int) -> list[Kept]:
        """What is kept, but for the atoms that have their equal in their own unit."""
        paired = {pair[side].where for pairs in self._atom_pairs for pair in pairs}
        return [one for one in (self._source, self._target)[side].kept if one.where not in paired]

    @cached_property
    def _atom_pairs(self) -> list[list[tuple[Kept, Kept]]]:
        return [equal_pairs(atoms_of(ours), atoms_of(theirs)) for ours, theirs in self._pairs]

    def _unit(self, index: int, ours: list[Line], theirs: list[Line]) -> Unit:
        pairs = self._atom_pairs[index]
        placeholders = tuple(map(self._options.placeholder.format, range(1, len(pairs) + 1)))
        sides = [{pair[side]: name for pair, name in zip(pairs, placeholders, strict=True)} for side in (0, 1)]
        source = _prose(ours, sides[0])
        translation = _prose(theirs, sides[1], source)
        if self._is_loose and "*" not in source and any(line.has_emphasis for line in ours):
            translation = _UNPARSED_EMPHASIS.sub(r"\2", translation)
        terms = self._options.terms_in(source)
        findings = self._faults[0].get(index, []) if theirs else [_about("missing", "lost the", ours[0])]
        if theirs and not findings:
            findings = [*_other_block(ours[0], theirs[0], self._has_items), *_exchanged(ours, theirs)]
        if self._may_add_emphasis and any(line.has_emphasis for line in theirs):
            findings = [*findings, Finding("changed", "added emphasis, of which the source has none")]
        of_phrases = (one for at, indices in self._phrases if at in _span(ours) for one in indices)
        segments = (*(one for line in ours for one in line.segments), *of_phrases)
        return Unit(segments, Segment(source, placeholders, terms), translation if theirs else None, tuple(findings))

    @cached_property
    def _phrases(self) -> list[tuple[int, range]]:
        """Where each embedded phrase begins, and its segments."""
        document, first, found = self.document, len(self.document.chunks), []
        places = {one[0]: one.span() for one in _PHRASE_SIGN.finditer(document.hidden.text)} if document.phrases else {}
        for phrase, own in zip(document.hidden.phrases, document.phrases, strict=True):
            span = places.get(phrase.stand_in)
            at = document.hidden.in_source(range(*span)).start if span else document.source.find(phrase.source)
            found.append((at, range(first, first := first + len(own.segments))))
        return found

    def segment_translations(self) -> Sequence[str | None]:
        """For each segment, with its own placeholders. None where the translation does not tell."""
        found: list[str | None] = [None] * len(self.document.segments)
        phrases: dict[int, str] = {}
        if not all(one.is_delimited or one.opening is not None for one in self.document.hidden.phrases):
            return found
        # `A. スミス` for "by A. Smith" reads as an option. A marker that the source lacks is a part of its line.
        added = (one.where for one in left_over(self._source.kept, self._target.kept)[1] if one.kind == "marker")
        starts = {gap.end(): one.start for one in added if (gap := _SPACES.match(self.translation, one.stop))}
        for ours, theirs in self._pairs:
            if len(ours) == 1 and ours[0].segments and (at := _span(theirs)):
                for index, (text, own) in self._of_line(ours[0], range(starts.get(at.start, at.start), at.stop)):
                    found[index] = text
                    phrases |= own
        document, unplaced = self.document, self._target.document.hidden.phrases
        for number, (_, indices) in enumerate(self._phrases):
            words = phrases.get(number) or (unplaced[number].source if len(unplaced) == len(self._phrases) else None)
            if words and indices:
                found[indices.start : indices.stop] = _of_phrase(document.phrases[number], words)
        return found

    def _of_line(self, line: Line, where: range) -> Iterator[tuple[int, tuple[str, dict[int, str]]]]:
        document, text = self.document, self.translation[where.start : where.stop]
        text = text if "{#" in self._source.text else _ADDED_ANCHOR.sub("", text)
        chunks = [document.chunks[index] for index in line.segments]
        pattern = partial(written, document.hidden, chunks[0].skeleton)
        places, lines = [chunk.places for chunk in chunks], chunks[0].skeleton.text + "\n"
        start, stop = lines.rfind("\n", 0, places[0].start) + 1, lines.index("\n", places[-1].stop)
        between = [pattern(one) for one in around(places, start, stop)]
        sources = [document.segments[index].text for index in line.segments]
        parts = divided(text, sources, self._options.source_lang, self._options.target_lang)
        for number, part in enumerate(parts or ()):
            # What stands between two segments may have gone to either sentence.
            part = re.sub(rf"\A(?:{between[number]})", "", part, count=1) if between[number] else part
            part = re.sub(rf"(?:{between[number + 1]})\Z", "", part, count=1) if between[number + 1] else part
            if result := placed(part, {name: pattern(one) for name, one in chunks[number].masks.items()}):
                yield line.segments[number], result

    def mended(self, other: str, units: Collection[int]) -> str | None:
        """The translation, with these units and its faulty gaps taken from another. None if that lacks them."""
        fresh = Alignment(self._source, other, self._is_loose)
        if [ours for ours, theirs in fresh._pairs if theirs] != [ours for ours, _ in self._pairs]:
            return None
        parts = []
        for index in range(len(self._pairs) + 1):
            neighbours = self._pairs[max(index - 1, 0) : index + 1]
            is_sound = not self._faults[1].get(index) and all(theirs for _, theirs in neighbours)
            parts.append((self if is_sound else fresh)._gap_text(index))
            if index < len(self._pairs):
                own = fresh if index in units else self
                where = _span(own._pairs[index][1])
                parts.append(own.translation[where.start : where.stop])
        return "".join(parts)

    def _gap_text(self, index: int) -> str:
        start = _span(self._pairs[index - 1][1]).stop if index else 0
        return self.translation[start : _span(self._pairs[index][1]).start if index < len(self._pairs) else None]


class _PlainAlignment(Alignment):
    """Of two plain lines, which need no parsing."""

    surplus, disorder, is_even, findings = 0, 0.0, True, ()

    def __init__(self, document: Document, translation: str) -> None:
        self.translation, self.units = translation, [Unit((0,), document.segments[0], translation)]

    def segment_translations(self) -> Sequence[str | None]:
        return [self.translation]

    def mended(self, other: str, units: Collection[int]) -> str | None:
        return other if units else self.translation


def _of_phrase(phrase: SegmentedText | CommentedCode, words: str | None) -> Sequence[str | None]:
    if not words:
        return [None] * len(phrase.segments)
    if isinstance(phrase, CommentedCode):
        return [one for comment in phrase.comments_in(words) for one in _of_phrase(*comment)]
    return align(phrase, words).segment_translations()


def _span(lines: list[Line]) -> range:
    return range(lines[0].where.start, lines[-1].where.stop) if lines else range(0)


def _prose(lines: list[Line], names: dict[Kept, str], plain: str = "") -> str:
    """An atom without a partner leaves only a number, or what the other side has as `plain` text."""
    atoms = iter(atoms_of(lines))

    def shown(_: re.Match[str]) -> str:
        number = _NUMBER.fullmatch((one := next(atoms)).text)
        if one not in names and (content := one.text.strip("`$ ")) and content in plain:
            return content
        return names.get(one) or (number[1] if number else one.text if one.kind == "marker" else " ")

    return re.sub(ATOM, shown, " ".join(line.prose for line in lines)).strip()


def _other_block(ours: Line, theirs: Line, has_items: bool) -> Iterator[Finding]:
    """A translation may write all its lists without markers, or give them some."""
    is_restyled = {ours.marker, theirs.marker} == {"", "list item"} and not (ours.marker and has_items)
    if ours.marker != theirs.marker and not is_restyled:
        yield Finding("changed", f"a {ours.marker or 'line'} became a {theirs.marker or 'line'}")


def _exchanged(ours: list[Line], theirs: list[Line]) -> Iterator[Finding]:
    for old, new in islice(exchanges(atoms_of(ours), atoms_of(theirs)), 1):
        yield Finding("changed", f'the {old.kind} "{_shown(old.text)}" became "{_shown(new.text)}"')


def _about(check: str, verb: str, line: Line) -> Finding:
    return Finding(check, f'{verb} {line.marker or "line"} "{_shown(line.prose.replace(ATOM, " "))}"')


def _shown(text: str) -> str:
    return shortened(" ".join(text.split()), 50)
