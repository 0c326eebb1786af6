"""Finds the code, formulas and links that a translation has lost, changed or added. Their spelling may differ."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from translation_pipeline.errors import TextError
from translation_pipeline.text.align.layout import Kept, KeptKind, Layout
from translation_pipeline.text.document import SegmentedText
from translation_pipeline.text.protect.comments import bare
from translation_pipeline.text.segment.segments import SegmentOptions

_ANY_MARKDOWN = SegmentOptions("en", "en", "markdown", 10**9)  # what is kept does not depend on the languages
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
_TOKEN = re.compile(r"\w+|[^\s`~]")
_TOKENS_FOR_A_SLIP = 30


def equal_pairs(kept: list[Kept], others: list[Kept]) -> list[tuple[Kept, Kept]]:
    waiting = defaultdict(list)
    for one in reversed(others):
        waiting[one.kind, essence(one)].append(one)
    return [(one, equal.pop()) for one in kept if (equal := waiting[one.kind, essence(one)])]


def exchanges(kept: list[Kept], others: list[Kept]) -> Iterator[tuple[Kept, Kept]]:
    """A translation may name a thing once more or once less. One in the place of another is a change."""
    lost, added = ([one for one in side if one.kind in ("code", "formula")][:50] for side in left_over(kept, others))
    for old, new in product(lost, added):
        first, second = essence(old), essence(new)
        is_near = len(first) == len(second) and sum(map(str.__ne__, first, second)) == 1 and not first.isdigit()
        is_part = old.kind == "formula" and (first in second or second in first)
        if old.kind == new.kind and (is_near or (len(lost) == len(added) == 1 and not is_part)):
            yield old, new


def differences(kept: list[Kept], others: list[Kept], other: Layout) -> Iterator[Kept]:
    """Those of `kept` that `others` lack, unless the other text has them as plain characters or in a formula."""
    lost, added = left_over(kept, others)
    is_exchange = all([one.kind for one in side].count("code") == 1 for side in (lost, added))
    formulas = "".join(essence(one) for one in other.kept if lost and one.kind == "formula")
    for one, wanted in zip(lost, map(essence, lost), strict=True):
        is_there = (one.kind == "formula" and wanted in formulas) or _stands_in(one.kind, wanted, other.text)
        if wanted and (not is_there or (is_exchange and one.kind == "code")):
            yield one


def left_over(kept: list[Kept], others: list[Kept]) -> tuple[list[Kept], list[Kept]]:
    pairs = dict(equal_pairs(kept, others))
    taken = set(pairs.values())
    return [one for one in kept if one not in pairs], [one for one in others if one not in taken]


def lost_parts(source: str, translation: str) -> list[str]:
    """The code and the addresses that a translation lacks. Nothing for a text past the limits."""
    try:
        ours, theirs = (Layout(SegmentedText(one, _ANY_MARKDOWN)) for one in (source, translation))
    except TextError:
        return []
    lost = (one for one in differences(ours.kept, theirs.kept, theirs) if one.kind in ("code", "code block", "link"))
    return list(dict.fromkeys(one.text if one.kind == "code block" else essence(one) for one in lost))


def is_slip(kept: list[Kept], others: list[Kept]) -> bool:
    """Whether the two differ in so few tokens that they must be the same code or math."""
    ours, theirs = (Counter(token for one in side for token in _TOKEN.findall(essence(one))) for side in (kept, others))
    changed = max((ours - theirs).total(), (theirs - ours).total())
    return changed < (ours & theirs).total() and changed <= 1 + ours.total() // _TOKENS_FOR_A_SLIP


@lru_cache(512)
def essence(kept: Kept) -> str:
    text = kept.text
    match kept.kind:
        case "formula":
            math = _WORDS_IN_MATH.sub(lambda words: "".join(words[0].split("$")[1::2]), text)
            plain = _SPELLINGS.sub(lambda found: found[1] or "\\" * (found[0][0] == "\\"), math)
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
    """Such as 4 for `$4$`."""
    if kind == "link":
        wanted = _CUT_OFF_FROM_A_LINK.sub("", wanted)
    if kind in ("code", "link") or (kind == "formula" and wanted.isalpha()):
        case = re.IGNORECASE if kind == "link" and "/" not in wanted else re.NOFLAG  # of a host or an email address
        pattern = rf"(?<![A-Za-z\d_/]){re.escape(wanted)}(?![A-Za-z\d_/-])"
        return bool((case or wanted in text) and re.search(pattern, text, case))
    return kind != "tag" and wanted in essence(Kept(range(0), kind, text))
