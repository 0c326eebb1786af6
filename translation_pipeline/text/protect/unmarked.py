"""The code, equations and names that stand in a sentence with no delimiters.

The model sees them, and the checks demand them back. Only `MARKUP_LIKE` is masked from the start.
"""

import re

import regex

from translation_pipeline.text.function_words import FUNCTION_WORDS, any_of
from translation_pipeline.text.protect.spans import Kind, Span, clip, fill_gaps

_FUNCTION_WORD = f"(?:{any_of(FUNCTION_WORDS)})"
_ID = "[A-Za-z_][A-Za-z0-9_]*+"
_TYPE = rf"(?:{_ID}(?:(?:\.|::){_ID})*+(?:\[\]|[*&?])?|\?(?:[ ]extends[ ]{_ID})?|\d++)"
_ARGUMENTS = rf"<{_TYPE}(?:,[ ]?{_TYPE})*+>"
_CLASS = r"\[\^?(?:[^\s\[\]\\]|\\[!-~]){0,40}?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|0-9|\\[dws])(?:[^\s\[\]\\]|\\[!-~]){0,40}+\]"
_REGEX_REST = r"(?:(?![`\"'])[!-~]){0,200}(?<![.,;:!])(?<![\w\]+*$}/][)?])"
_SPECIAL_NAME = """init|main|name|file|all|doc|dict|class|new|call|str|repr|len|iter|next|enter|exit|future|hash|slots
    |(?:get|set|del)(?:item|attr|attribute|state)?|[ri]?(?:add|sub|mul)|eq|ne|[lg][te]|bool|contains|pycache|version|proto"""
# Code that Markdown would read as emphasis, a tag, a link or an escape, so that its words would be sent apart.
MARKUP_LIKE = rf"""(?<![A-Za-z0-9_*\\])(?:
    (?:{_ID}\.)* __(?:{_SPECIAL_NAME}|[a-z]++_[a-z]++|(?<=\.__)[a-z]++|[a-z]++(?=__(?:\(|\.py|[ ]method)))__
    (?:\(\)|\.py)?
  | (?:arr(?:ay)?|li?st|nums|items|arg[sv]|row|values|[b-z]|[a-z]++_\w++) (?:\[\d++\])++ (?![(])
  | \*{{1,2}}(?:kw)?args(?![A-Za-z0-9_*])
  | {_ID}(?:\.{_ID})*+ (?<=[a-z_]) (?:\[(?:0|-\d|-?\d*+:-?\d*+(?::-?\d)?|"\w++"|'\w++')\]|(?=\[\d\]\[\w\]))
    (?:\[[A-Za-z0-9_"']++\])*+ (?![(])
  | (?:[A-Z][A-Za-z0-9]++(?=<[A-Z?]|<(?:int|long|str|bool|float|double|char|byte|number|any|void|[uif]\d))
      |(?:std::)?(?:vector|map|set|pair|array|queue|stack|\w++_(?:ptr|map|set|cast)))
    <{_TYPE}(?:{_ARGUMENTS})?(?:,[ ]?{_TYPE}(?:{_ARGUMENTS})?)*+> (?![^<>]{{0,200}}</)
  | \{{(?:[A-Za-z]\w*+[ ][A-Za-z]\w*+|(?:(?!{_FUNCTION_WORD}\b)[A-Za-z]\w*+[ ]?){{3,4}})\}}
  | (?:[A-Z]:|%[A-Z]++%|\\)\\(?:[A-Za-z0-9_$.~-]++(?:[ ][A-Z(][A-Za-z0-9_()]*+){{0,3}}\\)*+[A-Za-z0-9_$.~-]+(?<!\.)
  | (?<![^\s"'(\x80-\U0010ffff]) (?=[!-~])
    (?:/?\^?\(?(?:\?:)?(?:\\b)?(?:{_CLASS}|\\[dwsDWS])[+*?{{]|/?\^[\[(\\]) {_REGEX_REST}
)"""
_TOKEN = regex.compile(
    rf"""(?P<prose> (?:[A-Z]?[a-z]++[ ,] | [ ,\u3041-\u30ff\u4e00-\u9fff。、]++)++ )   # for speed
      | (?<![A-Za-z\d_]) (?:
        (?P<name> [@\#]{{1,2}} [A-Za-z_][A-Za-z\d_]*+ (?:[.-][a-z\d_][A-Za-z\d_]*+)*+ )
        | [$%&]{{1,2}} [A-Za-z_][A-Za-z\d_]*+ (?:[.-][a-z\d_][A-Za-z\d_]*+)*+ (?:%|;(?<=&[A-Za-z\d_]+;))?
        | (?<![^\s(]) (?:                                           # a sign that prose puts after a word, before one
              --[a-z][a-z\d-]++ | -[a-z](?![\w'’-]) (?<!-[ai])
            | (?:~|\.\.?) (?:/[A-Za-z\d_-]++)++ | \*\.[a-z]++ | \.[a-z]{{3,}}+(?<!\.{_FUNCTION_WORD})
            | (?<=\ ) \*{{1,2}}[a-z_]\w++(?!\*)                      # a pointer, and a regular expression
            | /?[\^(] [!-~]{{0,80}}? (?:\||\.[*+]) [!-~]{{0,80}}? (?:\$/?|\)[*+?]?)
            | (?<!\d\ ) [:/!?^~] (?!{_FUNCTION_WORD}\b) [a-z][a-z\d_]++
          )
        | (?<![/.-]) [a-z_][a-z\d_.-]*+ (?:                          # a relative path, unlike `and/or` or `he/she/it`
              (?:/[A-Za-z\d_-]++)++ (?:\.[a-z]{{1,5}}+\b | /(?![A-Za-z\d]))
            | (?<=\b(?:src|lib|bin|usr|etc|docs|dist|tests)|_\w+) (?:/[A-Za-z\d_-]++)++
          )
        | (?![Aa]\(n\)) [A-Za-z][A-Za-z\d_.]*+ (?:                   # names that a sign of programs joins
            :: [A-Za-z\d_]++ | (?<=[a-z]{{2}}) ==? [a-z]++ (?!\ ?[*+/\d-])
            | -> (?<=(?<![A-Za-z])[a-z]\w*->) [a-z_][A-Za-z\d_]*+
            | (?:\+[A-Z][a-z]++)*+ \+[A-Z]\d*+ \b                   # keys that are pressed together
            | \[(?:[i-n](?:\ ?[-+]\ ?\d)? | key | index | idx)\]     # variables, unlike a footnote's `[a]`
            | \( (?:[a-z](?:,\ ?[a-z])++ | [i-nt-z])? \)
          )++
        | [A-Za-z][A-Za-z\d_-]++ (?:\.[a-z][A-Za-z\d_]++)++         # a file's or a member's name,
          (?<!\.{_FUNCTION_WORD})                                   # and no full stop that lacks its space
        | _*+ [A-Za-z\d]++ (?:_++[A-Za-z\d]++)++                    # snake_case
        | (?![A-Za-z]*?(?P<own>[A-Za-z])(?P=own){{2}})              # no word that is drawn out, but
          (?: [a-z]{{2,}}+ | (?:[A-Z][a-z]++){{2}} ) [A-Z][A-Za-z\d]++  # camelCase, or PascalCase of three words
      )
      | (?<![A-Za-z\d_])_{{2,}}+(?![A-Za-z]) | _{{3,}}+
      | (?P<name> (?=[\p{{Extended_Pictographic}}\p{{Regional_Indicator}}]|.\ufe0f?\u20e3) (?![©®™]) \X )
    """,
    regex.VERBOSE,
)
_TOKEN_HINT = re.compile(
    r"[@#$%&_A-Z\u2030-\u2fff\U0001f000-\U0010ffff](?:(?<![A-Z])|(?<=[a-z].))|[.:/!?^~=\[>|*][a-z]|[(:+/](?<=\S.)\S"
    r"|-(?<![^\s(]-)[-a-z]"
)

# One or two letters, a function or a point's capitals. Not a unit, a small word or the article of a noun.
_SYMBOL = r"""(?<![A-Za-z'’])(?![aAI][ ](?!and\b|or\b|is\b)[a-z]{3})
    (?!(?:[kcm]m|[km]g|ml|lb|oz|ft|hr|mi|i[nfst]|to|o[fnr]|we|so|a[stn]|be|no)\b)
    (?:(?:arc)?(?:sin|cos|tan)|sqrt|log|exp|gcd|lcm|abc|xyz|theta|alpha|beta|lambda|[A-Z]{1,4}|[a-z]{1,2})
    (?![A-Za-zß-öø-ɏ'’])"""
_ATOM = rf"(?:\$?\d++(?:[.,]\d++)*+|{_SYMBOL}|[α-ωΔ∞√])"
_TERM = rf"""[(|]*+[-−]?[(|]*+{_ATOM}
    (?:{_ATOM} | [)!%°²³|] | _\{{?\w\}}? | \([-−]?(?=[\w(√]) | ,[ ]?(?=-?\w{{1,3}}(?:,[ ]?-?\w{{1,3}})*\)))*+"""
_OPERATOR = r"(?:[<>!]=|\*\*|[-−–+*×·/÷^=≠≈<>≤≥±]|(?<=[\d)][ ])x(?=[ ][\d($]))"
_EQUATION = re.compile(
    rf"(?<![\w./\ufffc-])(?<!\d[,:]){_TERM}(?:(?:[ ]{_OPERATOR}[ ]|{_OPERATOR}|[ ]?=[ ]?){_TERM})++",
    re.VERBOSE | re.ASCII,
)
_EQUATION_HINT = re.compile(r"[-−–+*×·/÷^=≠≈<>≤≥±](?<![A-Za-z]{3}-)(?<![A-Za-z]{3}[ ]-)|\d x \d")
# Hyphens and slashes alone also make ranges, dates, names and units: 3-4, 1/2/2020, A-1, 60 m/s.
_SURELY_MATH = re.compile(
    r"[−+*×·÷^=≠≈<>≤≥±!]| x |\d / \d|(?<![A-Za-z])[b-fi-knp-rt-z](?:\)?(?: - |[-/]\(?\d)| / )"
    r"|(?: - |\d[-/])\(?\d*[b-fi-knp-rt-z](?![A-Za-z])|\(\d+ - \d+\)[-/(]"
)


def unmarked_spans(text: str) -> list[Span]:
    """In order and apart. A NAME is a handle, a hashtag or an emoji."""
    candidates = _EQUATION.finditer(text) if _EQUATION_HINT.search(text) else ()
    equations = [_balanced(found) for found in candidates if _SURELY_MATH.search(found[0])]
    tokens = _TOKEN.finditer(text) if _TOKEN_HINT.search(text) else ()
    found = [Span(*one.span(), kind=Kind.NAME if one["name"] else Kind.CODE) for one in tokens if not one["prose"]]
    spans = fill_gaps(equations, len(text), lambda *gap: clip(found, *gap))
    return [one for one in spans if one.end - one.start > 1 or one.kind is not Kind.CODE]


def _balanced(found: re.Match[str]) -> Span:
    """Without a bracket at its edge whose partner is in the sentence."""
    excess = found[0].count("(") - found[0].count(")")
    opening, closing = len(found[0]) - len(found[0].lstrip("(")), len(found[0]) - len(found[0].rstrip(")"))
    return Span(
        found.start() + min(max(excess, 0), opening), found.end() - min(max(-excess, 0), closing), kind=Kind.MATH
    )
