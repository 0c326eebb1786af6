"""A number, its sign, its bound or a day that was changed. One that is only lost or only added is a doubt."""

import re
from collections.abc import Iterable

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.comparison import compared
from translation_pipeline.quality.lexicon import number_words as words
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.quality.quantities import Quantity

CHECK = Check("numbers", "A number differs from the source's.")
_NEGATIVE = re.compile(r"[-−](?<![^\s(=].)(?<!\d\s.)(?=\d)")  # after a sign, and not after a dash
_MINUS = re.compile(r"[-−–‐‑▲△]|minus|negativ|unter|below|マイナス|氷点下|零下|[负負減]")
_MONTH = re.compile(r"\d+ ?[月월/.]")
_STOP = re.compile(r"[。!?;]|\. ")
_OPPOSITES = ({"<", "≥"}, {">", "≤"})


def check(pair: Pair) -> Finding | None:
    source, reply, numbers = pair.source, pair.reply, compared(pair)
    signed = {sign.end() for sign in _NEGATIVE.finditer(source.folded)}
    negative = written(one for one in source.quantities if one.where.start in signed) if signed else []
    if negative and pair.is_measured and not _MINUS.search(reply.folded):
        return CHECK.finding(f"lost the sign of -{negative[0]}", lost=negative[:1])
    if numbers.lost or numbers.added:
        lost, added, is_change = written(numbers.lost or numbers.lost_words), written(numbers.added), numbers.has_change
        if not lost and any(_MONTH.match(reply.folded, one.where.start) for one in numbers.added):
            is_change = bool(lost := _lost_names(source, reply, "months"))
    elif (lost := _lost_names(source, reply, "days")) and (added := _lost_names(reply, source, "days")):
        is_change = True
    else:
        return next(filter(None, (_other_bound(pair, *both) for both in numbers.pairs)), None)
    details = [f"{verb} {', '.join(found[:3])}" for verb, found in (("lost", lost), ("added", added)) if found]
    return CHECK.finding("; ".join(details), Severity.FLAG if is_change else Severity.DOUBT, lost, added)


def written(quantities: Iterable[Quantity]) -> list[str]:
    return list(dict.fromkeys(one.written[:20] for one in quantities))


def _lost_names(side: Side, other: Side, part: str) -> list[str]:
    """The months or the days of the week that only the first text names."""
    if not (own := {name: at for name, at in words.calendar_names(side.language, part).items() if name in side.prose}):
        return []
    theirs = {at for name, at in words.calendar_names(other.language, part).items() if name.lower() in other.folded}
    theirs.update(value for one in other.quantities if part == "months" for value in map(int, one.values))
    lost = (name for name, at in own.items() if at not in theirs)
    return [name for name in lost if side.is_dense or re.search(rf"{name}s?\b", side.prose)]


def _other_bound(pair: Pair, old: Quantity, new: Quantity) -> Finding | None:
    bounds = {old.bound, new.bound}
    if "" in bounds or len(bounds) == 1 or (bounds not in _OPPOSITES and old.values.isdisjoint(new.values)):
        return None
    is_turned = _is_negated(pair.source, old) != _is_negated(pair.reply, new)
    if is_turned and bounds in _OPPOSITES:
        return None
    is_reversed = (old.bound in "<≤") != (new.bound in "<≤") and not is_turned
    # "More than 20 people" is 20人以上 in any newspaper, and no measure is exact.
    is_count = not (old.units or new.units) and all(value.is_integer() for value in old.values)
    is_exact = compared(pair).is_problem or min(old.values, default=0) < (20 if old.bound in "<≤" else 10)
    if not (is_reversed or (is_count and is_exact)):
        return None
    severity = Severity.FLAG if is_reversed or compared(pair).is_problem else Severity.DOUBT
    detail = f"{old.bound} {old.written[:20]} became {new.bound} {new.written[:20]}"
    return CHECK.finding(detail, severity, [old.written], [new.written])


def _is_negated(side: Side, one: Quantity) -> bool:
    """Whether its sentence is."""
    before = _STOP.split(side.folded[max(one.where.start - 200, 0) : one.where.start])[-1]
    after = _STOP.split(side.folded[one.where.stop : one.where.stop + 200])[0]
    return bool(words.NEGATION.search(words.MUST.sub("", f"{before} {after}")))
