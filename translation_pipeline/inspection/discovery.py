"""Looks at a dataset and proposes the settings that read it, for `init --input`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError
from wcmatch import glob

from translation_pipeline.corpus.fields.paths import listed, top_column
from translation_pipeline.corpus.fields.prose import ProseFinder
from translation_pipeline.corpus.formats import NoRowsError, ReadOptions, Shard, open_shard
from translation_pipeline.corpus.formats.delimited import DelimitedShard
from translation_pipeline.corpus.listing import input_files
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.pipeline.scan.untranslated import columns_line, in_one_line, paths_of, sampled_fields
from translation_pipeline.settings.source import CsvSettings, KeepSettings
from translation_pipeline.units import some

_MOST_OF_ONE_KIND = 5  # files with the same columns that are read
_ASKING = re.compile("system|context|instruction|question|prompt", re.I)
_ANSWERING = re.compile("output|response|answer|solution|completion|chosen|rejected", re.I)
_NOT_A_NAME = re.compile(r"[.?!。？]$|^[-+\d.,]+$|(\s\S+){4}|.{50}", re.S)


@dataclass
class Proposal:
    columns: list[str] = field(default_factory=list)
    csv: CsvSettings = field(default_factory=CsvSettings)
    include: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lines(self, location: str) -> str:
        """As they stand in a settings file."""
        lines = [f"input: {in_one_line([location])[1:-1]}", columns_line(self.columns)]
        for key, value in (("include", self.include), ("csv", self.csv.model_dump(exclude_defaults=True))):
            lines += [f"{key}: {in_one_line(value)}"] if value else []
        return "\n".join(lines)


def discover(location: str, language: str, encoding: str | None) -> Proposal:
    location = location.rstrip("/") if "://" in location else str(Path(location).expanduser().absolute())
    try:
        csv = CsvSettings(encoding=encoding or "utf-8")
    except ValidationError:
        raise SettingsError(f"--encoding: {encoding!r} is not a known encoding, such as utf-8 or cp932.") from None
    found = Proposal(csv=csv)
    groups = _by_columns(_shards(location, csv), found)
    shards = [shard for group in groups.values() for shard in group]
    if shards and (names := _names_for_no_header(shards)):
        found = Proposal(csv=csv.model_copy(update={"column_names": names}))
        found.notes.append("The first row looks like data, so csv.column_names names the columns. Check them.")
        groups = _by_columns(_shards(location, found.csv), found)
    prose = {names: paths for names, group in groups.items() if (paths := _prose(group, language, found))}
    if not prose:
        seen = [f"It has the columns {listed(list(names))}." for names in list(groups)[:1]]
        raise SettingsError(
            " ".join([f"--input: no prose in {language} was found in {location}.", *seen, *found.notes])
        )
    every = dict.fromkeys(path for paths in prose.values() for path in paths)
    shared = [path for path in every if all(top_column(path, names) for names in prose)]
    largest = max(prose, key=lambda names: sum(one.file.size for one in groups[names]))
    found.columns = sorted(shared or prose[largest], key=_place_in_row)
    chosen = [names for names in groups if all(top_column(path, names) for path in found.columns)]
    unlike = [(names, shard) for names in groups if names not in chosen for shard in groups[names]]
    if others := [shard.name for names, shard in unlike if names and (names in prose or shard.is_always_data)]:
        found.include = [glob.escape(shard.name) for names in chosen for shard in groups[names]]
        found.notes.append(f"These files have other columns, so each needs settings of its own: {some(others)}.")
    elif rest := [path for path in every if path not in shared]:
        found.notes.append(f"Not every file has these, so they are not in columns: {listed(rest)}.")
    return found


def _shards(location: str, csv: CsvSettings) -> list[Shard]:
    folder, files = input_files(location)
    return [shard for file in files if (shard := open_shard(folder, file, ReadOptions(csv=csv)))]


def _by_columns(shards: list[Shard], found: Proposal) -> dict[tuple[str, ...], list[Shard]]:
    groups = defaultdict(list)
    for shard in shards:
        try:
            if not _is_metadata(shard):
                groups[tuple(sorted(shard.first_names()))].append(shard)
        except ShardError as error:
            found.notes += [] if isinstance(error, NoRowsError) else [f"{error}."]
    return groups


def _is_metadata(shard: Shard) -> bool:
    return bool(re.search(r"(^|/)(dataset_(infos?|dict)|state)\.json$|glossary", shard.name, re.I))


def _names_for_no_header(shards: list[Shard]) -> list[str] | None:
    """None unless most CSV files begin with a row that cannot be names."""
    tops = [shard.top_rows() for shard in shards if isinstance(shard, DelimitedShard)]
    bare = [rows for rows in tops if any(_NOT_A_NAME.search(cell.strip()) for cell in rows[0])]
    if len(bare) <= len(tops) / 2:
        return None
    count = len(bare[0][0])
    letters = list("ABCDEFGHIJ"[: max(count - 2, 0)])
    if len(letters) == count - 2 > 1 and all(row[-1] in letters for row in bare[0]):  # multiple choice
        return ["question", *letters, "answer"]
    return [f"column_{number}" for number in range(1, count + 1)]


def _prose(group: list[Shard], language: str, found: Proposal) -> list[str]:
    paths: list[str] = []
    for shard in group[:: len(group) // _MOST_OF_ONE_KIND + 1]:
        try:
            paths += paths_of("prose", sampled_fields(shard, ProseFinder({}, KeepSettings()), language))
        except ShardError as error:
            found.notes.append(f"{error}.")
    return list(dict.fromkeys(paths))


def _place_in_row(path: str) -> int:
    """A question comes before its answer, whatever the file's order."""
    column = path.partition(".")[0]
    return 2 if _ANSWERING.search(column) else 0 if _ASKING.search(column) else 1
