"""Which of the input's files are shards."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from wcmatch import glob

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard, open_shard
from translation_pipeline.errors import SettingsError
from translation_pipeline.settings import Settings

_IGNORED = re.compile(r"(^|/)[._]|(\.(part|partial|tmp|temp|crdownload|download|crc)|~)$|\.tmp\.[a-z.]+$", re.I)
_ABOUT_THE_DATA = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$", re.I)
_GLOB_RULES = glob.GLOBSTAR | glob.IGNORECASE | glob.MATCHBASE | glob.BRACE


@dataclass
class Listing:
    shards: list[Shard] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # chosen by the globs, but of no kind that we read
    left_out: list[Shard] = field(default_factory=list)  # by the globs
    unread: list[str] = field(default_factory=list)  # every file that is no shard, but for a README or licence


def is_ignored(name: str) -> bool:
    """Hidden files, markers such as `_SUCCESS`, and files that are still being copied."""
    return _IGNORED.search(name) is not None


def list_input(settings: Settings) -> Listing:
    folder = Folder(settings.input)
    if not folder.exists():
        raise SettingsError(f"input: {settings.input} is not a folder.")
    included, excluded = _matcher(settings.include), _matcher(settings.exclude)
    ours = _our_folders(settings)
    listing = Listing()
    for file in folder.list():
        if is_ignored(file.name) or file.name.startswith(ours):
            continue
        shard = open_shard(folder, file)
        is_chosen = included.match(file.name) and not excluded.match(file.name)
        if not (shard and is_chosen) and not _ABOUT_THE_DATA.search(file.name):
            listing.unread.append(file.name)
        if is_chosen:
            if shard:
                listing.shards.append(shard)
            else:
                listing.others.append(file.name)
        elif shard:
            listing.left_out.append(shard)
    return listing


def _matcher(patterns: list[str]) -> glob.WcMatcher[str]:
    """A pattern that names a folder covers all below it."""
    plain = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    return glob.compile([*plain, *(f"{pattern}/**" for pattern in plain)], flags=_GLOB_RULES)


def _our_folders(settings: Settings) -> tuple[str, ...]:
    """The output and the memory, where they lie inside the input."""
    source = Path(settings.input).resolve()
    places = (Path(settings.output).resolve(), settings.memory_folder.resolve())
    return tuple(f"{place.relative_to(source)}/" for place in places if place.is_relative_to(source))
