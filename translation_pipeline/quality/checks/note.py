"""Words of the model's own after the translation: a note, an explanation or an offer of more help."""

import re

from translation_pipeline.quality import cues
from translation_pipeline.quality.passage import Fault, Pair

# Where a remark may begin: on a new line, in brackets, or after a sentence.
_BOUNDARY = re.compile(r"\n\s*(?:[-*_]{3,}\s*)?|[(（\[【※]|(?<=[。！？」])(?=\w)|(?<=[.!?。\"“”]) +")
_HEADING = re.compile(
    r"[\W_]{0,5}(?:(?:translator['’]s |translation |please )?notes?|n\.?b\.?|explanation|comment|breakdown|alternatives?"
    r"|changes(?: made)?|romaji|pronunciation|literally|訳注|注[釈記意]?|補足(?:説明)?|解説|説明|備考|(?:変更|修正|改善)点|ポイント"
    r"|別[訳案]|直訳|anmerkung(?:en)?(?: des übersetzers)?|anm\.|hinweis|erklärung|erläuterung|remarque|nota|примечание|注释|说明|참고)"
    r"[*_ ]{0,3}[:：】\]\n]|[(（\s]{0,3}※",
    re.IGNORECASE,
)
_SOURCE_REMARK = re.compile(
    r"\bnot(?:e|ice|a)|\bn\.?b\b|\bp\.?s\b|\btip|hint|warning|caution|important|remark|comment|expla|mind|rememb|aware"
    r"|alternativ|changes|literal|descri|[*※注]|補足|説明|備考|hinweis|anmerk|achtung|beacht|erklär|remarque|примеч|참고"
)
_OFFER = re.compile(
    r"let me know|hope (?:this|that|it) helps|feel free to|(?:do you need|would you like|anything else)"
    r"|お知らせください|お申し付け|お役に立|参考になれば|お気軽に|いかがでしょう|他に(?:も|何か)|ご(?:質問|要望|不明)"
    r"|ich hoffe, (?:das|dies)|lass(?:en sie| es)? (?:es )?mich wissen|weitere fragen"
)
_SOURCE_OFFER = re.compile(
    r"know|hope|help|free|question|like|else|contact|ask|need|hoffe|wissen|frage|hilf|ください|幸い"
)
_MAY_HOLD_REMARK = re.compile(r"[\n(（\[【※]|[。！？」.!?]\W{0,2}\w")
_FURTHEST = 40  # boundaries looked at from the end of a reply


def check(pair: Pair) -> Fault | None:
    return Fault("the reply ends with words of the model's own") if start(pair) else None


def start(pair: Pair) -> int:
    """Where a recognised note begins in the reply, or 0 where there is none."""
    text = pair.reply.text
    if pair.ratio < 0.85 or not _MAY_HOLD_REMARK.search(text):
        return 0
    for boundary in list(_BOUNDARY.finditer(text))[-_FURTHEST:]:
        at = boundary.start()
        remark = text[at if boundary[0] in ("(", "（", "[", "【", "※") else boundary.end() :]
        # What remains must be long enough for a whole translation.
        if (
            at
            and _is_remark(remark, "\n" in boundary[0], pair)
            and pair.reply.size_of(text[:at]) > 0.6 * pair.source.size
        ):
            return at
    return 0


def _is_remark(remark: str, on_own_line: bool, pair: Pair) -> bool:
    in_brackets = remark[:1] in "(（[" and remark.rstrip("。.*").endswith((")", "）", "]"))
    opening = re.split("[。\n]|\\. ", remark[:160], maxsplit=1)[0].lower()
    has_heading = _HEADING.match(remark)
    is_offer = _OFFER.search(opening)
    is_about_task = cues.TRANSLATING.search(re.sub("申し訳|言い訳|内訳|通訳|訳[でがにはも]", "", opening))
    if not (has_heading or is_offer or is_about_task):
        return False
    source = pair.source.text.lower()
    is_set_off = on_own_line and pair.reply.lines > pair.source.lines
    if pair.source.language not in cues.KNOWN:
        return is_set_off and pair.reply.sentences > pair.source.sentences
    is_added = is_set_off or pair.reply.sentences > pair.source.sentences
    if is_about_task and not cues.TRANSLATING.search(source):
        return bool(has_heading or is_set_off or in_brackets or (is_added and remark[0] not in "(（["))
    if has_heading:
        if _SOURCE_REMARK.search(source):
            return is_set_off and pair.reply.sentences > pair.source.sentences and pair.ratio > 1.3
        return is_set_off or (in_brackets and "(" not in source) or (is_added and ":" not in source)
    if is_offer and (pair.source.language not in ("en", "de", "ja") or _SOURCE_OFFER.search(source)):
        return is_set_off and pair.reply.sentences > pair.source.sentences
    return bool(is_offer) and is_added
