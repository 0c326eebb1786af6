"""The patterns of inline Markdown and of the template languages that documentation mixes with it.

None can run past the next opener of its own sort, which keeps a scan linear.
"""

import re

from translation_pipeline.text.markdown.literal import INLINE_OPENER
from translation_pipeline.text.markdown.math import PROSE_ENVIRONMENT
from translation_pipeline.text.markdown.tags import BRACES
from translation_pipeline.text.protect.protected import ADDRESS, CALCULATION, CONTROL_TOKEN
from translation_pipeline.text.protect.unmarked import MARKUP_LIKE

_TEMPLATE = r"\{\{(?:[^{}]++|\{[^{}]*+\})*+\}\}"
_STATEMENT = r"\{%(?:[^{%]++|%(?!\})|\{(?!%))*+%\}"
_SHORTCODE = r"\{\{[<%](?:[^{}]++|\{[^{}]*+\})*+\}\}"
_ATTRIBUTE_LIST = r"\\?\{:?[ ]*+(?:[\#.][^\s{}]|[\w-]++=)[^{}\r\n]*+\}|\{:[^{}\r\n]*+\}"
_VARIABLE = rf"""
    {_TEMPLATE} | \$\{{[^{{}}\r\n]*+\}}(?![\^_]|\$(?!\{{)) | \{{[^\s{{}}`\[]*+\}}
  | \{{[^{{}}\r\n`=?(;"]*+[=?(;"][^{{}}\r\n`]*+\}}
  | %[A-Z][A-Z0-9_]++% | (?<!\d)%(?:\([a-z_]++\)|\d\$|\.?\d)?[sdf](?![A-Za-z])
  | (?<![A-Za-z0-9:]):(?:[a-z][a-z0-9_+-]{{1,60}}+|[+-]1):(?![A-Za-z0-9:]|//) | (?<!\S):title\b"""
_FILE_PATH = r"(?<![^\s(])(?:(?:\.\.?|~)(?:/[\w.@-]++)+|(?:/[A-Za-z.@][A-Za-z0-9_.@-]*+){2,})/?"
_LINE_MARKER = r"""
    (?:[-+*•:]|\#{1,6}|\d{1,2}[.)]|\[[ xX]\])(?=[ \t]) | \[![A-Za-z]++\][+-]?(?![(\[]) | \*\[[^\]\r\n]{1,80}\]:"""
_PRODUCT = r"(?:(?<=[\d)])|(?<=(?<![A-Za-z0-9_*À-ɏ])[A-Za-z]))\*(?=[A-Za-z0-9($]|\.\d) | (?<=[A-Za-z])\*(?=\$?\.?\d)"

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
# For speed: a run in which no token begins.
_PROSE = r"""(?: [A-Za-z][A-Za-z0-9]{0,30}+(?![A-Za-z0-9_\[<:@+%-]|\.[!-~]) | [^\x00-\x7f•\d]++
    | (?<=[^\r\n]) (?:[-+ =,;)'">|]++ | [(^/:.?](?![!-/:-@\[-`A-Za-z]) | [(^](?=\w)
                   | [0-9]++(?![\w@+%-]|\.[!-~])) )++"""

HINT = re.compile(r"[\\`*_~\[<${%&:/@•#+\r\n]|\.[a-z]|^[-\d]|www")
TOKEN = re.compile(
    rf"""
    (?P<prose>{_PROSE})
  | (?P<boundary>(?<![^\r\n])[ \t]*+(?:{_LINE_MARKER}) | \\(?=[\r\n]) | (?<=[ ])(?:{_ATTRIBUTE_LIST})[ ]*+(?![^\r\n])
      | {_LATEX_BOUNDARY})
  | (?P<unmarked>{MARKUP_LIKE})
  | (?P<title>{_LATEX_TITLE}(?={BRACES})\{{) | (?P<style>{_LATEX_STYLE}(?={BRACES})\{{) | (?P<brace_end>\}})
  | (?P<wikilink>{_WIKILINK})
  | (?P<literal>{INLINE_OPENER})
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
