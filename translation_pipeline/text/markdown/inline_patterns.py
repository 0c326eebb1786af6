"""The patterns of inline Markdown and of the template languages that documentation mixes with it.

None can run past the next opener of its own sort, which keeps a scan linear.
"""

import re

from translation_pipeline.text.markdown.tags import BRACES
from translation_pipeline.text.protect.protected import ADDRESS, CALCULATION, CONTROL_TOKEN
from translation_pipeline.text.protect.unmarked import MARKUP_LIKE
from translation_pipeline.text.segment.passage import UNSPACED

_TEMPLATE = r"\{\{(?:[^{}]++|\{[^{}]*+\})*+\}\}"
_STATEMENT = r"\{%(?:[^{%]++|%(?!\})|\{(?!%))*+%\}"
_SHORTCODE = r"\{\{[<%](?:[^{}]++|\{[^{}]*+\})*+\}\}"
_ATTRIBUTE_LIST = r"\\?\{:?[ ]*+(?:[\#.][^\s{}]|[\w-]++=)[^{}\r\n]*+\}|\{:[^{}\r\n]*+\}"
_VARIABLE = rf"""
    {_TEMPLATE} | \$\{{[^{{}}\r\n]*+\}}(?![\^_]|\$(?!\{{)) | \{{[^\s{{}}`\[]*+\}}
  | \{{[^{{}}\r\n`=?(;"]*+[=?(;"][^{{}}\r\n`]*+\}}
  | %[A-Z][A-Z0-9_]++% | (?<!\d)%(?:\([a-z_]++\)|\d\$|\.?\d)?[sdf](?![A-Za-z])
  | (?<![A-Za-z0-9:]):(?:[a-z][a-z0-9_+-]{{1,60}}+|[+-]1):(?![A-Za-z0-9:]) | (?<!\S):title\b"""
_FILE_PATH = r"(?<![^\s(])(?:(?:\.\.?|~)(?:/[\w.@-]++)+|(?:/[A-Za-z.@][A-Za-z0-9_.@-]*+){2,})/?"
_LINE_MARKER = r"""
    (?:[-+*•:]|\#{1,6}|\d{1,2}[.)]|\[[ xX]\])(?=[ \t]) | \[![A-Za-z]++\][+-]?(?![(\[]) | \*\[[^\]\r\n]{1,80}\]:"""
_PRODUCT = r"(?:(?<=[\d)])|(?<=(?<![A-Za-z0-9_*À-ɏ])[A-Za-z]))\*(?=[A-Za-z0-9($]|\.\d) | (?<=[A-Za-z])\*(?=\$?\.?\d)"

PROSE_ENVIRONMENT = r"""\{(?:document|abstract|itemize|enumerate|description|quote|quotation|verse|center|flushleft
    |flushright|figure|table|frame|proof|theorem|lemma|corollary|proposition|definition|remark|example|exercise|problem
    |question|solution|answer|claim|conjecture|note|acknowledge?ments?)\*?\}"""
_LATEX_BOUNDARY = rf"""\\(?:begin|end){PROSE_ENVIRONMENT}(?:\[(?:[!htbpH]++|[^\[\]=\r\n]*+=[^\[\]\r\n]*+)\])?
    | \\item(?![A-Za-z])"""
_LATEX_TITLE = r"""\\(?:part|chapter|(?:sub){0,2}section|(?:sub)?paragraph|(?:frame|sub)?title|caption)\*?
    (?:\[[^\[\]]*+\])?"""
_LATEX_STYLE = r"""\\(?:text(?:bf|it|sl|sc|sf|up)|emph|underline|footnote(?:text)?|thanks|enquote
    |(?:href|textcolor)\{[^{}]*+\})"""
# `\N` and `\n` are line breaks in subtitles and strings, and the word after them is prose.
_ESCAPE = r"""(?<!\b[A-Z]:)\\(?:[Nnrt](?![a-z{]) | [Nn](?=[a-z]++(?![{\[_^]))
    (?!(?:e|eq|eg|i|u|ot|otin|abla|atural|ull|[lg]eq|mid|exists|ew(?:line|page)|o(?:indent|number|break|limits)
         |ormal(?:size|font)|s(?:ub|up)seteq|parallel)(?![a-z])))"""
_COMMAND = rf"(?:\\[A-Za-z]++(?=\\(?![Nnrt]\b)[Nn]))*+\\[A-Za-z]++(?:\*?\[[^\[\]\r\n]*+\](?=\{{))?(?:{BRACES})*+"
_WIKILINK = r"!?\[\[(?=[^\[\]|\r\n]*?[^\W\d_])(?P<page>[^\[\]|\r\n]++)(?:\]\]|\|(?=[^\[\]\r\n]++\]\]))(?![(\[])"

HINT = re.compile(r"[\\`*_~\[<${%&:/@•#+\r\n]|\.[a-z]|^[-\d]|www")
TOKEN = re.compile(
    rf"""
    (?P<boundary>(?<![^\r\n])[ \t]*+(?:{_LINE_MARKER}) | \\(?=[\r\n]) | (?<=[ ])(?:{_ATTRIBUTE_LIST})[ ]*+(?![^\r\n])
      | {_LATEX_BOUNDARY})
  | (?P<unmarked>{MARKUP_LIKE})
  | (?P<title>{_LATEX_TITLE}(?={BRACES})\{{) | (?P<style>{_LATEX_STYLE}(?={BRACES})\{{) | (?P<brace_end>\}})
  | (?P<wikilink>{_WIKILINK})
  | (?P<code>`+)
  | (?P<formula>\$\$ | \\[(\[] | \\begin\{{[A-Za-z]+\*?\}})
  | (?P<comment><!-- | <\? | <!\[CDATA\[ | \{{/\*)
  | (?P<autolink><[A-Za-z][A-Za-z0-9+.-]{{1,31}}:[^\s<>]*+> | <[^\s<>@]++@[A-Za-z0-9.-]++>)
  | (?P<mark>{CONTROL_TOKEN}(?<!\](?=\()) | <![A-Za-z][^<>]*+> | \[\^[^\s\[\]]++\] | {_ATTRIBUTE_LIST}
      | {_STATEMENT} | {_SHORTCODE})
  | (?P<address>{ADDRESS} | {_FILE_PATH})
  | (?P<atom>\\[!-/:-@\[-`{{-~] | {_ESCAPE} | {_COMMAND}
      | &(?:\#[xX]?[0-9a-fA-F]{{1,7}}|[A-Za-z][A-Za-z0-9]{{1,31}});
      | {CALCULATION} | {_VARIABLE})
  | (?P<dollar>\$)
  | (?P<tag><(?=/?[A-Za-z]))
  | (?P<product>{_PRODUCT})
  | (?P<emphasis>\*+ | _+ | ~~+)
  | (?P<bracket>!?\[(?!\^[^\s\[\]]++\]))
  | (?P<bracket_end>\])
    """,
    re.VERBOSE,
)
SHELL_VARIABLE = re.compile(r"\$[A-Z_][A-Z0-9_]+")
LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){0,999}+)\]", re.DOTALL)

_CHARACTERS = rf"\\. | {_TEMPLATE} | {_STATEMENT} | [^\x00-\x20()]"
_DESTINATION = rf"(?:{_CHARACTERS} | \( (?:{_CHARACTERS} | \( (?:{_CHARACTERS} | \([^\s()]*+\))*+ \))*+ \))*+"
LINK_TARGET = re.compile(
    rf"""\]\( \s*+ (?: <(?:[^<>\\\r\n]|\\.)*+> | (?!<){_DESTINATION} )
        (?: \s++ (?: "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | \((?:[^()\\]|\\.)*+\) | =\d*x\d* ) )? \s*+ \)""",
    re.VERBOSE,
)

_DOLLARS = re.compile(r"(?<![\d$])\$((?:[^$\\`\r\n]|\\.|\r?\n(?!\s*\n)){1,2000}+)\$(?!\d|<<)")
_TEX = re.compile(r"\\[A-Za-z]|[_^]\{|\^")
_WORDS = re.compile(rf"(?<![^\s])[^\W\d_]{{2,}}[.,;:!?]?(?!\S)|[{UNSPACED}]")
_LONG_WORD = re.compile(rf"[^\W\d_]{{3}}|[{UNSPACED}]")
_OPERATOR = re.compile(r"[=+_<>]")
_UNFINISHED = re.compile(r"(?<![\^_])[-–=+*/:(\[~]$")
_ANY_COMMAND = re.compile(r"\\[A-Za-z]{2}")
_RELATION = re.compile(r"[A-Za-z].*[=<>]|[=<>].*[A-Za-z]")
_PROSE = re.compile(rf"(?<![\\\w{{])[A-Za-z]{{2,}},? [A-Za-z]{{2}}|[{UNSPACED}]|^[\w./]+ -")
_WORD = re.compile(r"(?<![\\\w{])[A-Za-z]{5}")
# Such as `$1 $`, and `$n-$polygon`.
_ONE_SYMBOL = re.compile(r"\$(?: ?(?:\d+|[a-z]) ?\$(?![A-Za-z\d{])|[a-z\d]-\$(?:[a-z]{3}|[^ -~]))")
_NAME = re.compile(r"[A-Za-z{]")
_SHELL_NAME = re.compile(r"[A-Z]{3}|\{")


def dollar_math_end(text: str, start: int) -> int | None:
    """The end of the `$…$` formula that starts there. `$5 and $6`, `$5-$6` and `$HOME/$USER` hold none."""
    found = _DOLLARS.match(text, start)
    if not found or "<<" in (body := found[1]):
        return None
    if _ONE_SYMBOL.match(text, start):
        return found.end()
    padded = body[0].isspace()
    if (padded or body[-1].isspace()) and _is_equation(body.strip(), padded and body[-1].isspace()):
        return found.end()
    if padded != body[-1].isspace():
        return None
    if _NAME.match(text, found.end()) and (_UNFINISHED.search(body[-2:]) or body[-1] == "," or _SHELL_NAME.match(body)):
        return None
    may_be_price = padded or body[0].isdigit() or body[0] == "."
    return None if may_be_price and _reads_as_prose(body.strip()) else found.end()


def _is_equation(body: str, is_evenly_padded: bool) -> bool:
    """It has a command, or a relation between letters, and no two words in a row. A price is not padded evenly."""
    is_math = _ANY_COMMAND.search(body) or (_RELATION.search(body) and not body[0].isdigit())
    has_word = not is_evenly_padded and _WORD.search(body)
    return bool(is_math) and not (_PROSE.search(body) or has_word or _UNFINISHED.search(body[-2:]))


def _reads_as_prose(body: str) -> bool:
    if _UNFINISHED.search(body[-2:]):
        return True
    words = [] if _TEX.search(body) else _WORDS.findall(body)
    return any(map(_LONG_WORD.search, words)) or bool(words and body[-1].isdigit() and not _OPERATOR.search(body))


def is_formula(body: str) -> bool:
    r"""Whether what stands in `\[…\]` or `\(…\)` is math. Markdown also writes plain brackets that way."""
    return bool(_TEX.search(body) or _OPERATOR.search(body)) or not _LONG_WORD.search(body)
