"""Language codes: one spelling for each, with the facts that prompts and joins need."""

from functools import cache

from babel import Locale
from babel.core import get_global, parse_locale

# In these languages even the commonest region names a variety that a user may insist on.
_REGION_MATTERS = frozenset({"en", "es", "pt", "zh"})
_UNSPACED_SCRIPTS = frozenset({"Jpan", "Hans", "Hant"})
_COUNTRY_MISTAKES = {"jp": "ja", "cn": "zh", "kr": "ko", "dk": "da", "cz": "cs", "gr": "el", "ua": "uk", "vn": "vi"}
_ENGLISH = Locale("en")
# How many English characters one character of a dense script is worth, and one Han character among them.
DENSITY = {"Jpan": (1.7, 3.0), "Hans": (1.7, 3.3), "Hant": (1.7, 3.3), "Kore": (2.4, 3.0), "Ethi": (1.6, 1.6)}
# How much longer than English a language usually runs.
_WORDINESS = {"de": 1.17, "fr": 1.18, "es": 1.13, "it": 1.13, "el": 1.15, "ta": 1.2, "ar": 0.88, "he": 0.8}
_NOT_HAN = bytes([*range(0x34), *range(0xA0, 0x100)])  # as the first byte of a character in UTF-16


@cache
def normalise(typed: str) -> str:
    """`JA`, `ja_JP`, `jpn` and `Japanese` give `ja`; `pt_br` gives `pt-BR`. Raises ValueError for an unknown code."""
    spelled = typed.strip().replace("_", "-")
    by_name = {label.casefold(): code for code, label in _ENGLISH.languages.items() if code.isalpha()}
    if spelled.casefold() not in _ENGLISH.languages:
        spelled = by_name.get(spelled.casefold(), spelled)
    try:
        language, region, writing, *_ = parse_locale(spelled, sep="-")
    except ValueError:
        raise ValueError(f"{typed!r} is not a language code such as ja or pt-BR") from None
    if language in _COUNTRY_MISTAKES:
        raise ValueError(f"{typed!r} is a country; did you mean {_COUNTRY_MISTAKES[language]!r}?")
    if language not in _ENGLISH.languages:
        language = get_global("language_aliases").get(language, language)
    if language not in _ENGLISH.languages:
        raise ValueError(f"{typed!r} is not a known language code; use one such as ja or pt-BR")
    usual_script, usual_region = _likely(language)
    if language not in _REGION_MATTERS:
        region = None if region == usual_region else region
    if language != "zh":
        writing = None if writing == usual_script else writing
    return "-".join(part for part in (language, writing, region) if part)


def base(code: str) -> str:
    """`pt-BR` gives `pt`."""
    return code.partition("-")[0]


@cache
def name(code: str) -> str:
    """The English name, for prompts: `pt-BR` gives `Portuguese (Brazil)`."""
    language, *parts = code.split("-")
    details = [_ENGLISH.scripts.get(part) or _ENGLISH.territories.get(part, part) for part in parts]
    return str(_ENGLISH.languages[language]) + (f" ({', '.join(details)})" if details else "")


@cache
def script(code: str) -> str:
    """The ISO 15924 code of the language's script, such as `Latn` or `Jpan`."""
    return parse_locale(code, sep="-")[2] or _likely(code)[0]


def sentence_gap(code: str) -> str:
    """What stands between two sentences of a paragraph."""
    return "" if script(code) in _UNSPACED_SCRIPTS else " "


def _likely(code: str) -> tuple[str, str | None]:
    table = get_global("likely_subtags")
    _, region, writing, *_ = parse_locale(table.get(code.replace("-", "_")) or table.get(base(code), "und"))
    return writing or "Zyyy", region


def size(text: str, code: str) -> float:
    """Length in English characters, so that a faithful translation has about the size of its source."""
    if (worths := DENSITY.get(script(code))) is None:
        return len(text) / _WORDINESS.get(base(code), 1.0)
    narrow = len(text.encode("ascii", "ignore"))
    han = len(text.encode("utf-16-be", "ignore")[::2].translate(None, _NOT_HAN))
    return narrow + han * worths[1] + (len(text) - narrow - han) * worths[0]
