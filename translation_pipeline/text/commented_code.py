"""A program whose comments and docstrings are translated."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from translation_pipeline.finding import Finding
from translation_pipeline.text.protect.comments import bare, prose_in
from translation_pipeline.text.protect.spans import spliced
from translation_pipeline.text.restore.assembly import Assembled, Segmented, Segmenter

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

    def comments_in(self, translation: str) -> Iterator[tuple[Segmented, str | None]]:
        """Each comment, with its words in a translation of the program. None unless they are one line."""
        edges = [len(self._opening), *(edge for where, *_ in self._parts for edge in (where.start, where.stop))]
        first, *codes = (self._code[start:stop] for start, stop in zip(edges[::2], [*edges[1::2], None], strict=True))
        rest = translation[len(first) :] if translation.startswith(first) else ""
        for (_, _, document), code in zip(self._parts, codes, strict=True):
            words, found, rest = rest.partition(code) if code else (rest, rest, "")
            yield document, words if found and "\n" not in words else None

    def assemble(self, translations: Sequence[str]) -> Assembled:
        replies, parts = iter(translations), []
        for where, words, document in self._parts:
            if (text := document.assemble(list(islice(replies, len(document.segments)))).text) != words:
                parts.append((where, _ENDING.sub(lambda end: end[0].translate(_HARMLESS), text)))
        code = spliced(self._code, parts)
        if bare(code) == bare(self._code):
            return Assembled(code.removeprefix(self._opening))
        changed = "a translated comment would change its program, so it is left out"
        return Assembled(self._code.removeprefix(self._opening), (Finding("broken_structure", changed),))
