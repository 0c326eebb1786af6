"""Words of the model's own before the translation: "Sure!", "Here is the translation:", "Japanese:"."""

import re
from functools import cache

from babel import Locale, localedata

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.lexicon import cues
from translation_pipeline.quality.pair import Pair

CHECK = Check("preamble", "The model added words at the beginning.")
_ASSENT = re.compile(rf"(?:¡?{cues.ASSENT} ?[!！。.,、，:：]\s*){{1,3}}", re.IGNORECASE)
_ENGLISH_ASSENT = re.compile(cues.ENGLISH_ASSENT, re.IGNORECASE)
_PERSONAL = re.compile(r"\b(?:i|we|you|me|us|let|no|not|glad|happy|pleasure|that|it|\w+ly)\b", re.IGNORECASE)
_OPENING = re.compile(
    r"[【\[][^\n】\]]{2,20}[】\]][:：]?\s*|[^\n:：。！!.{]{1,200}+(?:[:：。！!]|\.(?=\s)|(?=\n))(?:\*\*|__)?\s*(?:-{3,}\n\s*)?"
)
_ANY_ASSENT = re.compile(rf"(?<![a-z])(?:{cues.ASSENT}|yes|yeah|yep|right|fine|indeed|ja|oui|sí|да)(?![a-z])|ええ|うん")
_SHORT_OPENING = re.compile(r"[^.!,:;。！、，]{1,22}[.!,:;。！、，]")
_LABEL = re.compile("output|result|answer|response|assistant|model|target|text|出力|結果|回答|ausgabe|antwort")
_TASK_LABEL = re.compile("(?:Translation|Übersetzung|翻訳|日本語訳)[:：]")
_OTHER_TEXT = re.compile(r"example|instruction|prompt|context|previous|例|指示|プロンプト|文脈|beispiel|anweisung")
_DECORATION = "*_#[]()【】（）:： \n-"


def check(pair: Pair) -> Finding | None:
    if stripped(pair):
        return CHECK.finding("the reply opens with words of the model's own")
    if _TASK_LABEL.match(pair.reply.text) and _never_speaks_of_translating(pair):
        return CHECK.finding("the reply opens with a label that the source lacks")
    first_line, _, rest = pair.reply.text.partition("\n")
    if rest and first_line.rstrip("* ").endswith((":", "：")) and pair.adds_colon and pair.adds_line:
        return CHECK.finding("the reply opens with a line that the source lacks")
    return None


def stripped(pair: Pair) -> str | None:
    """The reply without its preamble, or None if it has none. One that may be a free translation stays on."""
    text = pair.reply.text
    assent = _ASSENT.match(text)
    opening = _OPENING.match(text, assent.end() if assent else 0)
    if opening and opening.end() < len(text) and (_is_label(opening[0], pair) or _announces(opening[0], pair)):
        # A preamble that announces the translation of something else says that the rest is wrong too.
        return text if _OTHER_TEXT.search(text[: opening.end()].lower()) else text[opening.end() :]
    return _without_assent(assent[0], pair) if assent and assent.end() < len(text) else None


def _without_assent(assent: str, pair: Pair) -> str | None:
    source, text = pair.source, pair.reply.text
    if source.language not in cues.KNOWN or _ANY_ASSENT.search(source.lowered[:40]):
        return None
    is_unmatched, is_clause = not _opens_briefly(pair), assent.rstrip().endswith((",", "、", "，"))
    is_sentence_added = not is_clause and pair.added_sentences > 0
    is_foreign = pair.reply.language != "en" and _ENGLISH_ASSENT.match(assent)
    # No free translation would open a plain statement with an assent.
    is_impersonal = source.language == "en" and not _PERSONAL.search(source.text[:30])
    if is_foreign or (is_unmatched and (_is_set_off(assent, pair) or (is_sentence_added and is_impersonal))):
        return text.removeprefix(assent)
    return text if not is_clause and (is_sentence_added or pair.adds_line or is_unmatched) else None


def _announces(opening: str, pair: Pair) -> bool:
    source, opening = pair.source, opening.lower()
    is_set_off, names_task = _is_set_off(opening, pair), cues.speaks_of_translating(opening)
    is_heading = opening.rstrip("*_ \n-").endswith((":", "：", "】", "]"))
    if not (is_heading or names_task):
        return False
    is_presenting = bool(cues.PRESENTING.search(opening))
    is_surplus = pair.reply.size - pair.reply.size_of(opening) > 0.7 * source.size  # the rest is long enough
    # The opening may be the source's own label, such as "In French:".
    keeps_label = cues.COLON.search(source.text[:40]) and not (pair.adds_colon or pair.adds_line)
    if names_task and _never_speaks_of_translating(pair) and not keeps_label:
        return is_set_off or is_heading or is_presenting or (pair.added_sentences > 0 and is_surplus)
    # The source may say this itself, so the reply must have more than the source in form and in length.
    if not (is_heading and pair.adds_colon and is_surplus):
        return False
    language = _language_name(pair.reply.language)
    names_task = names_task or bool(cues.REWRITING.search(opening) or language.search(opening))
    source_cues = (cues.PRESENTING, cues.MAY_BECOME_TRANSLATING, cues.REWRITING)
    if source.language not in cues.KNOWN or any(cue.search(source.lowered[:80]) for cue in source_cues):
        return names_task and is_set_off and pair.ratio > 1.15
    if language.search(source.lowered):
        return names_task and is_set_off and is_presenting
    return (names_task and (is_presenting or is_set_off or len(opening) < 25)) or (is_presenting and is_set_off)


def _is_label(opening: str, pair: Pair) -> bool:
    word, language = opening.lower().strip(_DECORATION), _language_name(pair.reply.language)
    if not (_LABEL.fullmatch(word) or language.fullmatch(word)):
        return False
    if not cues.COLON.search(opening):
        return (opening[0] in "[【" or _is_set_off(opening, pair)) and not _opens_briefly(pair)
    # The source may have a label with no colon, as in "Candidate - it works" or "In German, it is longer".
    own = pair.source.lowered[:30]
    return pair.adds_colon and not (_LABEL.search(own) or re.search(" [-–—] ", own) or language.search(own))


def _is_set_off(opening: str, pair: Pair) -> bool:
    return "\n" in opening and pair.adds_line


def _never_speaks_of_translating(pair: Pair) -> bool:
    return pair.source.language in cues.KNOWN and not cues.MAY_BECOME_TRANSLATING.search(pair.source.lowered)


def _opens_briefly(pair: Pair) -> bool:
    """Whether the source opens with a few words that an assent or a label may be the translation of."""
    return bool(_SHORT_OPENING.match(pair.source.text[:-1]))


@cache
def _language_name(language: str) -> re.Pattern[str]:
    names = {Locale(code).languages.get(language, language) for code in ("en", language) if localedata.exists(code)}
    spelled = "|".join(re.escape(name.lower()) for name in sorted(names))
    return re.compile(rf"(?:in |auf )?(?:{spelled})(?: version| text|版)?|^{language}$")
