"""The source's own lines for some written rows. Only they still know the keys and types that each object had."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.formats.json_lines import JsonLinesShard
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.errors import ShardError
from translation_pipeline.settings import Settings


def source_objects(settings: Settings, footer: Footer, numbers: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Takes ascending numbers. It gives none unless the source is JSON, and as it was."""
    for shard in list_input(settings, opening=False).shards:
        if shard.name == footer.source and isinstance(shard, JsonLinesShard):
            with suppress(ShardError), shard.reading():
                if Fingerprints(settings.memory_folder).of_file(shard.folder, shard.file) == footer.source_fingerprint:
                    return iter(shard.objects_numbered(numbers))
    return iter(())
