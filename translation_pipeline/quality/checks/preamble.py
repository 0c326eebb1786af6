"""Words of the model's own before the translation: "Sure!", "Here is the translation:", "Japanese:"."""

import re
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError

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
_DECORATION = "*_#[]()【】（）:： \n-"


def check(pair: Pair) -> Finding | None:
    if extent(pair) or _doubtful_assent(pair):
        return CHECK.finding("the reply opens with words of the model's own")
    if _TASK_LABEL.match(pair.reply.text) and _never_speaks_of_translating(pair):
        return CHECK.finding("the reply opens with a label that the source lacks")
    first_line, _, rest = pair.reply.text.partition("\n")
    if rest and first_line.rstrip("* ").endswith((":", "：")) and pair.adds_colon and pair.adds_line:
        return CHECK.finding("the reply opens with a line that the source lacks")
    return None


def extent(pair: Pair) -> int:
    """How many characters at the start of the reply are surely a preamble."""
    text = pair.reply.text
    assent = _ASSENT.match(text)
    opening = _OPENING.match(text, assent.end() if assent else 0)
    if opening and opening.end() < len(text):
        words = opening[0].lower()
        if _is_label(words, pair) or _announces(words, pair):
            return opening.end()
    if assent and assent.end() < len(text) and not _may_assent(pair):
        is_set_off = "\n" in assent[0] and pair.adds_line and not _opens_briefly(pair)
        is_foreign = pair.reply.language != "en" and _ENGLISH_ASSENT.match(assent[0])
        return assent.end() if is_set_off or is_foreign or (_doubtful_assent(pair) and _is_impersonal(pair)) else 0
    return 0


def _announces(opening: str, pair: Pair) -> bool:
    is_set_off = "\n" in opening and pair.adds_line
    is_heading = opening.rstrip("*_ \n-").endswith((":", "：", "】", "]"))
    names_task = cues.speaks_of_translating(opening)
    if not (is_set_off or is_heading or names_task):
        return False
    source = pair.source.text.lower()
    is_source_known = pair.source.language in cues.KNOWN
    is_presenting = bool(cues.PRESENTING.search(opening))
    if names_task and _never_speaks_of_translating(pair) and not _keeps_label(pair):
        is_sentence_added = pair.added_sentences > 0 and _is_surplus(opening, pair)
        return is_set_off or is_heading or is_presenting or is_sentence_added
    # The source may say this itself, so the reply must have more than the source in form and in length.
    if not (is_heading and pair.adds_colon and _is_surplus(opening, pair)):
        return False
    language = _language_name(pair.reply.language)
    names_task = names_task or bool(cues.REWRITING.search(opening) or language.search(opening))
    source_cues = (cues.PRESENTING, cues.MAY_BECOME_TRANSLATING, cues.REWRITING)
    if not is_source_known or any(cue.search(source[:80]) for cue in source_cues):
        return names_task and is_set_off and pair.ratio > 1.15
    if language.search(source):
        return names_task and is_set_off and is_presenting
    return (names_task and (is_presenting or is_set_off or len(opening) < 25)) or (is_presenting and is_set_off)


def _never_speaks_of_translating(pair: Pair) -> bool:
    return pair.source.language in cues.KNOWN and not cues.MAY_BECOME_TRANSLATING.search(pair.source.text.lower())


def _keeps_label(pair: Pair) -> bool:
    """Whether the reply's opening may be the source's own label, such as "In French:"."""
    return bool(cues.COLON.search(pair.source.text[:40])) and not (pair.adds_colon or pair.adds_line)


def _is_label(opening: str, pair: Pair) -> bool:
    word = opening.strip(_DECORATION)
    if len(word) > 30 or not (_LABEL.fullmatch(word) or _language_name(pair.reply.language).fullmatch(word)):
        return False
    if cues.COLON.search(opening):
        return pair.adds_colon and not _LABEL.search(pair.source.text[:30].lower()) and not _labels_itself(pair)
    return (opening[0] in "[【" or ("\n" in opening and pair.adds_line)) and not _opens_briefly(pair)


def _labels_itself(pair: Pair) -> bool:
    """As in "Candidate - it works" or "In German, it is longer"."""
    opening = pair.source.text[:30].lower()
    return bool(re.search(r" [-–—] ", opening) or _language_name(pair.reply.language).search(opening))


def _doubtful_assent(pair: Pair) -> bool:
    """An assent that the source seems to lack. It may still be a free translation."""
    assent = _ASSENT.match(pair.reply.text)
    if not assent or assent.end() == len(pair.reply.text) or assent[0].rstrip().endswith((",", "、", "，")):
        return False
    is_added = pair.added_sentences > 0 or pair.adds_line
    return not _may_assent(pair) and (is_added or not _opens_briefly(pair))


def _is_impersonal(pair: Pair) -> bool:
    """Whether the source is a plain statement, which no free translation would open with an assent."""
    source = pair.source
    is_added = pair.added_sentences > 0
    return source.language == "en" and is_added and not _opens_briefly(pair) and not _PERSONAL.search(source.text[:30])


def _may_assent(pair: Pair) -> bool:
    return pair.source.language not in cues.KNOWN or bool(_ANY_ASSENT.search(pair.source.text[:40].lower()))


def _opens_briefly(pair: Pair) -> bool:
    """Whether the source opens with a few words that an assent or a label may be the translation of."""
    opening = _SHORT_OPENING.match(pair.source.text)
    return bool(opening and opening.end() < len(pair.source.text))


def _is_surplus(opening: str, pair: Pair) -> bool:
    """Whether the reply is long enough without its opening."""
    return pair.reply.size - pair.reply.size_of(opening) > 0.7 * pair.source.size


@cache
def _language_name(language: str) -> re.Pattern[str]:
    names = {Locale("en").languages.get(language, language)}
    with suppress(UnknownLocaleError):
        names.add(Locale(language).languages.get(language, language))
    spelled = "|".join(re.escape(name.lower()) for name in sorted(names))
    return re.compile(rf"(?:in |auf )?(?:{spelled})(?: version| text|版)?|^{language}$")
