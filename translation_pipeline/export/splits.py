"""Which split a shard belongs to, by the naming habits of the Hugging Face Hub."""

import re

_ALIASES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_NUMBERED = re.compile(r"(\w+)-\d{5}-of-\d{5}\b", re.ASCII)


def split_of(shard: str) -> str:
    """A folder's name counts before the file's. Without any hint it is `train`."""
    for part in shard.split("/"):
        if split := next((_ALIASES[word] for word in re.findall("[a-z]+", part.lower()) if word in _ALIASES), None):
            # `train_sft` and `train_prefs` are two splits.
            numbered = _NUMBERED.match(part)
            return numbered[1] if numbered and numbered[1].lower() not in _ALIASES else split
    return "train"
