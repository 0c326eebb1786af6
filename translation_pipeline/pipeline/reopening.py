"""The finished shards that hold a translation which the memory has given up. They are listed in the output."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.errors import ShardError, StorageError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.reading import keys_of

_FILE = "_reopened.json"


def reopened_shards(output: Folder) -> set[str]:
    with storing(f"{output.location}/{_FILE}"):
        try:
            with output.open(_FILE) as stream:
                return set(json.loads(stream.read()))
        except (FileNotFoundError, NotADirectoryError):
            return set()
        except (ValueError, TypeError):
            raise StorageError(f"{output.location}/{_FILE} is not a JSON list of shards. Delete it.") from None


def reopen_users(pipeline: Pipeline, memory: Memory, is_given_up: Callable[[bytes], bool]) -> list[str]:
    """Reads every written shard's source, since the memory does not know who uses a key."""
    output, listing = Folder(pipeline.settings.output), list_input(pipeline.settings)
    written, users = {file.name for file in output.list()}, []
    for shard in (*listing.shards, *listing.left_out):
        with suppress(ShardError):  # it has changed, so it is stale anyway
            if shard.output_name in written and any(map(is_given_up, keys_of(shard, pipeline, memory))):
                users.append(shard.name)
    if users:
        output.write(_FILE, json.dumps(sorted({*reopened_shards(output), *users})))
    return users


def close_shards(output: Folder, written: Iterable[str]) -> None:
    reopened = reopened_shards(output)
    if (left := reopened.difference(written)) != reopened:
        output.write(_FILE, json.dumps(sorted(left)))
