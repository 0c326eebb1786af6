"""Which split and subset a shard belongs to, by the naming habits of published datasets."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

# Where a dataset has two names of one split, the earlier gets the usual name and the later keeps its own.
_ALIASES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_ALIAS = re.compile(rf"(?<![a-z])({'|'.join(_ALIASES)})(?![a-z])", re.I)
_NUMBERED = re.compile(r"(\w+)-\d{5}-of-\d{5}\b", re.ASCII)
_PIECE = re.compile(r"([-_. ]*(part|shard|chunk|batch|of|\d+|(?<=[-_. ])([a-z]|data|set|split)))*$", re.I)
_EXTENSION = re.compile(r"\.\w+(\.(gz|bz2|zstd?|lz4|xz))?$", re.I)


@dataclass(frozen=True)
class Split:
    name: str
    subset: str = ""


@dataclass(frozen=True)
class _Hint:
    part: int  # of the path
    own: str  # the source's name for the split
    usual: str  # what it is called unless another split would be called so too
    subset: str = ""  # as in `astronomy_dev.csv`


def splits_of(shards: Collection[str]) -> dict[str, Split]:
    """Without any hint a shard is of `train`. Two splits of the source never get one name."""
    paths = {shard: _EXTENSION.sub("", shard).split("/") for shard in shards}
    hints = {shard: hint for shard, parts in paths.items() if (hint := _hint(parts))}
    beside = {
        (*paths[shard][: hint.part], _kind(paths[shard], hint.part))
        for shard, hint in hints.items()
        if (hint.own == "train" and not hint.subset) or _kind(paths[shard], hint.part) == "numbered"
    }
    for shard in paths.keys() - hints.keys():
        # Beside `train`, `unsupervised` is a split too. Alone, `part-00000-of-00001` is not.
        parts = paths[shard]
        part = next((part for part in range(len(parts)) if (*parts[:part], _kind(parts, part)) in beside), None)
        name = "" if part is None else _identifier(_stem(parts[part]))
        hints[shard] = _Hint(len(parts) if part is None else part, name or "train", name or "train")
    rivals = defaultdict(set)
    for hint in hints.values():
        rivals[hint.usual].add(hint.own)
    first = {usual: next((one for one in _ALIASES if one in own), None) for usual, own in rivals.items()}
    for shard, hint in hints.items():
        if len(rivals[hint.usual]) > 1 and hint.own != first[hint.usual]:
            hints[shard] = replace(hint, usual=hint.own)
    return {shard: Split(_allowed(hints[shard].usual), _subset(parts, hints[shard])) for shard, parts in paths.items()}


def _hint(parts: list[str]) -> _Hint | None:
    """A part that is a split's name counts before one that only holds such a word, and a folder before the file."""
    for number, part in enumerate(parts):
        numbered = _NUMBERED.match(part)
        name = numbered[1] if numbered else part.partition(".")[0].removeprefix("split=")
        if name.lower() in _ALIASES:
            found = _ALIAS.search(parts[-1]) if number < len(parts) - 1 else None
            return _Hint(number, name.lower(), _ALIASES[name.lower()], parts[-1][: found.start()] if found else "")
        if numbered and _ALIAS.search(name):  # `train_sft` and `train_prefs` are two splits
            return _Hint(number, name, name)
    for number, part in enumerate(parts):
        if found := _ALIAS.search(part):
            start = found.start() if number == len(parts) - 1 else 0  # a file's name may begin with its subset
            own = part[start : found.end()] + _PIECE.sub("", part[found.end() :])
            return _Hint(number, _identifier(own.lower()), _ALIASES[found[1].lower()], part[:start])
    return None


def _kind(parts: list[str], part: int) -> str:
    return "folder" if part < len(parts) - 1 else "numbered" if _NUMBERED.match(parts[part]) else "file"


def _stem(part: str) -> str:
    return numbered[1] if (numbered := _NUMBERED.match(part)) else _PIECE.sub("", part.removeprefix("split="))


def _subset(parts: list[str], hint: _Hint) -> str:
    folders = [part for number, part in enumerate(parts[:-1]) if number != hint.part and part != "data"]
    name = "-".join(filter(None, [*folders, hint.subset.strip("-_. ")]))
    return _allowed(re.sub(r"[^\w.-]", "_", name))


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")


def _allowed(name: str) -> str:
    """`datasets` reserves these."""
    return f"{name}_" if name in ("all", "default") else name
