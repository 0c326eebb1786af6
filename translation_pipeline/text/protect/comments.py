"""Finds the comments and docstrings of a program, with Pygments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_FENCE = re.compile(r"\A[ \t>]*(?:`{3,}|~{3,})[ {.]*([\w+#-]*).*\n")
_BRACED = re.compile(r"[;{][ \t]*(?://.*)?$", re.M)
_PYTHON = re.compile(r"^\s*(?:def \w+\(|class \w+[(:]|from [\w.]+ import )", re.M)


def comments(code: str) -> Iterator[range]:
    """With their marks. `code` may stand in its fence, which then names the language."""
    from pygments.token import Comment, String

    fence = _FENCE.match(code)
    start = fence.end() if fence else 0
    usual = "c" if _BRACED.search(code) and not _PYTHON.search(code) else "python"
    lexer = (fence and _lexer(fence[1].lower())) or _lexer(usual)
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
