"""Words of the model's own before the translation: "Sure!", "Here is the translation:", "Japanese:"."""

import re
from functools import cache

from babel import Locale, UnknownLocaleError

from translation_pipeline.quality import cues
from translation_pipeline.quality.passage import Fault, Pair

_OPENING = re.compile(
    r"[^\n]{1,200}?(?:[:：](?!\d|//)|[。！!]|\.(?=\s)|(?=\n))(?:\*\*|__)?\s*|[【\[][^\n]{1,20}?[】\]]\s*"
)
_ASSENT = re.compile(rf"¡?{cues.ASSENT}(?:\W{{1,2}}{cues.ASSENT})? ?[!！。.,:：]\s*")
_ANY_ASSENT = re.compile(
    rf"(?<![a-z]){cues.ASSENT}(?![a-z])|\b(?:yes|yeah|yep|right|fine|indeed|ja|oui|sí|да)\b|ええ|うん"
)
_SHORT_OPENING = re.compile(r"[^.!,:;。！、，]{1,22}[.!,:;。！、，]")
_LABEL = re.compile(
    r"\W*(?:output|result|answer|response|assistant|model|target|text|出力|結果|回答|ausgabe|antwort)\W*"
)
_COLON = re.compile(r"[:：](?!\d|//)")


def check(pair: Pair) -> Fault | None:
    if extent(pair):
        return Fault("the reply opens with words of the model's own")
    first_line, _, rest = pair.reply.text.partition("\n")
    if rest and first_line.rstrip("* ").endswith((":", "：")) and _adds_colon(pair) and _adds_line(pair):
        return Fault("the reply opens with a line that the source lacks")
    return None


def extent(pair: Pair) -> int:
    """How many characters at the start of the reply are a recognised preamble."""
    text = pair.reply.text
    opening = _OPENING.match(text)
    if not opening or opening.end() == len(text):
        return 0
    words = opening[0].lower()
    if _announces(words, pair) or _is_label(words, pair):
        return opening.end()
    if _ASSENT.fullmatch(words) and _adds_assent(words, pair):
        return opening.end()
    return 0


def _announces(opening: str, pair: Pair) -> bool:
    source = pair.source.text.lower()
    is_set_off = "\n" in opening and _adds_line(pair)
    has_colon = bool(_COLON.search(opening)) or opening.rstrip().endswith(("】", "]"))
    is_presenting = cues.PRESENTING.search(opening)
    if not (is_set_off or has_colon or is_presenting or "翻訳" in opening or "transl" in opening):
        return False
    if cues.TRANSLATING.search(
        opening.replace("申し訳", "").replace("内訳", "").replace("言い訳", "").replace("通訳", "")
    ):
        if cues.TRANSLATING.search(source) or pair.source.language not in cues.KNOWN:
            # The source may say this itself, so the reply must have one line more and keep the source's words too.
            return is_set_off and _adds_colon(pair) and _is_surplus(opening, pair)
        return is_set_off or has_colon or pair.reply.sentences > pair.source.sentences
    names_task = cues.REWRITING.search(opening) or _language_name(pair.reply.language).search(opening)
    is_added = has_colon and _adds_colon(pair) and _is_surplus(opening, pair)
    if cues.PRESENTING.search(source) or cues.REWRITING.search(source) or pair.source.language not in cues.KNOWN:
        return bool(is_added and is_set_off and names_task and not _COLON.search(source))
    is_brief = len(opening) < 25
    return bool(
        is_added and ((names_task and (is_presenting or is_set_off or is_brief)) or (is_presenting and is_set_off))
    )


def _is_label(opening: str, pair: Pair) -> bool:
    is_label = _LABEL.fullmatch(opening) or _language_name(pair.reply.language).fullmatch(
        opening.strip("*#[]【】:： \n")
    )
    if not is_label or _COLON.search(pair.source.text[:40]) or _opens_briefly(pair):
        return False
    return bool(_COLON.search(opening) or opening[0] in "[【" or ("\n" in opening and _adds_line(pair)))


def _adds_assent(opening: str, pair: Pair) -> bool:
    if pair.source.language not in cues.KNOWN or _ANY_ASSENT.search(pair.source.text[:60].lower()):
        return False
    if "\n" in opening and _adds_line(pair):
        return not _opens_briefly(pair) or pair.reply.sentences > pair.source.sentences
    return not _opens_briefly(pair) or (opening.isascii() and pair.reply.script != "Latn")


def _opens_briefly(pair: Pair) -> bool:
    """Whether the source opens with a few words that an assent or a label may be the translation of."""
    opening = _SHORT_OPENING.match(pair.source.text)
    return bool(opening and opening.end() < len(pair.source.text))


def _is_surplus(opening: str, pair: Pair) -> bool:
    """Whether the reply is long enough without its opening."""
    return pair.reply.size - pair.reply.size_of(opening) > 0.7 * pair.source.size


def _adds_line(pair: Pair) -> bool:
    return pair.reply.lines > pair.source.lines


def _adds_colon(pair: Pair) -> bool:
    return len(_COLON.findall(pair.reply.text)) > len(_COLON.findall(pair.source.text))


@cache
def _language_name(language: str) -> re.Pattern[str]:
    names = {Locale("en").languages.get(language, language)}
    try:
        names.add(Locale(language).languages.get(language, language))
    except UnknownLocaleError:
        pass
    spelled = "|".join(re.escape(name.lower()) for name in sorted(names))
    return re.compile(rf"(?:in |auf )?(?:{spelled})(?: version| text|版)?|^{language}$")
