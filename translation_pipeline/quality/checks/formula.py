"""An equation with no delimiters that was changed. One that was only put into words is a doubt."""

import re
from collections import Counter

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.quality.quantities import NARROW, NUMERAL, quantities
from translation_pipeline.text import Kind

CHECK = Check("formula", "An equation differs from the source's.")
_SPELLINGS = NARROW | str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">=", "≠": "!="}
    | {"²": "^2", "³": "^3", "≒": "≈", "π": "pi"}
)
_TIMES = re.compile(r"(?<=[\d)])(?:[^ -~]{0,6}| )[xX](?=[ ][\d($]|\d)")
_TOKEN = re.compile(rf"(?P<number>{NUMERAL})|[A-Za-zα-ω]|[-+*/^=<>≈±!()|√]")
# A hyphen or a slash between words is none.
_OPERATOR = re.compile(r"[<>!]=|[+*=<>]|(?<=[\d)] )[-/](?= )|(?<=[^ -~]) ?[-/](?= ?[\d(])|(?<=\d)-(?=\d[\d.]* ?=)")
_WORDS = r"(?:\$|[A-Za-z%]+ ?| )"
_OPERATOR_BEFORE = re.compile(rf"[-+*/x=]{_WORDS}{{0,4}}$")
_OPERATOR_AFTER = re.compile(rf"{_WORDS}{{1,4}}?(?:[-+*/=]|x |\w+illion)")
_BOUND = re.compile(r"[A-Za-z] ?[<>≤≥]=? ?-?[\d.,]+")


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source, pair.reply
    if "=" not in source.prose and not source.parts(Kind.MATH):
        return None
    lost = _unmatched(source, reply)
    ours, theirs = _plain(source.prose), _plain(reply.prose)
    before, after = Counter(_OPERATOR.findall(ours)), Counter(_OPERATOR.findall(theirs))
    gone = [sign for sign in before - after if theirs.count(sign) < ours.count(sign)]
    new = [sign for sign in after - before if theirs.count(sign) > ours.count(sign)]
    if lost and (added := _unmatched(reply, source)):
        return CHECK.finding(f'"{lost[0][:50]}" became "{added[0][:50]}"', lost=lost, added=added)
    if gone and new:
        return CHECK.finding(f"{gone[0]} became {new[0]}", lost=lost)
    # `numbers` compares a bound that is put into words.
    has_bound, tokens = any(own.bound for own in reply.quantities), _tokens(reply.prose, reply) if lost else ""
    lost = [one for one in lost if _essence(one, source) not in tokens and not (has_bound and _BOUND.fullmatch(one))]
    if lost:
        return CHECK.finding(f'lost "{lost[0][:50]}"', Severity.DOUBT, lost)
    if after["="] < before["="]:
        return CHECK.doubt(f"the source has {before['=']} equals signs and the reply {after['=']}")
    return None


def _unmatched(side: Side, other: Side) -> list[str]:
    """Its equations that the other text has less often. Counters and units may stand within them there."""
    if not (odd := (own := _equations(side)) and own - _equations(other)):
        return []
    ours, theirs, found = _tokens(side.prose, side), _tokens(other.prose, other), []
    for span in (one for one in side.spans if side.masked[one.start : one.end].replace(" ", "") in odd):
        text = side.masked[span.start : span.end]
        # In "5 cats * 4 = 20 legs" it is only a piece, and the words around it may rightly move.
        is_piece = not re.search("[A-Za-z]", _plain(text)) and (
            _OPERATOR_BEFORE.search(side.masked, max(span.start - 30, 0), span.start)
            or _OPERATOR_AFTER.match(side.masked, span.end)
        )
        if not is_piece and theirs.count(essence := _essence(text, side)) < max(ours.count(essence), 1):
            found.append(text)
    return found


def _equations(side: Side) -> Counter[str]:
    return Counter(one.replace(" ", "") for one in side.parts(Kind.MATH))


def _plain(text: str) -> str:
    return _TIMES.sub("*", text.translate(_SPELLINGS)).replace("**", "^")


def _essence(equation: str, side: Side) -> str:
    return _tokens(equation.lstrip("(").rstrip(")!"), side)


def _tokens(text: str, side: Side) -> str:
    """Each between its own spaces, with a number as its value."""
    return "".join(f" {_value(one[0], side) if one['number'] else one[0]} " for one in _TOKEN.finditer(_plain(text)))


def _value(number: str, side: Side) -> str:
    if number.isdecimal():
        return number
    return next((f"{value:.15g}" for one in quantities(number, side.language) for value in one.values), number)
