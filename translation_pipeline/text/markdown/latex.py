"""The parts of LaTeX that hold prose."""

import re
from collections.abc import Iterator

from translation_pipeline.text.markdown.inline_patterns import is_formula

_ENVIRONMENT = r"(?:equation|align|gather|multline|eqnarray|displaymath)\*?"
_DISPLAY = re.compile(
    r"""(?<!\s)[ \t\r]*+\n\s*+(?:
          \$\$(?:[^$\n]|\n(?![ \t\r]*+\n))++\$\$ | \\\[(?P<brackets>(?:[^\\]|\\\\|\\[^\[\]])++)\\\]
        | \\begin\{(?P<name>"""
    + _ENVIRONMENT
    + r""")\}
          (?:[^\\]|\\(?!(?:begin|end)\{(?P=name)\}))++\\end\{(?P=name)\}
        ),?[ \t]*+(?=[\r\n]|[.]|\Z)(?P<trail>\s*+)""",
    re.VERBOSE,
)
_MULTILINE = re.compile(
    r"\$\$(?:[^$\n]|\n(?![ \t\r]*+\n)){1,5000}+\$\$"
    r"|\\\[(?:[^\\\n]|\\[^\[\]]|\n(?![ \t\r]*+\n)){1,5000}+\\\]"
    rf"|\\begin\{{({_ENVIRONMENT})\}}(?:[^\\\n]|\\(?!(?:begin|end)\{{\1)|\n(?![ \t\r]*+\n)){{1,5000}}+\\end\{{\1\}}"
)
_BLOCK_START = re.compile(r"\n[ \t]*+(?:(?:[-+*#]|\d+[.)])[ \t]|>|[-=]+[ \t]*\n)")
_UNFINISHED_LINE = re.compile(r"[ \t]*+[^#|>\s].*(?:[^\W\d_]|[,$)])")


def formulas_within_sentences(text: str) -> Iterator[range]:
    """Display math with the start of a sentence before it and more of it after. Includes the line breaks around it."""
    if "$$" not in text and "\\" not in text:
        return
    position, is_open = 0, False
    while found := _DISPLAY.search(text, position):
        before = text[position : found.start()]
        line = before.rpartition("\n")[2]
        is_open = is_open and line == before and ". " not in line
        runs_on = text[found.end() : found.end() + 1].islower()
        is_math = found["brackets"] is None or is_formula(found["brackets"])
        position = found.end() if runs_on else found.start("trail")
        is_within = is_math and (runs_on or is_open) and bool(_UNFINISHED_LINE.fullmatch(line))
        if is_within:
            yield range(found.start(), position)
        is_open = is_within and runs_on


def formulas_like_blocks(text: str) -> Iterator[range]:
    """Those that open within a line, and have a later line that Markdown would read as a list item or a quote."""
    for found in _MULTILINE.finditer(text) if "$$" in text or "\\" in text else ():
        opens_line = not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip()
        if not opens_line and _BLOCK_START.search(found[0]) and is_formula(found[0]):
            yield range(*found.span())
