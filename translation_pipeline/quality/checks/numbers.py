"""A number that was lost, changed or made up."""

import re
from collections import Counter

from translation_pipeline.quality.checks.units import converted
from translation_pipeline.quality.finding import Check, Finding
from translation_pipeline.quality.lexicon.number_words import SPELLING_IS_KNOWN, counting_words, spelled_values
from translation_pipeline.quality.numerals import Numeral, numerals, spellings
from translation_pipeline.quality.pair import Pair, Side, placeholder_pattern
from translation_pipeline.quality.quantities import shares, without_equal_quantities

CHECK = Check("numbers", "A number differs from the source's.")
_NEGATIVE = re.compile(r"[-−](?<![^\s(=].)(?<!\d\s.)\d[\d.]*")
_MINUS = re.compile(r"[-−–－‐‑▲△]|minus|negativ|unter|below|マイナス|氷点下|零下|[負负減]", re.IGNORECASE)
_SCALE_STEPS = [10.0**power for power in range(-12, 13) if abs(power) >= 3]


def check(pair: Pair) -> Finding | None:
    before, after = (side.prose.count("=") + side.prose.count("＝") for side in (pair.source, pair.reply))
    if before and after != before:
        return CHECK.finding(f"the source has {before} equals signs and the reply {after}")
    lost, added = differences(pair.source, pair.reply, pair.candidate.placeholder)
    if lost or added:
        source, reply = without_equal_quantities(pair.source.prose, pair.reply.prose)
        if not any(
            differences(Side(source, pair.source.code), Side(reply, pair.reply.code), pair.candidate.placeholder)
        ):
            lost, added = [], []
    if not (lost or added):
        lost, added = _changed_counts(pair)
    if pair.is_measured and (negative := _NEGATIVE.search(pair.source.prose)) and not _MINUS.search(pair.reply.prose):
        lost = [*lost, f"the sign of {negative[0][:20]}"]
    if not (lost or added) and (changed := _changed_share(pair)):
        return CHECK.finding(changed)
    details = [f"{kind} {', '.join(found[:3])}" for kind, found in (("lost", lost), ("added", added)) if found]
    return CHECK.finding("; ".join(details)) if details else None


def _changed_counts(pair: Pair) -> tuple[list[str], list[str]]:
    """A small count in words may rightly become "both" or "a pair", but not another count. A larger one must stay."""
    spelled = counts_missing(pair.reply, pair.source)
    larger = [word for word, value in counting_words(pair.source).items() if value > 12 and word.isascii()]
    lost = counts_missing(pair.source, pair.reply) if spelled or larger else []
    return (lost, spelled) if lost and spelled else ([word for word in lost if word in larger], [])


def _changed_share(pair: Pair) -> str | None:
    """The digits may all be there, and the value another."""
    old = shares(pair.source.prose)
    new = shares(pair.reply.prose) if old else {}
    lost, added = (
        [one for one, value in own.items() if all(abs(value - each) > 0.005 for each in other.values())]
        for own, other in ((old, new), (new, old))
    )
    return f"{lost[0]} became {added[0]}" if lost and added else None


def differences(before: Side, after: Side, placeholder: str) -> tuple[list[str], list[str]]:
    """The numbers in digits that only the first text has, and those that only the second has."""
    if spellings(before.prose) == spellings(after.prose):
        return [], []
    old, new = _numerals(before, placeholder), _numerals(after, placeholder)
    lost = _unmatched(old, new, after)
    added = _unmatched([number for number in new if lost or number.written != "1"], old, before)
    if not (lost or added):
        lost, added = _exchanged(old, new, before, after)
    if (lost or added) and "?" not in before.prose and "？" not in before.prose:
        # In a question, a converted measure would change the answer.
        excused = converted(before.prose, _values(old), after.prose, _values(new))
        excused |= converted(after.prose, _values(new), before.prose, _values(old))
        lost, added = ([one for one in side if excused.isdisjoint(one.values)] for side in (lost, added))
    if not {before.language, after.language} <= SPELLING_IS_KNOWN:
        lost, added = _beyond_scale(lost, new), _beyond_scale(added, old)
        if not (lost and added):
            lost = [number for number in lost if after.language in SPELLING_IS_KNOWN or not _may_be_word(number)]
            added = [number for number in added if before.language in SPELLING_IS_KNOWN or not _may_be_word(number)]
    if (not lost and _are_implied(added, before)) or (not added and before.is_dense and _are_implied(lost, after)):
        return [], []
    return _as_written(lost), _as_written(added)


def counts_missing(side: Side, other: Side) -> list[str]:
    """The counts that one text spells out and the other has in no form."""
    counts = counting_words(side)
    if not counts or other.language not in SPELLING_IS_KNOWN:
        return []
    missing: set[float] = set(counts.values())
    missing -= set(counting_words(other).values())
    if missing:
        others = numerals(other.prose, other.language)
        missing -= _values(others) | {group for number in others for group in number.groups}
    if missing:
        missing -= spelled_values(other, missing)
    return [word for word, value in counts.items() if value in missing]


def _numerals(side: Side, placeholder: str) -> list[Numeral]:
    return numerals(placeholder_pattern(placeholder).sub(" ", side.prose), side.language)


def _values(numbers: list[Numeral]) -> set[float]:
    return {value for number in numbers for value in number.values}


def _as_written(numbers: list[Numeral]) -> list[str]:
    return list(dict.fromkeys(number.written[:20] for number in numbers))


def _unmatched(numbers: list[Numeral], others: list[Numeral], other_text: Side) -> list[Numeral]:
    values = _values(others)
    missing = [number for number in numbers if values.isdisjoint(number.values) and number.written != "00"]
    if not missing:
        return []
    shapes, own_values = {other.shape for other in others}, _values(numbers)
    # A date, a time or a list may be written in one piece on one side and in several on the other.
    pieces = {group for other in others if own_values.isdisjoint(other.values) for group in other.groups}
    values |= set(counting_words(other_text).values())
    if missing := [number for number in missing if values.isdisjoint(number.values)]:
        values |= spelled_values(other_text, _values(missing).union(*(number.groups for number in missing)))
    return [
        number
        for number in missing
        if number.shape not in shapes
        and values.isdisjoint(number.values)
        and (number.groups or pieces.isdisjoint(number.values))
        and not _is_in_pieces(number, values | pieces if len(number.groups) > 2 else values)
    ]


def _is_in_pieces(number: Numeral, values: set[float]) -> bool:
    if not number.groups:
        return False
    first, *rest = number.groups
    if len(rest) == 1 and first <= 24 and number.written[-3:-2] == "." and (first + 12) % 24 in values:
        return rest[0] == 0 or rest[0] in values  # 19.30 is 7:30 pm
    return values.issuperset(number.groups)


def _exchanged(
    old: list[Numeral], new: list[Numeral], before: Side, after: Side
) -> tuple[list[Numeral], list[Numeral]]:
    """Where one of a text's numbers took the place of another: 3, 5, 3 became 3, 5, 5."""
    if len(old) != len(new) or len(old) < 3 or any(len(number.values) != 1 for number in old + new):
        return [], []
    old_counts, new_counts = (Counter(number.values for number in side) for side in (old, new))
    fewer, more = old_counts - new_counts, new_counts - old_counts
    lost = [number for number in old if number.values in fewer]
    added = [number for number in new if number.values in more]
    for numbers, other in ((lost, after), (added, before)):
        if not numbers or 1 in _values(numbers) or spelled_values(other, _values(numbers)):
            return [], []
    return lost, added


def _are_implied(numbers: list[Numeral], other_text: Side) -> bool:
    """Japanese writes 1 for "a" and "per", and 2 for "they" and "between", where English counts nothing."""
    if all(1 in number.values for number in numbers):
        return True
    return all(number.values & {1, 2} for number in numbers) and not counting_words(other_text)


def _beyond_scale(numbers: list[Numeral], others: list[Numeral]) -> list[Numeral]:
    """Where the word for "million" is unknown, a large number is compared by its leading digits."""
    values = _values(others)
    return [
        number
        for number in numbers
        if values.isdisjoint(round(value * step, 6) for value in number.values for step in _SCALE_STEPS)
    ]


def _may_be_word(number: Numeral) -> bool:
    """Whether a language whose number words are unknown may have spelled it out."""
    return any(value.is_integer() and (value <= 31 or len(f"{value:.0f}".rstrip("0")) == 1) for value in number.values)
