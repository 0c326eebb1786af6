"""A reply that is wholly or partly in another language than the target."""

import re
from itertools import groupby, pairwise
from math import inf

from translation_pipeline import languages
from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality import language_id
from translation_pipeline.quality.checks.echo import is_unchanged
from translation_pipeline.quality.pair import Pair, Side, latin_words
from translation_pipeline.text.function_words import FUNCTION_WORDS

CHECK = Check("wrong_language", "Some of the text is in another language.")
# A short quotation or a gloss in brackets may rightly stay in its language.
_CITATION = re.compile(r"""[「『"“„«‘][^「『"“„«‘」』”»]{1,50}[」』"”“»’]|[(（][^()（）]{1,80}(?<![a-z][.?!])[)）]""")
_LATIN_RUN = re.compile(r"[A-Za-zÀ-ɏ]+(?:[ '’-][A-Za-zÀ-ɏ]+){2,}")
_LONE_WORD = re.compile(r"[^\x00-\x7f] ?([a-z]+)(?= ?[^\x00-\x7f])")
# English words that are neither loan words nor keywords of a programming language.
_PLAIN_ENGLISH = """the which whose would could should their they there these those because although however were been
    after into about than also said says very"""
_NEVER_BORROWED = frozenset(_PLAIN_ENGLISH.split())


def check(pair: Pair) -> Finding | None:
    if pair.source.language != pair.reply.language and is_unchanged(pair):
        return None  # for the echo check to judge
    in_latin = pair.reply.script == "Latn"
    detail = _other_script(pair) or (_copied_clause(pair) if in_latin else _latin_prose(pair)) or _same_script(pair)
    detail = detail or language_id.han_confusion(pair.reply, pair.source)
    return CHECK.finding(detail) if detail else None


def _other_script(pair: Pair) -> str | None:
    source, reply = pair.source, pair.reply
    if not language_id.foreign_letters(reply.prose, reply.script):
        return None
    # What the source itself quotes in a third script, or the glossary asks for, belongs in the reply.
    allowed = set(language_id.foreign_letters(source.prose, source.script))
    allowed.update(*(term.target for term in pair.hypothesis.segment.terms))
    uncited = _CITATION.sub(lambda cited: "" if cited[0][1:-1] in source.prose else cited[0], reply.prose)
    text = uncited if len(uncited) > len(reply.prose) / 3 else reply.prose
    if any(letter not in allowed for letter in language_id.foreign_letters(text, reply.script)):
        return f"letters that {languages.name(reply.language)} is not written in"
    return None


def _latin_prose(pair: Pair) -> str | None:
    """For a target that is not written in Latin letters."""
    source, reply = pair.source, pair.reply
    if not reply.latin_words or not language_id.is_known(reply.script):
        return None
    terms = (term.target for term in pair.hypothesis.segment.terms)
    known = set(" ".join([*source.latin_words, *terms]).lower().split())
    new = [word for word in reply.latin_words if len(word) > 2 and not word.isupper() and word.lower() not in known]
    if not language_id.has_own_letters(reply.prose, reply.script):
        if new or (len(reply.latin_words) > 3 and any(map(str.islower, reply.latin_words))):
            return f"the reply is not in {languages.name(reply.language)}"
        return None
    if len(reply.latin_words) < 3 and _NEVER_BORROWED.isdisjoint(reply.latin_words):
        return None
    uncited = _uncited(reply)
    runs = _LATIN_RUN.findall(uncited)
    # A few words that are copied whole from a longer source are a term or a quotation.
    is_cited = sum(map(str.islower, reply.latin_words)) <= 4 and not reply.prose[-2:].isascii()
    most_copied = inf if source.script != "Latn" else min(4, len(source.latin_words) // 2) * is_cited
    runs = [run for run in runs if run not in source.prose or len(run.split()) > most_copied]
    has_stray_word = source.script == "Latn" and not _NEVER_BORROWED.isdisjoint(_LONE_WORD.findall(uncited))
    if has_stray_word or any(_is_prose(run.split(), source.language) for run in runs):
        return f"part of the reply is not in {languages.name(reply.language)}"
    if sum(word.islower() and len(word) > 3 for word in new) >= 3:
        return "words in Latin letters that the source lacks"
    return None


def _same_script(pair: Pair) -> str | None:
    """Another language in the target's script, such as Russian for Ukrainian."""
    if pair.reply.is_dense:
        return None
    # Names and terms that are copied from the source say nothing about the reply's language.
    copied = set(pair.source.latin_words)
    words = [word for word in _uncited(pair.reply).split() if word.strip(".,:;!?") not in copied]
    other = len(words) >= 3 and language_id.other_language(" ".join(words), pair.reply.code, odds=10)
    return f"the reply reads as {languages.name(other)}" if other else None


def _copied_clause(pair: Pair) -> str | None:
    """For a target in Latin letters: five or more words in a row that are still in the source's language."""
    source, reply = pair.source, pair.reply
    if source.language == reply.language:
        return None
    neighbours = set(pairwise(source.latin_words))
    for is_copied, group in groupby(pairwise(latin_words(_uncited(reply))), key=neighbours.__contains__):
        run = list(group)
        words = [run[0][0], *(second for _, second in run)]
        if is_copied and len(words) >= 5 and _is_prose(words, source.language):
            return f"part of the reply is not in {languages.name(reply.language)}"
    return None


def _is_prose(words: list[str], language: str) -> bool:
    """Whether words in a row read as a clause rather than as a name or a term."""
    lower = [word for word in words if word.islower()]
    small = sum(word in FUNCTION_WORDS for word in lower)
    has_grammar = 0 < small < len(lower) or (language != "en" and small == 0 and len(words) >= 4)
    return len(lower) >= 6 or (has_grammar and len(lower) >= 3 and len(lower) >= len(words) / 2)


def _uncited(reply: Side) -> str:
    uncited = _CITATION.sub("。", reply.prose)
    return uncited if len(uncited) > 5 else reply.prose
