"""The export's configs and splits. The source's card decides them; without one, the shards' names do."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from translation_pipeline.corpus.source_card import Config
from translation_pipeline.export.splits import splits_of

Splits = dict[str, list[str]]  # the shards of each
_UNLISTED = "unlisted"  # the config of the files that the card does not name


@dataclass(frozen=True)
class Configs:
    named: dict[str, Splits]
    default: Splits
    default_name: str = "default"  # one of `named`, or else those merged

    def only(self, shards: Collection[str]) -> "Configs":
        """`datasets` refuses a split with no rows."""
        named = {name: kept for name, splits in self.named.items() if (kept := splits_among(splits, shards))}
        default = splits_among(self.default, shards)
        return Configs({}, default) if list(named.values()) == [default] else Configs(named, default, self.default_name)

    @property
    def listed(self) -> dict[str, Splits]:
        """As the card has them."""
        return {name: splits for name, splits in {self.default_name: self.default, **self.named}.items() if splits}

    @property
    def datasets(self) -> Splits:
        """For a trainer that knows no configs: the default's splits, and those of each config that has more."""
        found, usual = dict(self.default), {shard for shards in self.default.values() for shard in shards}
        for name, splits in self.named.items():
            if not all(map(usual.issuperset, splits.values())):
                found |= {_free(f"{_folder(name)}_{split}", found): shards for split, shards in splits.items()}
        return found

    @property
    def homes(self) -> dict[str, tuple[str, str]]:
        """Each shard's folder and split. It is written once, and only the default's lie in `data` itself."""
        places = {"data": self.default}
        for name, splits in self.named.items():
            places[_free(f"data/{_folder(name)}", places)] = splits
        found: dict[str, tuple[str, str]] = {}
        for folder, splits in places.items():
            for split, shards in splits.items():
                found |= {shard: (folder, split) for shard in shards if shard not in found}
        return found


def configs_of(shards: Collection[str], card: list[Config]) -> Configs:
    named: defaultdict[str, Splits] = defaultdict(dict)
    if not card:
        for shard, split in splits_of(shards).items():
            named[split.subset].setdefault(split.name, []).append(shard)
        return Configs({name: named[name] for name in sorted(named) if name}, _by_name(shards))
    for config in card:
        for name, files in config.splits.items():
            named[config.name] |= {name: files} if name else _by_name(files)
    default, name = (named[card[0].name], card[0].name) if card[0].is_default else (_merged(named), "default")
    if rest := sorted(set(shards).difference(*(config.files for config in card))):
        named[_free(_UNLISTED, named)] = _by_name(rest)
    return Configs(dict(named), default, name)


def _by_name(shards: Collection[str]) -> Splits:
    found: Splits = {}
    for shard, split in splits_of(shards).items():
        found.setdefault(split.name, []).append(shard)
    return found


def _merged(named: dict[str, Splits]) -> Splits:
    """A shard that any config holds out is not trained on."""
    split_of: dict[str, str] = {}
    for split, shards in (pair for splits in named.values() for pair in splits.items()):
        split_of |= {shard: split for shard in shards if split_of.get(shard, "train").startswith("train")}
    found: Splits = {}
    for shard, split in split_of.items():
        found.setdefault(split, []).append(shard)
    return found


def splits_among(splits: Splits, shards: Collection[str]) -> Splits:
    return {name: kept for name, own in splits.items() if (kept := [one for one in own if one in shards])}


def _folder(config: str) -> str:
    return re.sub(r"[^\w-]", "_", config)


def _free(name: str, taken: Collection[str]) -> str:
    return _free(f"{name}_", taken) if name in taken else name
