"""The finished shards that hold a translation which the memory has given up. They are listed in the output."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.errors import ShardError, StorageError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.reading import read_rows

WITHDRAWN = "_withdrawn.json"  # by the output's names; the memory says which segments
REOPENED = "_reopened.json"  # by the sources' names, from a release whose memory does not say


def listed_shards(output: Folder, file: str) -> set[str]:
    with storing(f"{output.location}/{file}"):
        try:
            with output.open(file) as stream:
                return set(json.loads(stream.read()))
        except (FileNotFoundError, NotADirectoryError):
            return set()
        except (ValueError, TypeError):
            raise StorageError(f"{output.location}/{file} is not a JSON list of shards. Delete it.") from None


def keys_of(shard: Shard, pipeline: Pipeline, memory: Memory) -> Iterable[bytes]:
    return (answer.key for row in read_rows(shard, pipeline) for answer in pipeline.answered(row, memory).answers)


def reopen_users(pipeline: Pipeline, memory: Memory, is_given_up: Callable[[bytes], bool]) -> list[Shard]:
    """Reads every written shard's source, since the memory does not know who uses a key."""
    output, listing = Folder(pipeline.settings.output), list_input(pipeline.settings)
    written, users = {file.name for file in output.list()}, []
    for shard in (*listing.shards, *listing.left_out):
        with suppress(ShardError):  # it has changed, so it is stale anyway
            if shard.output_name in written and sum(map(is_given_up, keys_of(shard, pipeline, memory))):
                users.append(shard)
    if users:
        names = {*listed_shards(output, WITHDRAWN), *(shard.output_name for shard in users)}
        output.write(WITHDRAWN, json.dumps(sorted(names)))
    return users


def close_shards(output: Folder, written: list[Shard]) -> None:
    for file in (WITHDRAWN, REOPENED):
        listed = listed_shards(output, file)
        if (left := listed - {name for shard in written for name in (shard.name, shard.output_name)}) != listed:
            output.write(file, json.dumps(sorted(left)))
