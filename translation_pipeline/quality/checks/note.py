"""Words of the model's own after the translation: a note, an explanation or an offer of more help."""

import re
from typing import NamedTuple

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.checks import preamble
from translation_pipeline.quality.lexicon import cues
from translation_pipeline.quality.pair import Pair

CHECK = Check("note", "The model added a remark at the end.")
# Where a remark may begin: on a new line, in brackets, or after a sentence.
_BOUNDARY = re.compile(
    r"[\n(（\[【※。！？.!?](?:(?<=\n)\s*(?:[-*_]{3,}\s*)?|(?<=[。！？])」? *|(?<=[.!?])[\"“”]? +|(?<=[(（\[【※]))"
)
_HEADING = re.compile(
    r"[\W_]{0,5}(?:(?:translator['’]s |translation |please )?notes?|n\.?b\.?|explanation|comment|breakdown"
    r"|alternatives?|changes(?: made)?|romaji|pronunciation|literally"
    r"|訳注|注[釈記意]?|補足(?:説明)?|解説|説明|備考|(?:変更|修正|改善)点"
    r"|ポイント|別[訳案]|直訳|anmerkung(?:en)?(?: des übersetzers)?|anm\.|hinweis|erklärung|erläuterung|remarque|nota"
    r"|примечание|注释|说明|참고)[*_ ]{0,3}[:：】\]\n]|[(（\s]{0,3}※"
)
_SOURCE_REMARK = re.compile(
    r"\b(?:not(?:es?|ice|a)|n\.?b|p\.?s|tips?|hint|warning|caution|important|explanation|in mind|remember|be aware"
    r"|alternative\w*|changes|literally|hinweis|anmerkung|achtung|beachte\w*|erklärung|remarque|примеч\w+)\b"
    r"|[*※†注]|補足|説明|備考|참고"
)
_OFFER = re.compile(
    r"let me know|hope (?:this|that|it) helps|feel free to|do you need|would you like|anything else"
    r"|お知らせください|お申し付け|お役に立|参考になれば|お気軽に|いかがでしょう|他に(?:も|何か)|ご(?:質問|要望|不明)"
    r"|ich hoffe, (?:das|dies)|lass(?:en sie| es)? (?:es )?mich wissen|weitere fragen"
)
_SOURCE_OFFER = re.compile(
    r"\b(?:know|hope|help|free|question|like|else|contact|ask|need|reach|touch|tell|hoffe|wissen|frage|hilf)"
    r"|ください|幸い"
)
_GLOSS = re.compile(r"「[^」]+」(?:という意味(?:です|になります)|となります|と訳(?:せ|され|し)ます)。?$")
_SOURCE_GLOSS = re.compile(r"mean|stand|transl|read|bedeut|heißt|[\"“„«]")
_TASK_WORD = re.compile("[翻和英意直]訳|訳文|日本語")
_SOURCE_TASK_WORD = re.compile(
    r"japan|\bj[ap]\b|nihon|kanji|kana|日本語"
    r"|language|english|literal|i18n|l10n|version|edition|dub"
)
_FURTHEST = 40  # boundaries looked at, from the end of a reply


class Addition(NamedTuple):
    """Where a note begins in the reply, and whether it is too plain to be a free translation of the source."""

    start: int
    is_certain: bool


def check(pair: Pair) -> Finding | None:
    is_glossed = _GLOSS.match(pair.reply.text) and not _SOURCE_GLOSS.search(pair.source.text)
    if is_glossed or find(pair):
        return CHECK.finding("the reply ends with words of the model's own")
    return CHECK.finding("the reply speaks of the translation task") if _mentions_task(pair) else None


def _mentions_task(pair: Pair) -> bool:
    """Whether a Japanese reply names translation or its own language, and nothing in the source can mean that."""
    if pair.source.language != "en" or not _TASK_WORD.search(pair.reply.prose) or preamble.check(pair):
        return False
    source = pair.source.text.lower()
    return not (cues.MAY_BECOME_TRANSLATING.search(source) or _SOURCE_TASK_WORD.search(source))


def find(pair: Pair) -> Addition | None:
    text = pair.reply.text
    for boundary in list(_BOUNDARY.finditer(text, 1))[-_FURTHEST:]:
        is_bracket, on_own_line = boundary[0] in "(（[【※", boundary[0][0] == "\n"
        remark = text[boundary.start() if is_bracket else boundary.end() :]
        if not remark or remark[0] == "\n":
            continue
        start = boundary.start() if is_bracket or on_own_line else boundary.end()
        is_certain = _judge(remark, on_own_line and pair.adds_line, pair)
        # What remains must be long enough for a whole translation.
        if is_certain is not None and pair.reply.size_of(text[:start]) > 0.55 * pair.source.size:
            return Addition(start, is_certain)
    return None


def _judge(remark: str, is_set_off: bool, pair: Pair) -> bool | None:
    """None for a part of the translation, False for a likely note and True for a certain one."""
    opening = remark[:160].lower()
    has_heading = bool(_HEADING.match(opening))
    opening = opening.partition("。")[0].partition("\n")[0].partition(". ")[0]
    is_offer, is_about_task = bool(_OFFER.search(opening)), cues.speaks_of_translating(opening)
    if not (has_heading or is_offer or is_about_task):
        return None
    source = pair.source.text.lower()
    adds_sentence = pair.added_sentences > 0
    if pair.source.language not in cues.KNOWN:
        return False if is_set_off and adds_sentence else None
    in_brackets = remark[0] in "(（[" and remark.rstrip("。.*").endswith((")", "）", "]")) and "(" not in source
    if is_about_task and not cues.MAY_BECOME_TRANSLATING.search(source):
        if has_heading or is_set_off or in_brackets:
            return True
        return False if adds_sentence else None
    if has_heading:
        if _SOURCE_REMARK.search(source) or (cues.COLON.search(opening[:30]) and not pair.adds_colon):
            return False if is_set_off and adds_sentence and pair.ratio > 1.2 else None
        if is_set_off or (in_brackets and "※" not in opening[:3]):
            return True
        return False if adds_sentence and pair.ratio > 1.1 else None
    if not is_offer:
        return None
    is_foreign = remark.isascii() and pair.reply.script != "Latn" and opening not in source
    if is_foreign or (pair.source.language in cues.WELL_KNOWN and not _SOURCE_OFFER.search(source)):
        return (is_foreign or is_set_off) if is_foreign or is_set_off or adds_sentence else None
    return False if is_set_off and adds_sentence else None
