"""A pronunciation that the model added in brackets: 灯台（とうだい）, 灯台 (tōdai)."""

import re
import unicodedata

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.pair import Pair, latin_words

CHECK = Check("reading", "The model added a reading.")
_BRACKETED = re.compile(
    r"[(（《\[](?:(?<=[一-鿿々].)|(?<=[一-鿿々] .))([ぁ-ゖー ]{2,30})[)）》\]]"
    r"|[(（\[]([A-Za-zÀ-ɏ][A-Za-zÀ-ɏ ,.!?'’-]{2,300})[)）\]]"
)
_ROMAJI = re.compile(r"(?:[kstnhmyrwgzdbpfjc]{0,3}[aiueoāīūēōâîûêô]n?+)++")
_TONE_MARK = re.compile("[\u0304\u030c]")


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source.prose, pair.reply.prose
    found = _BRACKETED.findall(reply) if pair.reply.is_dense else ()
    if not found or sum(map(reply.count, "(（《[")) <= sum(map(source.count, "(（《[")):
        return None
    for kana, latin in found:
        if kana or (latin.lower() not in source.lower() and _is_transcription(latin)):
            return CHECK.finding(f"added the reading {(kana or latin)[:30]}", added=[kana or latin])
    return None


def _is_transcription(text: str) -> bool:
    if _TONE_MARK.search(unicodedata.normalize("NFD", text)):
        return True
    return not text.isupper() and all(_ROMAJI.fullmatch(word) for word in latin_words(text.lower()))
