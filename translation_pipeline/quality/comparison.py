"""Pairs the quantities of two texts, and says which are left over."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, lru_cache, partial
from itertools import islice, product

from translation_pipeline.quality.lexicon import number_words as words
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.quality.quantities import Quantity, word_values

# A text that has an answer, which a rounded value or another unit would change.
_PROBLEM = re.compile(
    r"=|\?\W*$|\b(?:how|what|which)\b[^.?]{0,300}\?.{0,100}$|\bhow (?:many|much)\b[^.?]{0,300}\?|(?:^|[.,:] )"
    r"(?:find|calculate|compute|solve|determine|convert|express|evaluate|simplify|reduce)\b|求め"
)
_COUNTER = re.compile(f" ?(?:{words.COUNTER}|[^一-鿿]|$)")
_NAME = re.compile(r"\b([A-Z][A-Za-z]*+)-?(\d++)")
_TIME = re.compile(r"(?<!\d)(\d\d?)(?:[:時](\d\d?)|時(?!間)| ?[ap]\.?m\b)")
_BARE_TIME = re.compile(r"(?<![\d$¥€£])(?<!\d[.,:])(\d\d?)([0-5]\d)(?![.,:]?\d)")
_WRITTEN_FRACTION = re.compile(r"\d ?(?:/|分の)")
_SCALE_STEPS = [10.0**power for power in range(-12, 13) if abs(power) >= 3]
_ONE_WORD = frozenset([*range(32), *(digit * 10**power for digit in range(1, 10) for power in range(16))])
_MEASURES = frozenset({"length", "mass", "volume", "area", "temperature"})
_SHORT = 150  # characters
_DRIFT = 0.2  # of a sentence's place in its paragraph
_MOST_TRIED, _MOST_SUSPECTS = 50, 10  # partners for one quantity; lost or added ones to compare


class Comparison:
    def __init__(self, before: Side, after: Side, demands_words: bool = False) -> None:
        """Without `demands_words`, `lost_words` is only found where something else is left over too."""
        self._before, self._after = before, after
        are_same = list(map(_identity, before.quantities)) == list(map(_identity, after.quantities))  # as is usual
        self.lost, self.added = ([], []) if are_same else (before.quantities, after.quantities)
        self.pairs: list[tuple[Quantity, Quantity]] = []
        self.other_units: list[tuple[Quantity, Quantity]] = []  # the same value in another unit
        self.lost_words: list[Quantity] = []  # a small count in words may rightly become "both", or nothing
        if self.lost:
            self._pair()
        # These two spare the slow search for what small numbers stand for.
        if not self.lost:
            self.added = [one for one in self.added if not (one.is_spelled or _is_among(one, 1, 2))]
        if not (self.added or demands_words or any(map(_must_stay, self.lost))):
            self.lost = []
        if self.lost or self.added:
            self._excuse()

    @cached_property
    def is_problem(self) -> bool:
        return bool(self._before.quantities and _PROBLEM.search(self._before.folded))

    @property
    def has_change(self) -> bool:
        """Whether a number has taken the place of another. Otherwise, each may have gone or come for its own reason."""
        if not self.added or _slip(self.lost, self.added):
            return bool(self.added)
        is_tight = self._before.size <= _SHORT or self.is_problem
        olds = self.lost or (self.lost_words if is_tight else [])
        pairs = product(olds[:_MOST_SUSPECTS], self.added[:_MOST_SUSPECTS])
        return any(self.is_problem or _replaces(*pair, is_tight) for pair in pairs if is_tight or self._are_near(*pair))

    def _are_near(self, old: Quantity, new: Quantity) -> bool:
        """Pairing may have left over another place of the same value."""
        start, end = _sentence_of(new, self._after)
        places = (_sentence_of(one, self._before) for one in self._before.quantities if one.values == old.values)
        return any(max(start, first) <= min(end, last) + _DRIFT for first, last in places)

    def _pair(self) -> None:
        self.pairs += self._pair_off(_identity)
        self.pairs += self._pair_off(lambda one: one.measures, _keeps_fraction)
        self.pairs += self._pair_off(lambda one: (*one.values, _shape(one)), _is_same)
        self.pairs += self._pair_off(_inclusive, lambda old, new: old.bound != new.bound)
        if self.lost and self.added and not self.is_problem:
            self.pairs += self._pair_off(lambda one: {unit.dimension for unit in one.units}, _is_converted)
        self.other_units = self._pair_off(lambda one: one.values if one.units else (), _is_other_unit)

    def _pair_off(
        self, keys: Callable[[Quantity], Iterable[Hashable]], fits: Callable[[Quantity, Quantity], bool] | None = None
    ) -> list[tuple[Quantity, Quantity]]:
        if not (self.lost and self.added):
            return []
        pairs: dict[Quantity, Quantity] = {}
        waiting: defaultdict[Hashable, dict[Quantity, None]] = defaultdict(dict)
        for new in self.added:
            for key in keys(new):
                waiting[key][new] = None
        for old in sorted(self.lost, key=lambda one: one.is_spelled):
            partners = (new for key in keys(old) for new in islice(waiting[key], _MOST_TRIED))
            if partner := next((new for new in partners if not fits or fits(old, new)), None):
                pairs[old] = partner
                for key in keys(partner):
                    waiting[key].pop(partner, None)
        taken = set(pairs.values())
        self.lost = [one for one in self.lost if one not in pairs]
        self.added = [one for one in self.added if one not in taken]
        return list(pairs.items())

    def _excuse(self) -> None:
        before, after = self._before, self._after
        lost, added = _unexplained(self.lost, self.added, after), _unexplained(self.added, self.lost, before)
        if (lost or added) and not self.is_problem:  # 6インチ（約15cm）
            kept = [old for old, _ in self.pairs[:_MOST_TRIED] if old.units]
            lost, added = (
                [one for one in own if not any(_is_converted(old, one) or _is_converted(one, old) for old in kept)]
                for own in (lost, added)
            )
        if not {before.language, after.language} <= words.SPELLING_IS_KNOWN:
            lost, added = _beyond_scale(lost, after), _beyond_scale(added, before)
            if not (lost and added):
                lost, added = _never_spelled(lost, after), _never_spelled(added, before)
        # A number may be said once more or once less. One in the place of another is a change: 3, 5, 3 to 3, 5, 5.
        fewer, more = _repeated(self.lost, after), _repeated(self.added, before)
        groups = lost, added, before.quantities, after.quantities
        gone, new, ours, theirs = ([one for one in own if not _is_among(one, 1)] for own in groups)
        if (gone or fewer) and (new or more) and len(ours) == len(theirs):
            lost, added = gone or fewer, new or more
        elif slip := _slip(fewer, added) or _slip(lost, more):
            lost, added = slip
        self.lost_words = [one for one in lost if one.is_spelled and not _is_among(one, 1)]
        self.lost = list(filter(_must_stay, lost))
        self.added = [one for one in added if not one.is_spelled or (self.lost_words and not _is_among(one, 1))]
        if not self.lost:
            # Japanese writes 1 for "a" and "per", and 2 for "they" and "between", where English counts nothing.
            implied = (1,) if self.lost_words else (1, 2)
            self.added = [one for one in self.added if not (_is_among(one, *implied) or _spells_word(one, after))]
        if not self.added and before.is_dense:
            self.lost = [one for one in self.lost if not (_is_among(one, 1, 2) or _spells_word(one, before))]
        if self.lost and not (self.added or self.is_problem):  # H2O and COVID-19 may be put into words
            names = {digits for letters, digits in _NAME.findall(before.prose) if letters not in after.prose}
            self.lost = [one for one in self.lost if one.written not in names]


@lru_cache(1)
def compared(pair: Pair) -> Comparison:
    """Once for the checks that read it. A placeholder that the model respelled or made up is no number."""
    pattern, sides = pair.any_placeholder, (pair.source, pair.reply)
    source, reply = (Side(pattern.sub(" ", one.prose), one.code) if pattern.search(one.prose) else one for one in sides)
    return Comparison(_with_colons(source, reply), _with_colons(reply, source))


def _with_colons(side: Side, other: Side) -> Side:
    """1430 is 14:30 where the other text has that time, and not that number."""
    if not (("時" in other.folded or ":" in other.folded) and (times := _times(other) - _times(side))):
        return side

    def as_time(found: re.Match[str]) -> str:
        is_time = int(found[1]) <= 24 and (int(found[1]) % 12, int(found[2])) in times and found[0] not in other.folded
        return f"{found[1]}:{found[2]}" if is_time and (found[2] != "00" or len(found[1]) == 2) else found[0]

    return side if (prose := _BARE_TIME.sub(as_time, side.prose)) == side.prose else Side(prose, side.code)


def _times(side: Side) -> set[tuple[int, int]]:
    return {(int(hour) % 12, int(minute or 0)) for hour, minute in _TIME.findall(side.folded)}


def _replaces(old: Quantity, new: Quantity, is_tight: bool) -> bool:
    """Not if it may be a conversion at a rate that we do not know, or a small number that spells a word."""
    if old.written.strip("0,.") == new.written.strip("0,.") or not old.units.isdisjoint(new.units):
        return True
    ours, theirs = ({unit.dimension for unit in one.units} for one in (old, new))
    may_be_converted = "money" in ours & theirs or (theirs & _MEASURES and not ours & theirs)
    smaller, larger = sorted(min(one.values, default=0) for one in (old, new))
    may_spell_word = (old.is_spelled or not is_tight) and 0 < smaller <= 12 and larger > 10 * smaller
    return not (may_be_converted or may_spell_word or (_is_among(new, 1) and not is_tight))


def _slip(olds: list[Quantity], news: list[Quantity]) -> tuple[list[Quantity], list[Quantity]] | None:
    """Two long numbers that differ by no more than 1917 and 1971 do."""
    for old, new in product(olds[:_MOST_SUSPECTS], news[:_MOST_SUSPECTS]):
        if len(old.written) == len(new.written) > 3 and sum(map(str.__ne__, old.written, new.written)) <= 2:
            return [old], [new]
    return None


def _sentence_of(one: Quantity, side: Side) -> tuple[float, float]:
    """Where it begins and ends, from 0 to 1."""
    ends = side.sentence_edges
    index = min(bisect_right(ends, one.where.start), len(ends) - 1)
    return ends[index - 1] / ends[-1], ends[index] / ends[-1]


def _is_among(one: Quantity, *values: float) -> bool:
    return not (one.is_fraction or one.values.isdisjoint(values))


def _must_stay(one: Quantity) -> bool:
    return not one.is_spelled or 12 < min(one.values) < 100


def _spells_word(one: Quantity, side: Side) -> bool:
    """As in 3次式 for "cubic". What follows it is no unit and no counter."""
    is_small = _is_among(one, *range(2, 10)) and not one.units and not _COUNTER.match(side.folded, one.where.stop)
    return is_small or side.folded.startswith(("進", "面体", "角形"), one.where.stop)


def _identity(one: Quantity) -> list[Hashable]:
    return [(one.values or one.written, one.units, one.bound, one.is_fraction and one.groups)]


def _shape(one: Quantity) -> str:
    """The same for 1,500 and 1.500, and for digits of any script."""
    return "".join(str(int(char)) if char.isdecimal() else char for char in one.written.replace(",", "."))


def _keeps_fraction(old: Quantity, new: Quantity) -> bool:
    """A fraction in digits may be a task: to reduce it, or to make it a percentage."""
    is_share = old.is_fraction and any(unit.dimension == "share" for unit in old.units)
    return not (is_share and _WRITTEN_FRACTION.search(old.written)) or old.groups == new.groups


def _is_other_unit(old: Quantity, new: Quantity) -> bool:
    """Not "one day", which is no measure, and 1年 for the "a year" beside it."""
    return _keeps_fraction(old, new) and not (_is_among(old, 1) and (old.is_spelled or new.is_spelled))


def _is_same(old: Quantity, new: Quantity) -> bool:
    shared = {unit.dimension for unit in old.units} & {unit.dimension for unit in new.units}
    return _keeps_fraction(old, new) and (not shared or not old.units.isdisjoint(new.units))


def _inclusive(one: Quantity) -> list[Hashable]:
    """More than 2 is 3 or more."""
    step = {">": 1, "<": -1}.get(one.bound, 0)
    counts = [value for value in one.values if value.is_integer()] if one.bound and not one.units else ()
    return [(one.bound in ">≥", value + step) for value in counts]


def _is_converted(old: Quantity, new: Quantity) -> bool:
    """Whether the second is the first in another unit, rounded to the digits that it shows."""
    for value in new.values if old.values.isdisjoint(new.values) and _keeps_fraction(old, new) else ():
        whole, _, decimals = f"{value:f}".rstrip("0").partition(".")
        step = 10.0 ** (-len(decimals) or len(whole) - len(whole.rstrip("0")))
        slack = min(max(step / 2, 0.03 * value), 0.1 * value + 0.5 * (step == 1 and value > 3))
        for theirs in (unit for unit in new.units if unit.size):
            ours = (unit for unit in old.units if unit.dimension == theirs.dimension and unit.size and unit != theirs)
            measures = (unit.measure(own) for unit in ours for own in old.values)
            if any(abs(measure - theirs.measure(value)) <= slack * theirs.size for measure in measures):
                return True
    return False


def _unexplained(own: list[Quantity], others: list[Quantity], other: Side) -> list[Quantity]:
    """Those that the other text has in no form. A date or a time may be in one piece here and in several there."""
    values = {value for one in other.quantities if not one.is_fraction for value in one.values}
    own = [one for one in own if one.written != "00" and not (values & one.values and not one.is_fraction)]
    pieces = {group for one in others for group in one.groups}
    fractions = {one.groups for one in other.quantities if one.is_fraction}

    def is_there(one: Quantity) -> bool:
        if not one.groups or (one.is_fraction and one.groups in fractions):
            return one.is_fraction or bool(one.values & (values | pieces))
        first, *rest = one.groups
        if one.is_fraction and any(each.is_fraction for each in others):
            return False
        if one.written[-3:-2] == "." and len(rest) == 1 and first <= 24 and (first + 12) % 24 in values:
            return rest[0] == 0 or rest[0] in values  # 19.30 is 7:30 pm
        groups = rest if one.is_fraction and first == 1 else one.groups  # a fifth
        in_words = one.values & values and (not one.is_fraction or max(one.values) in (0.5, 0.25))
        return bool(in_words) or (values | pieces if len(rest) > 1 else values).issuperset(groups)

    for read in (set, partial(_implied, other), partial(word_values, other.folded, other.language)):  # the slowest last
        values.update(read() if own else ())
        own = [one for one in own if not is_there(one)]
    return own


def _implied(side: Side) -> set[float]:
    """The values that its words other than numerals may stand for. It errs towards too many."""
    months = words.calendar_names(side.language, "months").items()
    small = set(side.latin_words) - {"may", "march", "mar"}
    values: set[float] = {words.ROMAN[word] for word in small if word in words.ROMAN}
    values |= {number for name, number in months if name in side.prose or name.lower() in small}
    return values.union(*(implied for pattern, implied in words.IMPLIED if pattern.search(side.folded)))


def _repeated(own: list[Quantity], other: Side) -> list[Quantity]:
    values = {one.values for one in other.quantities if not one.is_spelled}
    found = [one for one in own if one.values in values and not one.is_spelled and not _is_among(one, 1)]
    implied = _implied(other) | word_values(other.folded, other.language) if found else set()
    return [one for one in found if implied.isdisjoint(one.values)]


def _beyond_scale(own: list[Quantity], other: Side) -> list[Quantity]:
    """Where the word for "million" is unknown, a large number is compared by its leading digits."""
    values = {value for one in other.quantities for value in one.values}
    scaled = ((one, (round(value * step, 6) for value in one.values for step in _SCALE_STEPS)) for one in own)
    return [one for one, steps in scaled if values.isdisjoint(steps)]


def _never_spelled(own: list[Quantity], other: Side) -> list[Quantity]:
    """Without those that a language whose number words are unknown may have spelled out: small or round ones."""
    if other.language in words.SPELLING_IS_KNOWN:
        return own
    return [one for one in own if not one.is_spelled and _ONE_WORD.isdisjoint(one.values)]
