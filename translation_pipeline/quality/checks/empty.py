"""No text, or nothing but punctuation and placeholders where the source has words."""

import re

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair

CHECK = Check("empty", "The model gave no translation.")
# Pointing words, particles and endings: what a model that knows no Japanese makes its sentences of.
_JAPANESE_GRAMMAR = re.compile(
    r"(?:[\W\d]|(?<![a-z])[a-z](?![a-z])|[こそあど][れのこ]|です|ます|である|となっている|ください|[はがをにのとでもだか])++"
)


def check(pair: Pair) -> Finding | None:
    if not pair.reply.text and pair.source.text:
        return CHECK.finding("the reply has no text", Severity.FAIL)
    if pair.reply.script == "Jpan" and _is_hollow(pair):
        return CHECK.finding("the reply has only pronouns and particles")
    if any(map(str.isalnum, pair.reply.prose)) or not any(map(str.isalnum, pair.source.prose)):
        return None
    # "The [1]" and "[1] and [2]" may rightly lose their one small word.
    if pair.hypothesis.segment.placeholders and sum(map(str.isalnum, pair.source.prose)) <= 3:
        return None
    return CHECK.finding("the reply has no words", Severity.FAIL)


def _is_hollow(pair: Pair) -> bool:
    reply = pair.reply.prose
    if not (_JAPANESE_GRAMMAR.fullmatch(reply) and not reply.isascii()):
        return False
    words = pair.source.latin_words
    return len(words) >= 3 and any(len(word) > 5 for word in words)
