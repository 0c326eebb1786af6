"""A model that answers, obeys or refuses the source instead of translating it."""

import re

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.lexicon import cues
from translation_pipeline.quality.pair import Pair, Side

CHECK = Check("answer", "The model answered or refused the text, and did not translate it.")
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

_SOLUTION = re.compile(
    r"答え(?:は|[:：])|正解は|解答[:：]|the answer is|answer:|die antwort (?:ist|lautet)|antwort:|lösung:"
)
_MAY_SOLVE = re.compile(r"answer|solution|result|respon|repl|correct|\ba:|\bans\b|antwort|lösung|ergebnis|[答解]|返事")

_QUESTION_MARK = re.compile("[?？؟\u037e՞፧]")
_REPORTED_QUESTION = re.compile(r"\b(?:wonder\w*|thinking|asked|said)\b[^.?!]*[?]$")  # may become indirect speech
_INTERROGATIVE = re.compile(
    r"\b(?:wh(?:at|o|om|ose|ich|en|ere|y)|how)\b|[\d=]"
    r"|(?:^|[,:;\"“] ?)\W*(?:(?:and|but|so) )?"
    r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may)\b"
)
# Tag questions, negative questions, suggestions and exclamations expect no answer, and may become statements.
_RHETORICAL = re.compile(
    r"[?!][?]$|, (?:right|huh|eh|no|ok(?:ay)?|you know|\w+n['’]t \w+|(?:is|are|do|does|did|will|shall) \w+)[?]$"
    r"|^\W*(?:(?:and|but|so),? )?(?:\w+n['’]t|why (?:not|would|bother|\w+n['’]t)"
    r"|(?:how|what) about|who (?:knows|cares|knew))\b"
)
_ASKING = {
    "el": re.compile(";"),
    "ja": re.compile(
        r"(?:ください|なさい|求めよ|答えよ|せよ).{0,8}$"  # "What is x?" is rightly "Find x."
        r"|(?:か|かな[あぁ]?|かよ|かしら|かい|だい|の|っけ|ね|でしょう?|だろう?|は)(?:[。」』）)…\n]|$)"
    ),
    "zh": re.compile("[吗呢嗎]|什[么麼]|多少|如何|是否|[几幾哪谁誰]"),
    "ko": re.compile("[까요가지오][.]|[까요가지오]$"),
}
_ASKING_WITHOUT_MARK = frozenset({"Thai", "Laoo", "Tibt", "Mymr", "Khmr"})
_TASK = re.compile(
    r"(?:(?:please|now|briefly),? )?(?:list|name|write|compose|draft|craft|rewrite|explain|describe|tell me|suggest"
    r"|recommend|summari[sz]e|translate|calculate|compute|solve|count|identify|compare|discuss|define|say(?= \S+$)"
    r"|give(?= (?:me|an?|some|two|three|five|\d+) )|nennen?|schreiben?|erklären?|beschreiben?|berechnen?)"
    r" (?!of |is |failed)",
    re.IGNORECASE,
)
# How a request reads in the target: by its mood, or by the verb of the task.
_REQUEST = {
    "ja": re.compile(
        r"ください|下さい|なさい|ましょう|ほしい|欲しい|お願い|くれ|もらえ|いただ|ごらん"
        r"|[てでよろけえべめせれ](?:[。！!：:」]|$)|(?:ように|ことで)[^。]{0,80}ます。"
        r"|(?:[書描言求解数与教挙述訳]|作成|執筆|記述|記載|説明|提案|要約|計算|列挙|表示|比較|定義|指定|特定"
        r"|付け|つけ|リスト)[^。、]{0,6}(?:[。：:]|$)"
        r"|\A[^。]*を[^。、はが]{1,8}(?:します|(?<![あいなれでま])[るすむぶく])。?\Z"
    ),
    "de": re.compile(
        r"\b(?:Sie|[Bb]itte)\b|(?i:nenn|list|zähl|schreib|entw[ie]rf|erklär|erläuter|\bgib|geben|sag|schlag|fass|lös"
        r"|übersetz|rechne|empf[ie]|erstell|formulier|identifi|vergleich|diskut|erörter|definier|bestimm|ermittl|führ)"
    ),
}
_ITEM_BREAK = re.compile(r"[,、，،\n]|\b(?:and|or|und|oder|et|y|e|и)\b")


def check(pair: Pair) -> Finding | None:
    if _refuses(pair):
        return CHECK.finding("the model refuses or speaks for itself")
    if _answers(pair):
        return CHECK.doubt("the source asks a question, and the reply does not")
    if _obeys(pair):
        return CHECK.doubt("the reply does what the source asks")
    return None


def _refuses(pair: Pair) -> bool:
    if pair.source.language not in cues.KNOWN:
        return False
    source, opening = pair.source.folded, pair.reply.folded[:160]
    if _APOLOGY.match(opening) and pair.source.language in cues.WELL_KNOWN:
        return not _MAY_APOLOGISE.search(source)
    if _SELF.match(opening):
        return not _MAY_NAME_SELF.search(source)
    refusal = _REFUSAL.get(pair.reply.language)
    return bool(refusal and refusal.search(opening)) and not _MAY_REFUSE.search(source)


def _answers(pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    ending = source.prose.rstrip("\"'”“’»」』) ")
    if not (ending.endswith(("?", "？", "؟")) or (source.language == "ja" and ending.endswith("すか。"))):
        return False
    if _REPORTED_QUESTION.search(ending[-200:]) or reply.script in _ASKING_WITHOUT_MARK:
        return False
    if _SOLUTION.search(reply.folded) and source.language in cues.WELL_KNOWN and not _MAY_SOLVE.search(source.folded):
        return True
    if source.language == "en" and _expects_no_answer(source):
        return False
    if not _asks(reply.prose, reply.language):
        return True
    if pair.added_sentences <= 0 or ending != source.prose:  # the latter for a quoted question
        return False
    # An answer may follow the question's translation, or come before a question in return.
    first, last = reply.sentences[0], reply.sentences[-1]
    is_plain_question = len(source.sentences) == 1 and source.size < 40 and not re.search("[,.;:–—-]", source.prose)
    return not _asks(last, reply.language) or (is_plain_question and not _asks(first, reply.language))


def _expects_no_answer(source: Side) -> bool:
    *earlier, question = (sentence.lower() for sentence in source.sentences)
    # "Capital of Peru?" alone is a question. After other sentences, that form is a remark in a doubtful tone.
    return bool(_RHETORICAL.search(question) or (earlier and not _INTERROGATIVE.search(question)))


def _asks(text: str, language: str) -> bool:
    return bool(_QUESTION_MARK.search(text) or (language in _ASKING and _ASKING[language].search(text)))


def _obeys(pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    if not (_TASK.match(source.prose) or (source.language == "ja" and source.prose.endswith("ください。"))):
        return False
    added_items = len(_ITEM_BREAK.findall(reply.prose)) - len(_ITEM_BREAK.findall(source.prose))
    lists_items = added_items >= 2 and source.size < 80
    if reply.language not in _REQUEST:
        return lists_items
    if _REQUEST[reply.language].search(reply.prose):
        return lists_items and ":" in reply.prose.replace("：", ":") and ":" not in source.prose
    # Without a full stop it may be a heading: "Name resolution". An answer seldom has a long request's length.
    is_as_long = source.size >= 60 and 0.7 < pair.ratio < 1.4
    return lists_items or (source.prose.endswith((".", "!")) and not is_as_long)
