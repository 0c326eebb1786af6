"""Finds the comments and docstrings of a program, with Pygments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from translation_pipeline.text.markdown.literal import FENCE
from translation_pipeline.text.protect.code_lines import parse_python
from translation_pipeline.text.protect.spans import spliced

_LANGUAGE = re.compile(r"[\w+#-]+")
_BRACED = re.compile(r"[;{][ \t]*(?://.*)?$", re.M)
_PYTHON = re.compile(r"^\s*(?:def \w+\(|class \w+[(:]|from [\w.]+ import )", re.M)
_QUOTED = re.compile("`[^`\n]+`")
_DOCTEST = re.compile(r">>>.*")
# The marks of a comment, then perhaps a list marker or the name of a parameter, then the words.
_COMMENT_LINE = re.compile(
    r"""(?:[rRuU]?(?:"{3}|'{3})|<!--|[ \t\#/*;%!]|--+)*+
        (?P<label>[-•]\ |\d+[.)]\ |(?:@\w+(?:\ \{[^}\n]*\})?(?:(?<!return)(?<!returns)\ \w+)?
                  |:[^:\n]+:|\w+(?:\ \([^)\n]*\))?:)\ +)?
        (?P<words>[^\n]*?)[ \t\r]*(?:"{3}|'{3}|\*/|-->)?(?:\n|\Z)""",
    re.VERBOSE,
)
_NEXT_LINE = re.compile(r"[ \t\r]*\n[ \t#/*;%-]*")
_TWO_WORDS = re.compile(r"(?<![\w.\-])[^\W\d_]+,? +[^\W\d_]{2}|[^\W\x00-\x7f]{3}")
_NOT_PROSE = re.compile(
    r"[;{}]$|^[\w.\[\]]+(?:\(|\s*[-+*/]?=)|^[\[({'\"].*[\])}'\"],?$"
    r"|^(?:(?:const|let|var|int) \w+ =|[a-z]+(?:-[a-z]+)+(?: |$)(?![a-z]+ )"
    r"|(?:noqa|nosec|pragma|no cover|no branch|ignore|disable|SPDX|Copyright)\b(?! (?:the|a|all|any) ))|-\*-"
)
CODE_IN_COMMENTS = (r"`[^`]+`", r"[\w.]+\((?!s\))[^()]*\)", r"\\\S")
# What would end a comment or a docstring, or continue its line.
_ENDING = re.compile(r"""\*/|-->|["']{3}|["'\\]$""")
_HARMLESS = str.maketrans("/>\"'\\", "／＞”’＼")


def comments(code: str) -> Iterator[range]:
    """With their marks. `code` may stand in its fence, which then names the language."""
    from pygments.token import Comment, String

    fence = FENCE.match(code)
    start, language = (fence.end(), _LANGUAGE.search(fence["info"])) if fence else (0, None)
    usual = "c" if _BRACED.search(code) and not _PYTHON.search(code) else "python"
    lexer = (language and _lexer(language[0].lower())) or _lexer(usual)
    for at, kind, text in lexer.get_tokens_unprocessed(f"{code[start:]}\n"):
        is_code = kind in Comment.Preproc or kind in Comment.PreprocFile or kind in Comment.Hashbang
        if (kind in Comment and not is_code) or kind in String.Doc:
            yield range(start + at, min(start + at + len(text.rstrip()), len(code)))


@lru_cache(64)
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None


def prose_in(code: str) -> list[tuple[range, str]]:
    """Each paragraph of the comments, and its words on one line. Doctests, directives and code are left out."""
    found: list[tuple[range, str]] = []
    column, is_open = 0, False
    for comment in comments(code):
        is_doctest = False
        for line in _COMMENT_LINE.finditer(code, comment.start, comment.stop):
            words, (start, stop) = line["words"], line.span("words")
            is_doctest = words.startswith(">>>") or (is_doctest and bool(words))
            if is_doctest or not _is_prose(words, is_open and not line["label"]):
                is_open = False
                continue
            own_column = start - code.rfind("\n", 0, start)
            between = code[found[-1][0].stop : start] if found else ""
            goes_on = is_open and not line["label"] and _NEXT_LINE.fullmatch(between)
            if goes_on and (words[0].islower() or own_column <= column):
                where, before = found.pop()
                start, words = where.start, f"{before} {words}"
            else:
                column = own_column
            found.append((range(start, stop), words))
            is_open = not words.endswith((".", ":", "?", "!"))
    return found


def _is_prose(words: str, goes_on: bool) -> bool:
    if goes_on and re.fullmatch(r"[A-Za-z' ,]+[.?!]?", words):
        return True
    if not _TWO_WORDS.search(words) or _NOT_PROSE.search(words):
        return False
    is_code = parse_python(f"{words} pass" if words.endswith(":") else words) is not None
    return not is_code or bool(re.fullmatch(r"[A-Z][a-z]+(?: [A-Za-z]+)+", words))  # such as "List is empty"


def harmless(words: str) -> str:
    return _ENDING.sub(lambda end: end[0].translate(_HARMLESS), words)


def bare(code: str) -> str:
    """Without comments and spaces, but with its doctests and the code that its comments quote."""
    found = {where: code[where.start : where.stop] for where in comments(code)}
    rest = spliced(code, ((where, "".join(_DOCTEST.findall(comment))) for where, comment in found.items()))
    quoted = {one for comment in found.values() for one in _QUOTED.findall(comment)}
    return "".join("".join([rest, *sorted(quoted)]).split())
