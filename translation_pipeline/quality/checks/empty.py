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
    source, reply = pair.source, pair.reply
    if not reply.text and source.text:
        return CHECK.finding("the reply has no text", Severity.FAIL)
    is_hollow = reply.script == "Jpan" and _JAPANESE_GRAMMAR.fullmatch(reply.prose) and not reply.prose.isascii()
    if is_hollow and len(source.latin_words) >= 3 and max(map(len, source.latin_words)) > 5:
        return CHECK.finding("the reply has only pronouns and particles")
    # "The [1]" and "[1] and [2]" may rightly lose their one small word.
    dispensable = 3 if pair.hypothesis.segment.placeholders else 0
    if any(map(str.isalnum, reply.prose)) or sum(map(str.isalnum, source.prose)) <= dispensable:
        return None
    return CHECK.finding("the reply has no words", Severity.FAIL)
