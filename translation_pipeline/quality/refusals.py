"""Whether a reply is the model declining, apologising or speaking of itself, where the source does none of these."""

import re

from translation_pipeline.quality import cues
from translation_pipeline.quality.passage import Pair

_DECLINING = {
    "en": r"i (?:can(?:no|['’])t|am unable to|won['’]t) (?:help|assist|translate|provide|comply)|please provide the",
    "ja": r"(?:手伝い|答え|応え|翻訳|回答|対応|協力)(?:することは|は|が)?(?:できま?[せな]|いたしかね|しかね)"
    r"|申し訳(?:あり|ござい)ませんが|(?:テキスト|文章)を(?:提供|入力)して",
    "de": r"kann (?:\w+ ){0,6}nicht (?:\w+ ){0,2}(?:helfen|übersetzen|beantworten)",
    "fr": r"je ne peux pas (?:vous aider|traduire)",
    "es": r"no puedo (?:ayudar|traducir)",
    "zh": r"我无法|我不能",
    "ru": r"не могу (?:помочь|перевести)",
}
_REFUSAL = {language: re.compile(pattern) for language, pattern in _DECLINING.items()}
_APOLOGY = re.compile(r"\W*(?:申し訳|すみません|ごめんなさい|(?:i'm |i am )?sorry|i apologi|(?:es )?tut mir leid)")
_SELF = re.compile(r"(?:i am |i['’]m |as )an ai\b|(?:私は)?ai(?:言語モデル|アシスタント)?(?:として|です)|als ki\b")

# Words of a source that a faithful translation may turn into each of those.
_MAY_APOLOGISE = re.compile(
    r"sorr|apolog|afraid|regret|unfortunat|excuse|pardon|forgive|oops|my (?:bad|mistake|fault)"
    r"|leid|entschuld|verzeih|bedau|申し訳|すみません|すま|ごめん|残念|失礼|恐れ入|お詫び"
)
_MAY_REFUSE = re.compile(
    rf"{_MAY_APOLOGISE.pattern}|not\b|n['’]t|\bno\b|never|able|possib|\bcan|could|provide|enter|input|\btype\b|answer"
    r"|help|support|nicht|kein|kann|ない|ません|かね|ずに|ください|\bpas\b|[不无無]|抱歉|\bне\b|없|못|죄송"
)
_MAY_NAME_SELF = re.compile(r"(?<![a-z])(?:a\.?i|ki|ia)(?![a-z])|intellig|assist|model|人工|モデル")


def refuses(pair: Pair) -> bool:
    if pair.source.language not in cues.KNOWN:
        return False
    source, opening = pair.source.prose.lower(), pair.reply.prose[:160].lower()
    if _APOLOGY.match(opening) and pair.source.language in cues.WELL_KNOWN:
        return not _MAY_APOLOGISE.search(source)
    if _SELF.match(opening):
        return not _MAY_NAME_SELF.search(source)
    refusal = _REFUSAL.get(pair.reply.language)
    return bool(refusal and refusal.search(opening)) and not _MAY_REFUSE.search(source)
