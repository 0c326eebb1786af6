"""Words by which a model's own remarks are known, in the languages that models make them in. All are in lower case."""

import re

TRANSLATING = re.compile(
    r"translat|訳|übersetz|tradu[cçitz]|vertal|översätt|tłumacz|перев[ое]д|переклад|[译譯]|번역|ترجم|अनुवाद|แปล|dịch"
    r"|terjemah|çevir"
)
REWRITING = re.compile(
    r"(?:refined|revised|improved|corrected|polished|edited|final) (?:version|text|draft|sentence)"
    r"|(?:修正|改善|改訂|推敲|校正|添削)(?:版|案|後|文|済み|し[たま])"
    r"|(?:überarbeitet|verbessert|korrigiert)e[rn]? (?:version|fassung|text)"
)
# The languages whose ways of saying the rest are listed, so that a source can be seen not to say them.
KNOWN = frozenset({"en", "ja", "de", "fr", "es", "zh", "ko", "ru"})
WELL_KNOWN = frozenset({"en", "ja", "de"})  # listed fully enough for apologies and offers too
ENGLISH_ASSENT = (
    r"sure(?: thing)?|certainly|of course|absolutely|no problem|understood|got it|alright|all right"
    r"|(?:i'd be |i'm )?happy to help|here you go|here it is"
)
ASSENT = (
    rf"(?:{ENGLISH_ASSENT}|okay|ok|(?:はい、?)?(?:もちろん(?:です)?"
    r"|(?:承知|了解)(?:いたしました|しました|です)|かしこまりました|[わ分]かりました)|はい"
    r"|(?:aber |sehr )?gerne?|natürlich|(?:na )?klar|sicher|selbstverständlich|bitte sehr|verstanden"
    r"|bien sûr|d'accord|claro|por supuesto|好的|当然(?:可以)?|물론입니다|알겠습니다|конечно|хорошо)"
)
PRESENTING = re.compile(
    r"here(?:['’]s| is| are)|below|following|as follows|以下|次の|下記|こちら|hier (?:ist|sind|kommt)|folgend|lautet"
    r"|voici|aquí|ecco|aqui está|如下|다음은|вот"
)
COLON = re.compile(r"[:：](?!//)(?!(?<=\d.)\d)")  # not that of an address or a time
# A source with one of these may rightly speak of translating once it is translated.
MAY_BECOME_TRANSLATING = re.compile(f"{TRANSLATING.pattern}|interpret|render|locali[sz]|subtitl|dolmetsch")
# Everyday words that only hold a word for "translation".
_OTHER_SENSES = re.compile("(?:申し|言い|内|通|という)訳|(?<![翻意直和英語])訳(?:で[はも]|が[なあ]|には)|se tradu")


def speaks_of_translating(text: str) -> bool:
    return bool(TRANSLATING.search(text) and TRANSLATING.search(_OTHER_SENSES.sub("", text)))
