"""A reply that is wholly or partly in another language than the target."""

import re
from itertools import groupby, pairwise

from translation_pipeline import languages
from translation_pipeline.quality import scripts
from translation_pipeline.quality.checks.echo import is_unchanged
from translation_pipeline.quality.passage import Fault, Pair, Passage
from translation_pipeline.quality.vocabulary import FUNCTION_WORDS, NEVER_BORROWED, RICH_IN_SMALL_WORDS

# A short quotation or a gloss in brackets may rightly stay in its language.
_CITATION = re.compile(r"""[「『"“„«‘][^「『"“„«‘」』”»]{1,50}[」』"”“»’]|[(（][^()（）]{1,80}(?<![a-z][.?!])[)）]""")
_LATIN_RUN = re.compile(r"[A-Za-zÀ-ɏ]+(?:[ '’-][A-Za-zÀ-ɏ]+){2,}")
_LONE_WORD = re.compile(r"[^\x00-\x7f] ?([a-z]+)(?= ?[^\x00-\x7f])")
_ALL_FUNCTION_WORDS = frozenset().union(*FUNCTION_WORDS.values())


def check(pair: Pair) -> Fault | None:
    if pair.source.language != pair.reply.language and is_unchanged(pair):
        return None  # for the echo check to judge
    in_latin = pair.reply.script == "Latn"
    detail = _other_script(pair) or (_other_latin_language(pair) if in_latin else _latin_prose(pair))
    detail = detail or scripts.mix_up(pair.reply, pair.source)
    return Fault(detail) if detail else None


def _other_script(pair: Pair) -> str | None:
    source, reply = pair.source, pair.reply
    if not scripts.foreign_letters(reply.prose, reply.script):
        return None
    # What the source itself quotes in a third script, or the glossary asks for, belongs in the reply.
    allowed = set(scripts.foreign_letters(source.prose, source.script))
    allowed.update(*(term.target for term in pair.candidate.segment.terms))
    uncited = _CITATION.sub(lambda cited: "" if cited[0][1:-1] in source.prose else cited[0], reply.prose)
    text = uncited if len(uncited) > len(reply.prose) / 3 else reply.prose
    if any(letter not in allowed for letter in scripts.foreign_letters(text, reply.script)):
        return f"letters that {languages.name(reply.language)} is not written in"
    return None


def _latin_prose(pair: Pair) -> str | None:
    """For a target that is not written in Latin letters."""
    source, reply = pair.source, pair.reply
    if not reply.latin_words or not scripts.is_known(reply.script):
        return None
    known = source.lower_words.union(*(term.target.lower().split() for term in pair.candidate.segment.terms))
    new = [word for word in reply.latin_words if len(word) > 2 and not word.isupper() and word.lower() not in known]
    if not scripts.has_own_letters(reply.prose, reply.script):
        if new or (len(reply.latin_words) > 3 and any(map(str.islower, reply.latin_words))):
            return f"the reply is not in {languages.name(reply.language)}"
        return None
    if len(reply.latin_words) < 3 and NEVER_BORROWED.isdisjoint(reply.latin_words):
        return None
    uncited = _uncited(reply)
    runs = _LATIN_RUN.findall(uncited)
    if source.script != "Latn":
        runs = [run for run in runs if run not in source.prose]
    has_stray_word = source.script == "Latn" and not NEVER_BORROWED.isdisjoint(_LONE_WORD.findall(uncited))
    if has_stray_word or any(_is_prose(run.split(), _ALL_FUNCTION_WORDS) for run in runs):
        return f"part of the reply is not in {languages.name(reply.language)}"
    if sum(word.islower() and len(word) > 3 for word in new) >= 3:
        return "words in Latin letters that the source lacks"
    return None


def _other_latin_language(pair: Pair) -> str | None:
    source, reply = pair.source, pair.reply
    own = FUNCTION_WORDS.get(reply.language, frozenset())
    words = reply.latin_words
    # Capitalised words are mostly parts of names: "The Voice of Germany".
    small = {word for word in words if word.islower()}.union(word.lower() for word in words[:1])
    if reply.language in RICH_IN_SMALL_WORDS and own.isdisjoint(small) and _lacks_small_words(pair, len(small)):
        return f"the reply is not in {languages.name(reply.language)}"
    strangers = (small & _ALL_FUNCTION_WORDS) - own
    if not strangers:
        return None
    uncited = Passage(_uncited(reply), reply.code).lower_words
    strangers = {word for word in strangers & uncited if len(word) > 1}
    # With no list for the target, any list but English may share many words with it.
    rival = max(FUNCTION_WORDS if own else ["en"], key=lambda language: len(strangers & FUNCTION_WORDS[language]))
    votes = len(strangers & FUNCTION_WORDS[rival])
    own_votes = len((small & own) - FUNCTION_WORDS[rival])
    if rival != reply.language and (votes >= 2 + 2 * own_votes if own else votes >= max(4, len(small) / 4)):
        return f"the reply reads as {languages.name(rival)}"
    if source.language != reply.language and (source.language == "en" or own) and _copies_source(pair, own):
        return f"part of the reply is not in {languages.name(reply.language)}"
    return None


def _lacks_small_words(pair: Pair, lower_case_words: int) -> bool:
    """Whether a reply with none of the target's small words is too long, and too unlike a list, to do without."""
    return lower_case_words >= 7 and pair.reply.prose.count(",") < lower_case_words / 4


def _copies_source(pair: Pair, own: frozenset[str]) -> bool:
    source_words = pair.source.latin_words
    theirs = FUNCTION_WORDS.get(pair.source.language, frozenset()) - own
    neighbours = set(pairwise(source_words))
    words = Passage(_uncited(pair.reply), pair.reply.code).latin_words
    for is_copied, group in groupby(pairwise(words), key=neighbours.__contains__):
        run = list(group)
        if is_copied and len(run) >= 4 and _is_prose([run[0][0], *(second for _, second in run)], theirs):
            return True
    return False


def _is_prose(words: list[str], function_words: frozenset[str]) -> bool:
    """Whether words in a row read as a clause rather than as a name or a term."""
    lower = [word for word in words if word.islower()]
    small = sum(word in function_words for word in lower)
    return len(lower) >= 6 or (small >= 1 and len(lower) >= 3 and len(lower) > small and len(lower) >= len(words) / 2)


def _uncited(reply: Passage) -> str:
    uncited = _CITATION.sub("。", reply.prose)
    return uncited if len(uncited) > 5 else reply.prose
