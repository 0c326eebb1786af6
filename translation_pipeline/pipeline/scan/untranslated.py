"""Names the fields that stay in the source language."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import yaml

from translation_pipeline import languages
from translation_pipeline.corpus.fields.paths import listed
from translation_pipeline.corpus.fields.prose import FieldKind, ProseFinder
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.errors import ShardError
from translation_pipeline.quality import language_id
from translation_pipeline.settings import Settings

_SAMPLE_ROWS, _SAMPLE_SHARDS = 1000, 20
_TELLING_CHARS = 40  # the language of less cannot be identified


def untranslated_fields(settings: Settings, footers: Iterable[Footer], others: Sequence[Shard]) -> dict[str, FieldKind]:
    """What the footers say of all their rows, and what a sample of the `others` shows."""
    found = {path: kind for footer in footers for path, kind in (footer.untranslated or {}).items()}
    for shard in sample_of(others):
        with suppress(ShardError):  # it is reported when it is translated
            finder = ProseFinder(Selection(shard, settings).selectors, settings.keep)
            found |= sampled_fields(shard, finder, settings.source_lang)
    return found


def sample_of(shards: Sequence[Shard]) -> list[Shard]:
    """Some from all over the corpus, and one of each schema."""
    by_schema = {str(shard.layout.schema.remove_metadata()): shard for shard in shards}
    return list(dict.fromkeys([*shards[:: len(shards) // _SAMPLE_SHARDS + 1], *by_schema.values()]))


def sampled_fields(shard: Shard, finder: ProseFinder, language: str) -> dict[str, FieldKind]:
    rows, columns = 0, finder.columns(shard.layout.schema)
    for batch in shard.batches(columns) if columns else ():
        finder.add(batch.rows)
        if (rows := rows + batch.rows.num_rows) >= _SAMPLE_ROWS:
            break
    return found_fields(finder, language)


def found_fields(finder: ProseFinder, language: str) -> dict[str, FieldKind]:
    return finder.found(partial(_is_written_in, language))


def field_warnings(settings: Settings, fields: Mapping[str, FieldKind]) -> Iterator[str]:
    if prose := paths_of("prose", fields):
        yield (
            f"Not translated, though in {languages.name(settings.source_lang)}: {listed(prose)}. "
            f"To translate them, set `{columns_line([*settings.columns, *prose])}`; "
            "to leave them, name them in keep.fields."
        )


def paths_of(kind: FieldKind, fields: Mapping[str, FieldKind]) -> list[str]:
    return [path for path in fields if fields[path] == kind]


def columns_line(paths: Iterable[str]) -> str:
    return f"columns: {in_one_line(list(dict.fromkeys(paths)))}"


def in_one_line(value: list[str] | dict[str, object]) -> str:
    return yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, sort_keys=False, width=1 << 30).strip()


def _is_written_in(language: str, sample: str, is_usual_name: bool) -> bool:
    """Columns such as `input` often hold code, which tells no language."""
    script = languages.script(language)
    if (
        not language_id.has_own_letters(sample, script)
        or len(language_id.foreign_letters(sample, script)) > len(sample) / 5
    ):
        return False
    return is_usual_name or len(sample) < _TELLING_CHARS or not language_id.other_language(sample, language, odds=100)
