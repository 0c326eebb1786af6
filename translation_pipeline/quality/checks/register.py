"""A Japanese sentence in plain form where `style` asks for です・ます, or the reverse."""

import re
from functools import cache

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.pair import Pair

CHECK = Check("register", "The politeness is not the one asked for.")
_POLITE, _PLAIN = "です・ます", "だ・である"
_REQUESTS = {
    _POLITE: re.compile(r"です.?ます|敬体|丁寧語|敬語|desu.?masu|\bpolite\b"),
    _PLAIN: re.compile(r"である調|だ.?である|^である$|常体|da.?de.?aru|\bplain (?:form|style)"),
}
_NEGATION = re.compile(r"\b(?:not?|never|avoid|without|unless|except)\b|n['’]t|ない|ず|避け|禁止|以外")
_ENDINGS = {
    _POLITE: re.compile(r"(?:です|ます|ました|ません|でした|でしょう|ましょう)[かねよ]?[。！？]"),
    _PLAIN: re.compile(r"(?:だ|ある|いる|する|なる|れる|きる|える|ない|だろう|[っいれえきめけ]た|(?<![まで])した)。"),
}
# Speech and remarks in brackets keep their own register.
_QUOTED = re.compile(r'「[^「」]*」|『[^『』]*』|（[^（）]*）|\([^()]*\)|“[^“”]*”|"[^"]*"')


def check(pair: Pair) -> Finding | None:
    style = pair.hypothesis.style
    if not style or pair.reply.language != "ja" or not (wanted := _requested(style)):
        return None
    other = _PLAIN if wanted == _POLITE else _POLITE
    narration = _QUOTED.sub("＿", _QUOTED.sub("＿", pair.reply.text))
    if "「" in narration or "」" in narration or not _ENDINGS[other].search(narration):
        return None
    return CHECK.doubt(f"a sentence is in {other}, and style asks for {wanted}")


@cache
def _requested(style: str) -> str | None:
    """None unless the style names exactly one register, with no condition."""
    named = [register for register, pattern in _REQUESTS.items() if pattern.search(style.lower())]
    return named[0] if len(named) == 1 and not _NEGATION.search(style.lower()) else None
