"""Words of the model's own after the translation: a note, an explanation or an offer of more help."""

import re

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
    rf"{cues.MAY_BECOME_TRANSLATING.pattern}|japan|\bj[ap]\b|nihon|kanji|kana|日本語"
    r"|language|english|literal|i18n|l10n|version|edition|dub"
)
_FURTHEST = 40  # boundaries looked at, from the end of a reply


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source, pair.reply
    if (_GLOSS.match(reply.text) and not _SOURCE_GLOSS.search(source.text)) or stripped(pair):
        return CHECK.finding("the reply ends with words of the model's own")
    # A Japanese reply names translation or its own language, and nothing in the source can mean that.
    if source.language != "en" or not _TASK_WORD.search(reply.prose) or _SOURCE_TASK_WORD.search(source.lowered):
        return None
    return None if preamble.check(pair) else CHECK.finding("the reply speaks of the translation task")


def stripped(pair: Pair) -> str | None:
    """The reply without its note, or None if it has none. One that may be a free translation stays on."""
    text = pair.reply.text
    for boundary in list(_BOUNDARY.finditer(text, 1, len(text) - 1))[-_FURTHEST:]:
        is_bracket, on_own_line = boundary[0] in "(（[【※", boundary[0][0] == "\n"
        remark = text[boundary.start() if is_bracket else boundary.end() :]
        rest = text[: boundary.start() if is_bracket or on_own_line else boundary.end()]
        is_certain, is_likely = _judge(remark, on_own_line and pair.adds_line, pair)
        is_note = is_certain or (is_likely and pair.added_sentences > 0)
        # What remains must be long enough for a whole translation.
        if is_note and pair.reply.size_of(rest) > 0.55 * pair.source.size:
            return rest if is_certain else text
    return None


def _judge(remark: str, is_set_off: bool, pair: Pair) -> tuple[bool, bool]:
    """Whether it is certainly a note, and whether it is likely one in a reply that has gained a sentence."""
    opening = remark[:160].lower()
    has_heading = bool(_HEADING.match(opening))
    opening = opening.partition("。")[0].partition("\n")[0].partition(". ")[0]
    is_offer, is_about_task = bool(_OFFER.search(opening)), cues.speaks_of_translating(opening)
    if remark[0] == "\n" or not (has_heading or is_offer or is_about_task):
        return False, False
    if pair.source.language not in cues.KNOWN:
        return False, is_set_off
    source = pair.source.lowered
    in_brackets = remark[0] in "(（[" and remark.rstrip("。.*").endswith((")", "）", "]")) and "(" not in source
    if is_about_task and not cues.MAY_BECOME_TRANSLATING.search(source):
        return has_heading or is_set_off or in_brackets, True
    if has_heading and (_SOURCE_REMARK.search(source) or (cues.COLON.search(opening[:30]) and not pair.adds_colon)):
        return False, is_set_off and pair.ratio > 1.2
    if has_heading:
        return is_set_off or (in_brackets and "※" not in opening[:3]), pair.ratio > 1.1
    is_foreign = remark.isascii() and pair.reply.script != "Latn" and opening not in source
    if is_offer and (is_foreign or (pair.source.language in cues.WELL_KNOWN and not _SOURCE_OFFER.search(source))):
        return is_foreign or is_set_off, True
    return False, is_offer and is_set_off
