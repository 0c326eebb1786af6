"""Looks at a dataset and proposes the settings that read it, for `init --input`."""

import os
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError
from wcmatch import glob

from translation_pipeline.corpus.fields.paths import listed, top_column
from translation_pipeline.corpus.fields.prose import ProseFinder
from translation_pipeline.corpus.formats import NoRowsError, ReadOptions, Shard, open_shard
from translation_pipeline.corpus.formats.delimited import DelimitedShard
from translation_pipeline.corpus.formats.json_array import JsonArrayShard
from translation_pipeline.corpus.hub import PREFIX, HubFolder
from translation_pipeline.corpus.listing import input_files, matcher
from translation_pipeline.corpus.source_card import card_configs
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.inspection.starting.fields import Bilingual, FirstRows, bilingual, chosen_fields
from translation_pipeline.pipeline.scan.untranslated import in_one_line, paths_of, sampled_fields
from translation_pipeline.settings.source import CsvSettings, KeepSettings
from translation_pipeline.units import some

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@[^/]+)?(/.*)?")
_MOST_OF_ONE_KIND = 5  # files with the same columns that are read
_ASKING = re.compile("system|context|instruction|question|prompt", re.I)
_ANSWERING = re.compile("output|response|answer|solution|completion|chosen|rejected", re.I)
_NOT_A_NAME = re.compile(r"[.?!。？]$|^[-+\d.,]+$|(\s\S+){4}|.{50}", re.S)


@dataclass
class Proposal:
    input: str
    csv: CsvSettings
    json_field: str | None = None
    columns: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # prose that is left out on purpose
    existing: Bilingual | None = None
    has_reasoning: bool = False
    needs_comments: bool = False
    notes: list[str] = field(default_factory=list)

    def lines(self) -> str:
        """As they stand in a settings file."""
        values = {
            "input": self.input.removeprefix(f"{Path.cwd()}/"),
            "columns": self.columns,
            "keep": self.kept and {"fields": self.kept},
            "include": self.include,
            "exclude": self.exclude,
            "csv": self.csv.model_dump(exclude_defaults=True),
            "json": self.json_field and {"field": self.json_field},
            "existing": self.existing and {"columns": self.existing.columns},
            "code_comments": self.needs_comments and "translate",
        }
        lines = [in_one_line({key: value})[1:-1] for key, value in values.items() if value]
        if self.has_reasoning:
            keep = in_one_line({"keep": {"reasoning": True} | ({"fields": self.kept} if self.kept else {})})[1:-1]
            lines.append(
                f"# {keep}  # {'in place of the line above, ' * bool(self.kept)}leaves the reasoning untranslated"
            )
        return "\n".join(lines)


def discover(typed: str, source_lang: str | None, target_lang: str | None, encoding: str | None) -> Proposal:
    try:
        csv = CsvSettings(encoding=encoding or "utf-8")
    except ValidationError:
        raise SettingsError(f"--encoding: {encoding!r} is not a known encoding, such as utf-8 or cp932.") from None
    found, language = Proposal(typed, csv), source_lang or "en"
    _locate(found)
    _choose_config(found)
    found.json_field = _field_of_rows(_shards(found))
    groups = _by_columns(found)
    shards = [shard for group in groups.values() for shard in group]
    if shards and (names := _names_for_no_header(shards)):
        found.csv = csv.model_copy(update={"column_names": names})
        found.notes.append("The first row looks like data, so csv.column_names names the columns. Check them.")
        groups = _by_columns(found)
    first_rows = {}
    for columns, group in groups.items():
        with suppress(ShardError):  # `_prose` notes it
            first_rows[columns] = FirstRows(group[0])
    found.existing = next(filter(None, (bilingual(one, source_lang, target_lang) for one in first_rows.values())), None)
    prose: dict[tuple[str, ...], list[str]] = {}
    code: dict[tuple[str, ...], list[str]] = {}
    for columns, group in groups.items():
        paths = list(found.existing.columns) if found.existing else _prose(group, language, found)
        if paths and columns in first_rows and all(top_column(path, columns) for path in paths):
            chosen_paths, code[columns], needs_comments = chosen_fields(paths, first_rows[columns], language)
            prose |= {columns: paths if found.existing else chosen_paths or paths}
            found.needs_comments |= needs_comments
            found.has_reasoning |= any(map(first_rows[columns].has_reasoning, prose[columns]))
    if not prose:
        seen = [f"It has the columns {listed(list(names))}." for names in list(groups)[:1]]
        raise SettingsError(
            " ".join([f"--input: no prose in {language} was found in {found.input}.", *seen, *found.notes])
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
        found.notes.append(f"Not every file has these, so they are in keep.fields, and not in columns: {listed(rest)}.")
    left = dict.fromkeys(path for names in chosen for path in (*code.get(names, ()), *prose.get(names, ())))
    found.kept = [path for path in left if not any(f"{own}.".startswith(f"{path}.") for own in found.columns)]
    return found


def _locate(found: Proposal) -> None:
    """A name such as `openai/gsm8k` is the Hub's, unless it begins with a folder that is here."""
    typed = found.input.rstrip("/") or "/"
    path = Path(typed).expanduser()
    if _HUB_NAME.fullmatch(typed) and not Path(path.parts[0]).exists():
        typed = PREFIX + typed
    found.input = typed if "://" in typed else os.path.abspath(path)  # noqa: PTH100
    if typed.startswith("hf://"):
        hub = HubFolder(typed)
        found.input = f"{PREFIX}{hub.dataset}@{hub.commit()}/{hub.path}".rstrip("/")


def _choose_config(found: Proposal) -> None:
    """The card's default, as `datasets` would load it."""
    folder, files = input_files(found.input, "--input")
    names = [file.name for file in files if open_shard(folder, file, ReadOptions())]
    if not (configs := card_configs(folder, names)):
        return
    chosen = next((one for one in configs if one.is_default or one.name == "main"), configs[0])
    if others := sorted(set(names).difference(chosen.files)):
        # Our globs match in every folder and in any case, and a card's do not.
        found.include, included = chosen.globs, matcher(chosen.globs)
        found.exclude = [glob.escape(name) for name in others if included.match(name)]
        if any(map(matcher(found.exclude).match, chosen.files)):
            found.include, found.exclude = [glob.escape(name) for name in chosen.files], []
        subsets = f"has the subsets {some([one.name for one in configs])}" if configs[1:] else "has a card"
        found.notes.append(f"The dataset {subsets}. These settings take {chosen.name}, without {some(others)}.")


def _shards(found: Proposal) -> list[Shard]:
    (folder, files), options = (
        input_files(found.input, "--input"),
        ReadOptions(csv=found.csv, json_field=found.json_field),
    )
    included, excluded = matcher(found.include or ["**/*"]), matcher(found.exclude)
    files = [file for file in files if included.match(file.name) and not excluded.match(file.name)]
    shards = [shard for file in files if (shard := open_shard(folder, file, options))]
    # To look at a remote file is to download it.
    return shards if folder.is_local else shards[:: len(shards) // _MOST_OF_ONE_KIND + 1]


def _field_of_rows(shards: list[Shard]) -> str | None:
    """Of the `.json` files, if the data is in those."""
    data = [shard for shard in shards if not _is_metadata(shard)]
    sizes = Counter[str | None]()
    for shard in data[:: len(data) // _MOST_OF_ONE_KIND + 1]:
        with suppress(ShardError):
            sizes[shard.field_of_rows() if isinstance(shard, JsonArrayShard) else None] += shard.file.size
    return max(sizes, key=sizes.__getitem__, default=None)


def _by_columns(found: Proposal) -> dict[tuple[str, ...], list[Shard]]:
    groups = defaultdict(list)
    for shard in _shards(found):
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
