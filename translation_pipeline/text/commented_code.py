"""A program whose comments and docstrings are translated."""

import re
from collections.abc import Sequence
from itertools import islice

from translation_pipeline.text.protect.comments import bare, prose_in
from translation_pipeline.text.restore.assembly import Assembled, AssemblyFinding, Segmenter

CODE_IN_COMMENTS = (r"`[^`]+`", r"[\w.]+\((?!s\))[^()]*\)", r"\\\S")
# What would end a comment or a docstring, or continue its line.
_ENDING = re.compile(r"""\*/|-->|["']{3}|["'\\]$""")
_HARMLESS = str.maketrans("/>\"'\\", "／＞”’＼")


class CommentedCode:
    def __init__(self, code: str, opening: str, segment: Segmenter) -> None:
        """`opening` is the line of its fence, which names the language."""
        self._code, self._opening = opening + code, opening
        self._parts = [(where, words, segment(words)) for where, words in prose_in(self._code)]
        self.segments = tuple(one for *_, document in self._parts for one in document.segments)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        replies, parts, position = iter(translations), list[str](), len(self._opening)
        for where, words, document in self._parts:
            if (text := document.assemble(list(islice(replies, len(document.segments)))).text) != words:
                parts += self._code[position : where.start], _ENDING.sub(lambda end: end[0].translate(_HARMLESS), text)
                position = where.stop
        code = "".join(parts) + self._code[position:]
        if bare(self._opening + code) == bare(self._code):
            return Assembled(code)
        changed = AssemblyFinding(
            "broken_structure", "a translated comment would change its program, so it is left out"
        )
        return Assembled(self._code[len(self._opening) :], (changed,))
