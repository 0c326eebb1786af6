"""The patterns of inline Markdown and of the template languages that documentation mixes with it.

None can run past the next opener of its own sort, which keeps a scan linear.
"""

import re

from translation_pipeline.text.protected import ADDRESS, CALCULATION, CONTROL_TOKEN
from translation_pipeline.text.tags import BRACES

_TEMPLATE = r"\{\{(?:[^{}]++|\{[^{}]*+\})*+\}\}"
_STATEMENT = r"\{%(?:[^{%]++|%(?!\})|\{(?!%))*+%\}"
_SHORTCODE = r"\{\{[<%](?:[^{}]++|\{[^{}]*+\})*+\}\}"
_ATTRIBUTE_LIST = r"\\?\{:?[ ]*+(?:[\#.][^\s{}]|[\w-]++=)[^{}\r\n]*+\}|\{:[^{}\r\n]*+\}"
_VARIABLE = rf"""
    {_TEMPLATE} | \$\{{[^{{}}\r\n]*+\}}(?![\^_]) | \{{[^\s{{}}`\[]*+\}} | \{{[^{{}}\r\n`=?(;"]*+[=?(;"][^{{}}\r\n`]*+\}}
  | %[A-Z][A-Z0-9_]++% | (?<!\d)%(?:\([a-z_]++\)|\d\$|\.?\d)?[sdf](?![A-Za-z])
  | (?<![A-Za-z0-9:]):(?:[a-z][a-z0-9_+-]{{1,60}}+|[+-]1):(?![A-Za-z0-9:]) | (?<!\S):title\b"""
_FILE_PATH = r"(?<![^\s(])(?:(?:\.\.?|~)(?:/[\w.@-]++)+|(?:/[A-Za-z.@][A-Za-z0-9_.@-]*+){2,})/?"
_LINE_MARKER = r"""
    (?:[-+*•:]|\#{1,6}|\d{1,2}[.)]|\[[ xX]\])(?=[ \t]) | \[![A-Za-z]++\][+-]?(?![(\[]) | \*\[[^\]\r\n]{1,80}\]:"""
_PRODUCT = r"(?:(?<=[\d)])|(?<=(?<![\w*])[A-Za-z]))\*(?=[A-Za-z0-9($]|\.\d) | (?<=[A-Za-z])\*(?=\$?\.?\d)"

HINT = re.compile(r"[\\`*_~\[<${%&:/@•#+\r\n]|\.[a-z]|^[-\d]|www")
TOKEN = re.compile(
    rf"""
    (?P<boundary>(?<![^\r\n])[ \t]*+(?:{_LINE_MARKER}) | \\(?=[\r\n]) | (?<=[ ])(?:{_ATTRIBUTE_LIST})[ ]*+(?![^\r\n]))
  | (?P<code>`+)
  | (?P<formula>\$\$ | \\[(\[] | \\begin\{{[A-Za-z]+\*?\}})
  | (?P<comment><!-- | <\? | <!\[CDATA\[ | \{{/\*)
  | (?P<autolink><[A-Za-z][A-Za-z0-9+.-]{{1,31}}:[^\s<>]*+> | <[^\s<>@]++@[A-Za-z0-9.-]++>)
  | (?P<mark>{CONTROL_TOKEN}(?<!\](?=\()) | <![A-Za-z][^<>]*+> | \[\^[^\s\[\]]++\] | {_ATTRIBUTE_LIST}
      | {_STATEMENT} | {_SHORTCODE})
  | (?P<address>{ADDRESS} | {_FILE_PATH})
  | (?P<atom>\\[!-/:-@\[-`{{-~] | \\[A-Za-z]++(?:{BRACES})*+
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
