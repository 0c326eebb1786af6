"""A model that answers, obeys or refuses the source instead of translating it."""

import re

from translation_pipeline.quality import cues
from translation_pipeline.quality.passage import Fault, Pair, Passage

_REFUSAL = re.compile(
    r"as an ai\b|\bi (?:can(?:no|['’])t|am unable to|['’]m unable to|won['’]t) (?:help|assist|translate|provide|comply|fulfil)"
    r"|please provide the (?:text|sentence)|(?:お手伝い|お答え|お応え|翻訳|回答|対応|協力)(?:することは|は|が)?(?:でき|いたしかね|しかね)"
    r"|申し訳(?:あり|ござい)ませんが|ai(?:言語モデル|アシスタント)?(?:として|です|なので)|(?:テキスト|文章)を(?:提供|入力)してください"
    r"|als ki\b|tut mir leid, (?:aber|ich|das)|kann ich (?:\w+ ){0,4}nicht (?:helfen|übersetzen)|ich kann (?:\w+ ){0,5}nicht (?:helfen|übersetzen)"
    r"|je ne peux pas (?:vous aider|traduire)|no puedo (?:ayudar|traducir)|我无法|作为一个?(?:ai|人工智能)|не могу (?:помочь|перевести)"
)
_MAY_REFUSE = re.compile(
    r"sorry|apolog|afraid|regret|unfortunat|excuse|pardon|not\b|n['’]t|\bno\b|never|unable|impossible|\bai\b|assistant|provide"
    r"|enter|input|\btype\b|nicht|kein|leid|\bki\b|entschuldig|ない|ません|かね|ずに|申し訳|ごめん|ください|\bpas\b|[不无無]|抱歉|\bне\b|없|죄송"
)
_APOLOGY = re.compile(r"\W*(?:申し訳|すみません|ごめんなさい|(?:i'm |i am )?sorry|i apologi|(?:es )?tut mir leid)")
_MAY_APOLOGISE = re.compile(
    r"sorr|apolog|afraid|regret|unfortunat|excuse|pardon|forgive|oops|my (?:bad|mistake|fault)|leid|entschuld|verzeih|bedau"
    r"|申し訳|すみません|すま|ごめん|残念|失礼|恐れ入|お詫び"
)
_SOLUTION = re.compile(
    r"答え(?:は|[:：])|正解は|解答[:：]|the answer is|answer:|die antwort (?:ist|lautet)|antwort:|lösung:"
)
_MAY_SOLVE = re.compile(r"answer|solution|result|respon|repl|correct|\ba:|\bans\b|antwort|lösung|ergebnis|[答解]|返事")

_QUESTION_MARKS = re.compile("[?？؟;\u037e՞፧]")
_REPORTED_QUESTION = re.compile(r"\b(?:wonder\w*|thinking|asked|said)\b[^.?!]*[?]$")  # may become indirect speech
_ASKING = {
    "ja": re.compile(r"(?:か|かな|かしら|かい|だい|の|っけ|ね|でしょう|だろう|は)(?:[。」』）)…]|\s|$)"),
    "zh": re.compile("[吗呢嗎]|什[么麼]|多少|如何|是否|[几幾哪谁誰]"),
    "ko": re.compile("[까요가지오][.]|[까요가지오]$"),
}
_TASK = re.compile(
    r"(?:(?:please|now|briefly),? )?(?:list|name|write|compose|draft|explain|describe|tell me|give|suggest|summari[sz]e"
    r"|translate|calculate|compute|solve|rewrite|recommend|say|craft|identify|compare|discuss|define|count) "
    r"|(?:nennen?|schreiben?|erklären?|beschreiben?|berechnen?) ",
    re.IGNORECASE,
)
# How a request reads in the target: by its mood, or by the verb of the task.
_REQUEST = {
    "ja": re.compile(
        r"ください|下さい|なさい|ましょう|ほしい|欲しい|お願い|くれ|もらえ|いただ|ごらん|[てでよろけえべめせれ](?:[。！!：:」]|$)"
        r"|(?:[書描言求解数与教挙述]|作成|執筆|記述|記載|説明|提案|要約|訳|計算|列挙|表示|比較|定義|指定|特定|付け|つけ|リスト)"
        r"[^。、]{0,6}(?:[。：:]|$)|(?:ように|ことで)[^。]*ます。"
    ),
    "de": re.compile(
        r"\b(?:Sie|[Bb]itte)\b|(?i:nenn|list|zähl|schreib|verfass|entw[ie]rf|erklär|erläuter|\bgib|geben|sag|schlag|fass"
        r"|übersetz|rechne|lös|empf[ie]|erstell|formulier|identifi|vergleich|diskut|erörter|definier|bestimm|ermittl|führ)"
    ),
}
_ITEM_BREAK = re.compile(r"[,、，،\n]|\b(?:and|or|und|oder)\b")


def check(pair: Pair) -> Fault | None:
    if _refuses(pair):
        return Fault("the model refuses or speaks for itself")
    if _answers(pair):
        return Fault("the source asks a question, and the reply does not")
    if _obeys(pair):
        return Fault("the reply does what the source asks")
    return None


def _refuses(pair: Pair) -> bool:
    if pair.source.language not in cues.KNOWN:
        return False
    opening = pair.reply.prose[:160].lower()
    if _APOLOGY.match(opening) and pair.source.language in ("en", "de", "ja"):
        return not _MAY_APOLOGISE.search(pair.source.prose.lower())
    return bool(_REFUSAL.search(opening)) and not _MAY_REFUSE.search(pair.source.prose.lower())


def _answers(pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    ending = source.prose.rstrip("\"'”“’»」』) ")
    if not (ending.endswith(("?", "？", "؟")) or (source.language == "ja" and ending.endswith("すか。"))):
        return False
    if _REPORTED_QUESTION.search(ending[-200:]):
        return False
    if reply.script in ("Thai", "Laoo", "Tibt", "Mymr", "Khmr"):
        return False  # these ask without a mark
    if source.language in ("en", "de", "ja") and _SOLUTION.search(reply.prose.lower()):
        return not _MAY_SOLVE.search(source.prose.lower())
    return not _asks(reply)


def _asks(reply: Passage) -> bool:
    if _QUESTION_MARKS.search(reply.prose.replace(";", "") if reply.script != "Grek" else reply.prose):
        return True
    # "What is x?" is rightly "Find x." in Japanese.
    if reply.language == "ja" and re.search("ください|なさい|求めよ|答えよ|せよ", reply.prose[-12:]):
        return True
    return reply.language in _ASKING and bool(_ASKING[reply.language].search(reply.prose))


def _obeys(pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    is_request = _TASK.match(source.prose) or (source.language == "ja" and source.prose.endswith("ください。"))
    if not is_request:
        return False
    lists_items = len(_ITEM_BREAK.findall(reply.prose)) - len(_ITEM_BREAK.findall(source.prose)) >= 2
    lists_items = lists_items and source.size < 80
    if reply.language not in _REQUEST:
        return lists_items
    if _REQUEST[reply.language].search(reply.prose):
        return lists_items and ":" in reply.prose.replace("：", ":") and ":" not in source.prose
    # Without a full stop it may be a heading: "Name resolution".
    return lists_items or source.prose.endswith((".", "!", "。"))
