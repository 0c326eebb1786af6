"""The source come back untranslated. Names, which rightly stay as they are, pass."""

import re

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.text import ends_sentence
from translation_pipeline.text.function_words import FUNCTION_WORDS

CHECK = Check("echo", "The text was not translated.")
_BINOMIAL = re.compile(r"[A-Z][a-z]+(?:[aox]|us|um|is) [a-z]+(?:[aix]|us|um|(?<!s)is|nsis|ens|ans|ae|or)")  # a species
_HAN_SCRIPTS = frozenset({"Jpan", "Hans", "Hant"})
# Common words tell prose from names in a few words, where a language identifier cannot.
_EVERYDAY_ENGLISH = """hello hi yes thanks thank please sorry welcome good bad great goodbye morning night true false
    correct wrong right left next previous back home help new old first last other name title date time year day price
    cost total amount number size type kind value result answer question problem example note tip warning caution error
    step summary overview background history usage guide feature option default setting method reason goal purpose
    detail content table figure chapter part item list input output start end stop open close save cancel delete add
    edit search find create build run use get make change update install setup support contact user people world life
    work money water food city country age address reference resource requirement license author issue benefit risk
    pro con advantage limit status basic common general advanced quick simple main key final full file page project
    performance security privacy policy term service learn read write see show try continue explain why done ready"""
_EVERYDAY = frozenset(_EVERYDAY_ENGLISH.split()) | FUNCTION_WORDS
_ENGLISH_ENDINGS = ("tion", "sion", "ing", "ment", "ness", "ity", "ities", "ous", "ed", "ly", "able", "ence", "ance")


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source, pair.reply
    if source.language == reply.language:
        return None
    if is_unchanged(pair):
        # A few words that are no sentence may be a product's name, or a heading that is kept on purpose.
        is_label = len(source.latin_words) in (1, 2, 3) and not ends_sentence(source.prose)
        severity = Severity.DOUBT if is_label else Severity.FLAG
        return CHECK.finding("the reply is the source", severity) if _needs_translating(pair) else None
    if source.size >= 20 and source.prose in reply.prose and _needs_translating(pair):
        return CHECK.finding("the reply contains the source")
    return None


def is_unchanged(pair: Pair) -> bool:
    """Whether the two differ in nothing but case, spacing and punctuation."""
    source, reply = pair.source, pair.reply
    if len(source.latin_words) != len(reply.latin_words) or abs(len(source.prose) - len(reply.prose)) > 20:
        return False
    ours, theirs = ("".join(filter(str.isalpha, side.prose)).lower() for side in (source, reply))
    return ours == theirs


def _needs_translating(pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    prose = source.prose
    for term in pair.hypothesis.segment.terms:
        if term.source == term.target:
            prose = prose.replace(term.source, " ")
    if source.script != "Latn":
        own = [char for char in prose if char > "ɏ" and char.isalpha()]
        shares_script = source.script == reply.script or {source.script, reply.script} <= _HAN_SCRIPTS
        return len(own) > ((8 if source.is_dense else 20) if shares_script else 0)
    # Identifiers, paths and versions are not words.
    tokens = (token.strip("\"'“”‘’()[],.:;!?*") for token in prose.split())
    words = [token for token in tokens if token.replace("'", "").replace("’", "").isalpha() and token[0] <= "ɏ"]
    return _is_prose(words, source, in_other_script=reply.script != "Latn")


def _is_prose(words: list[str], source: Side, in_other_script: bool) -> bool:
    small = sum(word.lower() in FUNCTION_WORDS and len(word) > 1 for word in words) if source.language == "en" else 0
    lower = sum(word.islower() and len(word) > 1 for word in words)
    is_sentence = source.prose.rstrip("\"'”’").endswith((".", "!", "?"))
    if lower >= 3 or len(words) >= 6 or (small and len(words) >= 4) or (len(words) >= 2 and is_sentence and lower):
        return True
    if source.language != "en":
        return lower >= 2 or (lower > 0 and len(words) >= 4) or (in_other_script and bool(words) and is_sentence)
    if not in_other_script:
        return small > 0 and (small == len(words) > 1 or lower >= 2)  # "Installation" is German too
    if len(words) == 2 and _BINOMIAL.fullmatch(source.prose) and not any(map(_is_everyday, words)):
        return False
    is_heading = len(words) >= 2 and words[0].istitle() and source.prose.startswith(" ".join(words[:2]))
    everyday = sum(_is_everyday(word) and len(word) > 1 for word in words if word[1:].islower() or word.isupper())
    return everyday > len(words) / 2 or (everyday > 0 and lower > 0) or (lower > 0 and (is_sentence or is_heading))


def _is_everyday(word: str) -> bool:
    """Whether a word is plainly not a name, in whatever case it is written."""
    word = word.lower()
    singular = word.removesuffix("s")
    return word in _EVERYDAY or singular in _EVERYDAY or (len(word) > 6 and singular.endswith(_ENGLISH_ENDINGS))
