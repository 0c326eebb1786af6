"""Which of the input's files are shards."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from wcmatch import glob

from translation_pipeline.corpus.existing.joined import JoinedShard
from translation_pipeline.corpus.existing.paths import given_paths
from translation_pipeline.corpus.existing.store import TranslationStore
from translation_pipeline.corpus.fields.paths import missing_column
from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.formats import FORMATS, NoRowsError, ReadOptions, Shard, open_shard
from translation_pipeline.corpus.hub import open_folder
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.settings import Settings
from translation_pipeline.units import some

_IGNORED = re.compile(r"(^|/)[._]|(\.(part|partial|tmp|temp|crdownload|download|crc)|~)$|\.tmp\.[a-z.]+$", re.I)
_ABOUT_THE_DATA = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$", re.I)
_GLOB_RULES = glob.GLOBSTAR | glob.IGNORECASE | glob.MATCHBASE | glob.BRACE


@dataclass
class Listing:
    shards: list[Shard] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)  # chosen by the globs, but no shards: a sentence on each
    left_out: list[Shard] = field(default_factory=list)  # by the globs
    names: list[str] = field(default_factory=list)  # of all files

    @property
    def unread(self) -> list[str]:
        """The files that are no shards, but for a README or licence."""
        shards = {shard.name for shard in self.shards}
        return [name for name in self.names if name not in shards and not _ABOUT_THE_DATA.search(name)]

    def why_no_shard(self, location: str) -> str:
        if self.left_out:
            remedy = "Change include or exclude, which leave out every shard"
        else:
            reasons = some([self.others[name] for name in self.unread if name in self.others], 3, "; ")
            remedy = f"Convert them, or set input to the folder of the shards ({reasons or 'include names none'})"
        return f"No shard in {location}, which holds {some(self.unread)}. {remedy}"


def is_ignored(name: str) -> bool:
    """Hidden files, markers such as `_SUCCESS`, and files that are still being copied."""
    return _IGNORED.search(name) is not None


def input_files(location: str, key: str = "input") -> tuple[Folder, list[File]]:
    """The files of a folder, or one file with the folder that it is in."""
    folder = open_folder(location)
    if folder.exists():
        return folder, [file for file in folder.list() if not is_ignored(file.name)]
    folder, name = folder.parent()
    if file := folder.find(name):
        return folder, [file]
    raise SettingsError(f"{key}: {location} is not a folder or a file.")


def list_input(settings: Settings, opening: bool = True) -> Listing:
    """Without `opening`, no file is read, and every file of a known format counts as a shard."""
    folder, files = input_files(settings.input)
    included, excluded = matcher(settings.include), matcher(settings.exclude)
    existing, given = settings.existing, list(given_paths(settings).values())
    key = [existing.key] if existing and existing.key else []
    others = [*(rule.column for rule in settings.skip), *key, *(() if existing and existing.input else given)]
    ours, options = (
        _our_paths(settings, folder),
        ReadOptions(settings.columns, settings.csv, others, settings.json.field),
    )
    listing = Listing()
    for file in files:
        if f"{file.name}/".startswith(ours) or (
            folder.is_local and settings.corrections == Path(folder.location, file.name)
        ):
            continue
        listing.names.append(file.name)
        shard = open_shard(folder, file, options)
        if not included.match(file.name) or excluded.match(file.name):
            listing.left_out += [shard] if shard else []
        elif shard is None:
            listing.others[file.name] = f"{file.name} is not {' or '.join(', '.join(FORMATS).rsplit(', ', 1))}"
        elif settings.glossary == Path(folder.location, file.name):
            listing.others[file.name] = f"{file.name} is the glossary"
        else:
            listing.shards.append(shard)
    if opening:
        _set_aside_other_files(listing, settings.columns)
        listing.shards = _with_existing(listing.shards, settings)
    return listing


def _with_existing(shards: list[Shard], settings: Settings) -> list[Shard]:
    """The corpus's shards, joined to the translation that the user has."""
    existing, store = settings.existing, None
    if existing and existing.input:
        paths, (folder, files) = list(given_paths(settings).values()), input_files(existing.input, "existing.input")
        options = ReadOptions(paths, settings.csv, [existing.key] if existing.key else [], settings.json.field)
        theirs = Listing([shard for file in files if (shard := open_shard(folder, file, options))])
        _set_aside_other_files(theirs, paths)
        if not theirs.shards:
            raise SettingsError(f"existing.input: there is no shard in {existing.input}.")
        store = TranslationStore(shards, theirs.shards, paths, existing.key)
    return [JoinedShard(shard, settings, store) for shard in shards] if existing else shards


def _set_aside_other_files(listing: Listing, columns: list[str]) -> None:
    """JSON and CSV files beside the data are often metadata. One that may be data stays, to be refused."""
    taken = {shard.output_name: shard.name for shard in listing.shards if shard.is_always_data}
    others: dict[str, str] = {}
    tables: dict[str, str] = {}  # with other columns
    for shard in (shard for shard in listing.shards if not shard.is_always_data):
        if shard.output_name in taken:
            others[shard.name] = f"{shard.name} would be written to the same file as {taken[shard.output_name]}"
            continue
        try:
            names = shard.first_names()
        except ShardError as error:
            others |= {shard.name: str(error)} if isinstance(error, NoRowsError) else {}
            continue
        if (missing := shard.options.missing_columns(names)) == columns:
            tables[shard.name] = missing_column(shard.name, missing[0], names)
    if len(others) + len(tables) < len(listing.shards):  # otherwise it is `columns` that is wrong
        others |= tables
    listing.others = dict(sorted((listing.others | others).items()))
    listing.shards = [shard for shard in listing.shards if shard.name not in others]


def matcher(patterns: list[str]) -> glob.WcMatcher[str]:
    """A pattern that names a folder covers all below it."""
    plain = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    return glob.compile([*plain, *(f"{pattern}/**" for pattern in plain)], flags=_GLOB_RULES)


def _our_paths(settings: Settings, folder: Folder) -> tuple[str, ...]:
    """The output, the memory and the existing translation, where they lie inside the input."""
    source = Path(folder.location).resolve()
    existing = [settings.existing.input] if settings.existing and settings.existing.input else []
    places = [Path(place).resolve() for place in (settings.output, str(settings.memory_root), *existing)]
    return tuple(f"{place.relative_to(source)}/" for place in places if place.is_relative_to(source))
