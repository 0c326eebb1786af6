"""Which split a shard belongs to, by the naming habits of the Hugging Face Hub."""

import re
from collections.abc import Collection

_ALIASES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_NUMBERED = re.compile(r"(\w+)-\d{5}-of-\d{5}\b", re.ASCII)


def splits_of(shards: Collection[str]) -> dict[str, str]:
    """Each shard's split. Without any hint it is `train`."""
    numbered = {shard: found[1] for shard in shards if (found := _NUMBERED.match(shard.rpartition("/")[2]))}
    # Beside `train-00000-of-00001`, `unsupervised-00000-of-00001` is a split too. Alone, `part-00000-of-00001` is not.
    on_the_hub = {shard.rpartition("/")[0] for shard, name in numbered.items() if _mentioned(name)}
    return {
        shard: _named(shard) or (numbered.get(shard) if shard.rpartition("/")[0] in on_the_hub else None) or "train"
        for shard in shards
    }


def _named(shard: str) -> str | None:
    """A part that is a split's name counts before one that only holds such a word, and a folder before the file."""
    parts = shard.split("/")
    for part in parts:
        numbered = _NUMBERED.match(part)
        name = numbered[1] if numbered else part.partition(".")[0].removeprefix("split=")
        if name.lower() in _ALIASES:
            return _ALIASES[name.lower()]
        if numbered and _mentioned(name):  # `train_sft` and `train_prefs` are two splits
            return name
    return next(filter(None, map(_mentioned, parts)), None)


def _mentioned(part: str) -> str | None:
    return next((_ALIASES[word] for word in re.findall("[a-z]+", part.lower()) if word in _ALIASES), None)
