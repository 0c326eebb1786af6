"""Translates a table in memory, as a corpus of one shard in a temporary folder."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs
import pyarrow as pa
import pyarrow.parquet as pq

from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import ReadOptions
from translation_pipeline.corpus.json_values import as_written, json_text
from translation_pipeline.corpus.output.shards import read_footer
from translation_pipeline.errors import SettingsError, ShardError, UnfinishedError
from translation_pipeline.report.recording import run_all
from translation_pipeline.settings import Settings, load_settings
from translation_pipeline.settings.file import SettingsSource

_OUTPUT = "table.parquet"


def translate_table(table: Any, given: SettingsSource) -> Any:
    if not isinstance(table, pd.DataFrame | pa.Table):
        raise SettingsError(f"translate takes a pandas DataFrame or an Arrow Table, not {type(table).__name__}.")
    with tempfile.TemporaryDirectory() as folder:
        source, output = (
            Path(folder, _OUTPUT if isinstance(table, pa.Table) else "table.jsonl"),
            Path(folder, "translated"),
        )
        own = load_settings(
            given, {"input": str(source)}, {"output": platformdirs.user_cache_dir("translation-pipeline")}
        )
        settings = own.model_copy(
            update={"output": str(output), "memory": own.memory_root, "include": ["*"], "exclude": []}
        )
        if isinstance(table, pa.Table):
            pq.write_table(table, source)
            return _translated(source, settings).replace_schema_metadata(table.schema.metadata)
        # As JSON, since a frame may hold what Arrow cannot, such as tool calls with different arguments.
        rows = [_plain(row) for row in table.to_dict("records")]
        source.write_text("".join(f"{json_text(row)}\n" for row in rows), "utf-8")
        translated, footer = _translated(source, settings), read_footer(Folder(str(output)), _OUTPUT)
    assert footer
    names = list(map(str, table.columns))
    spellings = dict(zip(ReadOptions(settings.columns).respelled(names), names, strict=True))
    kept = (name for name in footer.existing_columns if name not in spellings)
    added = {
        name: cells(translated[name].combine_chunks()) for name in (*kept, *footer.added_columns, *footer.row_columns)
    }
    for name, column in footer.added_columns.items():
        sources = (row[spellings[column]] for row in rows)
        added[name] = [
            value and as_written(value, source, pa.json_()) for value, source in zip(added[name], sources, strict=True)
        ]
    return table.assign(**{name: pd.Series(values, table.index) for name, values in added.items()})


def _translated(source: Path, settings: Settings) -> pa.Table:
    report = run_all(settings)
    if report.shards.problems:
        raise ShardError(report.shards.problems[source.name].replace(source.name, "The table", 1) + ".")
    if report.shards.left:
        raise UnfinishedError("max_gpu_minutes is reached. The memory keeps what is done; call it again.")
    return pq.read_table(Path(settings.output, _OUTPUT))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        with suppress(UnicodeError):  # an image, which nothing here reads
            return value.decode()
    return value if isinstance(value, str | int) or (isinstance(value, float) and value == value) else None
