"""Words by which a model's own remarks are known, in the languages that models make them in. All are in lower case."""

import re

TRANSLATING = re.compile(
    r"translat|訳|übersetz|tradu[cçitz]|vertal|översätt|tłumacz|перев[ое]д|переклад|[译譯]|번역|ترجم|अनुवाद|แปล|dịch"
    r"|terjemah|çevir"
)
REWRITING = re.compile(
    r"(?:refined|revised|improved|corrected|polished|edited|final) (?:version|text|draft|sentence)"
    r"|(?:修正|改善|改訂|推敲|校正|添削)(?:版|案|後|文|済み|し[たま])|(?:überarbeitet|verbessert|korrigiert)e[rn]? (?:version|fassung|text)"
)
# The languages whose ways of saying the rest are listed, so that a source can be seen not to say them.
KNOWN = frozenset({"en", "ja", "de", "fr", "es", "zh", "ko", "ru"})
ASSENT = (
    r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|no problem|understood|got it|alright|all right"
    r"|(?:i'd be |i'm )?happy to help|here you go|here it is"
    r"|(?:はい、?)?(?:もちろん(?:です)?|(?:承知|了解)(?:いたしました|しました|です)|かしこまりました|[わ分]かりました)|はい"
    r"|(?:aber |sehr )?gerne?|natürlich|(?:na )?klar|sicher|selbstverständlich|bitte sehr|verstanden"
    r"|bien sûr|d'accord|claro|por supuesto|好的|当然(?:可以)?|물론입니다|알겠습니다|конечно|хорошо)"
)
PRESENTING = re.compile(
    r"here(?:['’]s| is| are)|below|following|as follows|以下|次の|下記|こちら|hier (?:ist|sind|kommt)|folgend|lautet"
    r"|voici|aquí|ecco|aqui está|如下|다음은|вот"
)
