"""Words that stand for numbers, scale them or bound them. All patterns are in lower case."""

import re
from functools import cache

from babel import Locale, localedata

SPELLING_IS_KNOWN = frozenset({"en", "de", "ja", "zh"})
COUNT = {
    "en": "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion",
    "de": "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
}
PARTS = {"half": 2, "halves": 2, "quarter": 4} | {
    name: value
    for value, name in enumerate(["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], 3)
}
_ROMAN = "II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX XXI"
ROMAN = {numeral: value for value, numeral in enumerate(_ROMAN.split(), 2)}
# The factors that each may stand for. "5m" may be metres, and a German "Billion" is 10^12.
SCALES = {
    r"hundred|hundert": (100,),
    r"thousand|tausend|tsd": (10**3,),
    r"millia?rd\w*|mrd\.?": (10**9,),
    r"million\w*|mio\.?|mil\b|mn\b": (10**6,),
    r"billionen|trillion|tn\b": (10**12,),
    r"billion|bn\b": (10**9,),
    r"lakh": (1, 10**5),
    r"crore": (1, 10**7),
    r"k\b|grand\b": (1, 10**3),
    r"m\b": (1, 10**6),
    r"b\b": (1, 10**9),
    r"t\b": (1, 10**12),
    r"dozen|dutzend|ダース": (1, 12),
    r"decade|jahrzehnt": (1, 10),
}
# Words that a translator may rightly turn into digits, or the other way round.
_IMPLIED = {
    r"hal[fbv]|hälfte|半": (0.5, 2, 30, 50, 6, 1.5),
    r"quarter|viertel|quartal": (0.25, 4, 15, 25, 3, 45),
    r"twice|doubl|binary|both|pair|twin|duo|\bbi|beide|doppel|paar|両|倍|双|再|ふた[つり]|couple|few|fortnight": (2,),
    r"thrice|drei|dritt|\btri|hat.trick|couple|few": (3,),
    r"fifth|fünftel": (20,),
    r"quad": (4,),
    r"hex": (6, 16),
    r"octal": (8,),
    r"decimal|decade|jahrzehnt|teen": (10,),
    r"24/7|around the clock|rund um die uhr|24 ?時間|無休": (24, 7, 365),
    r"fortnight": (14,),
    r"week|woche|週": (7,),
    r"dozen|dutzend": (12,),
    r"centur|jahrhundert|世紀|percent|prozent|完全|絶対|確実|常に|必ず": (100,),
    r"noon|midday|midnight|mittag|mitternacht|正午": (0, 12, 24),
    r"\bnil\b|\bno\b|\bnone\b|less\b|kein|ゼロ|無|zero": (0,),
}
IMPLIED = [(re.compile(pattern), values) for pattern, values in _IMPLIED.items()]
COUNTER = "[つ人名個本匹回年日倍歳才冊枚台頭杯件点位番章月時]"

_MORE, _LESS = "more|greater|larger|bigger|higher|longer|older|taller", "less|fewer|smaller|lower|shorter|younger"
# What stands before a quantity, and what stands after it.
BOUNDS = {
    "≥": (
        rf"at least|minimum of|\bnot? (?:{_LESS}) than|少なくとも|最低|[≥≧]|>=",
        rf" or (?:{_MORE}|over|above)\b(?! than)|以上",
    ),
    "≤": (
        rf"at most|up to|maximum of|\bnot? (?:{_MORE}) than|多くても|最大|[≤≦]|<=",
        rf" or (?:{_LESS}|under|below)\b(?! than)|以[下内]",
    ),
    ">": (rf"\b(?:(?:{_MORE}) than|over|above|exceed(?:s|ed|ing)?)|(?<![-=])>", "を?(?:超|上回)|よりも?(?:多|大き)"),
    "<": (rf"\b(?:(?:{_LESS}) than|under|below)|<", "未満|を下回|に満たな|よりも?(?:少な|小さ)"),
}
NEGATION = re.compile(
    r"\b(?:not?(?! \w+ than)|never|cannot|unless|without|except)\b|n['’]t\b"
    r"|(?<![少た])な(?:い|く|かっ)|ません|[^必ま]ず|不可|禁止|除"
)
MUST = re.compile("な(?:ければ|くては|いと)(?:なら|なり|いけ)(?:ない|ません)")  # two negations that make none


@cache
def calendar_names(language: str, part: str) -> dict[str, int]:
    """Of `months` or `days`, with their numbers. Only a month's name is shortened, as Sat and Sun are words too."""
    if not localedata.exists(language):
        return {}
    widths = getattr(Locale(language), part)["format"]
    names = [*widths["wide"].items(), *(widths["abbreviated"].items() if part == "months" else ())]
    return {name.rstrip(".").replace("曜日", "曜"): number for number, name in names if not name[0].isdigit()}
