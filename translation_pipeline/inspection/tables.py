"""Translates a table in memory, as a corpus of one shard in a temporary folder."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs
import pyarrow as pa
import pyarrow.parquet as pq

from translation_pipeline.corpus.fields.paths import cells, top_column
from translation_pipeline.errors import SettingsError, ShardError, UnfinishedError
from translation_pipeline.report.recording import run_all
from translation_pipeline.settings import Settings, load_settings
from translation_pipeline.settings.file import SettingsSource

_SHARD = "table.parquet"


def translate_table(table: Any, given: SettingsSource) -> Any:
    if not isinstance(table, pd.DataFrame | pa.Table):
        raise SettingsError(f"translate takes a pandas DataFrame or an Arrow Table, not {type(table).__name__}.")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, _SHARD), Path(folder, "translated")
        own = load_settings(
            given, {"input": str(source)}, defaults={"output": platformdirs.user_cache_dir("translation-pipeline")}
        )
        settings = own.model_copy(
            update={"output": str(output), "memory": own.memory_root, "include": ["*"], "exclude": []}
        )
        rows = table if isinstance(table, pa.Table) else _from_pandas(table, settings)
        pq.write_table(rows, source)
        report = run_all(settings)
        if report.shards.problems:
            raise ShardError(report.shards.problems[_SHARD].replace(_SHARD, "The table", 1) + ".")
        if report.shards.left:
            raise UnfinishedError("max_gpu_minutes is reached. The memory keeps what is done; call it again.")
        translated = pq.read_table(output / _SHARD)
    if isinstance(table, pa.Table):
        return translated
    added = (
        name
        for name in translated.column_names
        if name not in rows.column_names or name.endswith(f"_{settings.target_lang}")
    )
    return table.assign(**{name: pd.Series(cells(translated[name].combine_chunks()), table.index) for name in added})


def _from_pandas(frame: pd.DataFrame, settings: Settings) -> pa.Table:
    """A column that Arrow cannot hold matters only if it is to be translated."""
    columns = {}
    for name in frame.columns:
        with suppress(pa.ArrowException):
            columns[str(name)] = pa.array(frame[name], from_pandas=True)
        if str(name) not in columns and any(top_column(path, [name]) for path in settings.columns):
            raise ShardError(f"The table's column {name!r} holds values of different types.")
    return pa.table(columns)
