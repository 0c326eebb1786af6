"""Where the existing translation of each chosen path stands, once it is joined to its source's rows."""

from collections.abc import Container

from translation_pipeline.corpus.fields.paths import top_column
from translation_pipeline.settings import Settings


def given_paths(settings: Settings) -> dict[str, str]:
    """By the source's path, and as the user's files name them. A path that is left out has no translation yet."""
    found = {}
    for path in settings.columns if settings.existing else ():
        assert settings.existing
        if named := top_column(path, settings.existing.columns):
            found[path] = settings.existing.columns[named] + path[len(named) :]
        elif settings.existing.input:
            found[path] = path
    return found


def joined_name(column: str, settings: Settings) -> str:
    """What a column of translations is called beside the source's columns and the output's."""
    suffix = f"_{settings.target_lang}"
    if settings.existing and settings.existing.input:
        return f"{column.removesuffix(suffix)}{suffix}_existing"
    is_taken = any(f"{path}.".startswith(f"{column.removesuffix(suffix)}.") for path in settings.columns)
    return f"{column}_existing" if column.endswith(suffix) and is_taken else column


def joined_path(path: str, names: Container[str], settings: Settings) -> str | None:
    """One of `given_paths`, among these columns of a joined shard."""
    column = path
    while column and joined_name(column, settings) not in names:
        column = column.rpartition(".")[0]
    return joined_name(column, settings) + path[len(column) :] if column else None
