"""Finds the code, formulas and links that a translation has lost, changed or added. Their spelling may differ."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from translation_pipeline.text.align.layout import Kept, KeptKind
from translation_pipeline.text.protect.comments import bare

_WORDS_IN_MATH = re.compile(r"\\(?:text(?:rm|normal|bf|it)?|mbox)\s*\{(?:[^{}]|\{[^{}]*\})*\}")
_TYPESETTING = re.compile(
    r"\\(?:left|right|[bB]igg?[lr]?|q?quad|displaystyle|limits|mathrm|operatorname|(?:begin|end)\{(?:align|equation|gather)\w*\*?\})"
    r"(?![A-Za-z])|\\[][(),;:! \\]|[\s$&~]|(?<![\w)])\.(?!\d)|[.。](?!\d)|[,、;]"
)
_SPELLINGS = re.compile(r"\\[dt](?=frac|binom)|\\[lc](?=dots)|(?<=\\[lgn]e)q(?![a-z])|(?<=[_^])\{(?=\w\})(\w)\}")
_TARGET = re.compile(r"\]\s*[(\[]\s*<?([^\s>]*?)>?(?:\s+[\"'(].*)?[)\]]$", re.S)
_TAG_NAME = re.compile(r"</?[\w.:-]*")
_TAG_ADDRESS = re.compile(r"""(?:href|src)=["']?([^\s"'>]*)""")
_CUT_OFF_FROM_A_LINK = re.compile(r"[^\x00-\x7f].*")


def differences(kept: list[Kept], others: list[Kept], other_text: str) -> Iterator[Kept]:
    """Those of `kept` that `others` lack, unless they stand in the other text as plain characters."""
    left = Counter(map(essence, others))
    for one in kept:
        if left[key := essence(one)]:
            left[key] -= 1
        elif key[1] and not _stands_in(one.kind, key[1], other_text):
            yield one


def essence(kept: Kept) -> tuple[KeptKind, str]:
    return kept.kind, _essence(kept.kind, kept.text)


@lru_cache(512)
def _essence(kind: KeptKind, text: str) -> str:
    match kind:
        case "formula":
            plain = _SPELLINGS.sub(lambda found: found[1] or "\\" * (found[0][0] == "\\"), _WORDS_IN_MATH.sub("", text))
            return _TYPESETTING.sub("", unicodedata.normalize("NFKC", plain))
        case "code":
            return " ".join(text.strip("`").split())
        case "code block":
            return bare(text)
        case "link":
            target = _TARGET.search(text)
            return target[1] if target else text.strip("<>[]")
        case "tag":
            return "".join([*_TAG_NAME.findall(text)[:1], *_TAG_ADDRESS.findall(text)])
    return "".join(unicodedata.normalize("NFKC", text).split()).strip(".):")


def _stands_in(kind: KeptKind, wanted: str, text: str) -> bool:
    """Such as 4 for `$4$`, or one half of a formula that the other text has whole."""
    if kind == "link":
        wanted = _CUT_OFF_FROM_A_LINK.sub("", wanted)
    if kind in ("code", "link"):
        return re.search(rf"(?<![A-Za-z\d_/]){re.escape(wanted)}(?![A-Za-z\d_/-])", text) is not None
    if kind == "formula":  # a letter is found in any English word
        text = (
            re.sub(r"(?<![\\A-Za-z{])(?=[A-Za-z]?[a-z]{2})[A-Za-z]+(?=[ ,.?:])", "\0", text)
            if len(wanted) < 3
            else text
        )
    return kind != "tag" and wanted in _essence(kind, text)
