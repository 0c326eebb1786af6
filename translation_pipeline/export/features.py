"""What `datasets` knows of a column beyond its type, such as the names of its class labels."""

import json
from contextlib import suppress
from typing import Any

from translation_pipeline.errors import ShardError
from translation_pipeline.stages.finished import FinishedShard

_KEY = b"huggingface"


def features_metadata(shards: list[FinishedShard]) -> dict[bytes, str]:
    """Refuses labels whose numbers mean different things in different shards."""
    features: dict[str, Any] = {}
    labelled: dict[str, str] = {}  # the first shard in which each column has labels
    for one in shards:
        for column, feature in _features_of(one).items():
            if "ClassLabel" not in json.dumps(feature):
                features.setdefault(column, feature)
            elif column not in labelled:
                features[column], labelled[column] = feature, one.source.name
            elif feature != features[column]:
                raise ShardError(
                    f"The class labels of {column!r} differ between {labelled[column]} and {one.source.name}, so one "
                    "number would mean two things. Export them apart, by way of include."
                )
    return {_KEY: json.dumps({"info": {"features": features}})} if features else {}


def _features_of(one: FinishedShard) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError):
        return dict(json.loads(one.shard.layout.schema.metadata[_KEY])["info"]["features"])
    return {}
