"""The exported columns: the source's, with each translation in the place of its text."""

import pyarrow as pa

from translation_pipeline.corpus.output import NOTES_COLUMN, STATUS_COLUMN, draft_column, translation_column
from translation_pipeline.errors import ShardError
from translation_pipeline.settings import Settings

_FEATURES_KEY = b"huggingface"  # class labels and the like


class Columns:
    """One schema for all shards, or `datasets` refuses the folder. JSON Lines shards often differ in their types."""

    def __init__(self, settings: Settings, schemas: list[pa.Schema]) -> None:
        self._translations = {column: translation_column(column, settings) for column in settings.columns}
        drafts = [draft_column(column, settings) for column in settings.columns] if settings.refine else []
        self._added = {STATUS_COLUMN, NOTES_COLUMN, *self._translations.values(), *drafts}
        try:
            common = pa.unify_schemas([self._exported(schema) for schema in schemas], promote_options="permissive")
        except (pa.ArrowException, KeyError) as error:
            raise ShardError(
                f"The shards' columns do not fit one dataset: {error}. Export them apart, by way of include."
            ) from None
        features = (schemas[0].metadata or {}).get(_FEATURES_KEY)
        self.schema = common.with_metadata({_FEATURES_KEY: features}) if features else common

    def of(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            rows.column(name).cast(field.type) if name in rows.schema.names else pa.nulls(rows.num_rows, field.type)
            for field in self.schema
            for name in [self._translations.get(field.name, field.name)]
        ]
        return pa.RecordBatch.from_arrays(arrays, schema=self.schema)

    def _exported(self, schema: pa.Schema) -> pa.Schema:
        names = [name for name in schema.names if name not in self._added]
        return pa.schema([(name, schema.field(self._translations.get(name, name)).type) for name in names])
