"""Why one shard's output is out of date, and what of it can still be used."""

from contextlib import closing, suppress
from enum import StrEnum
from functools import cache

from pydantic import BaseModel

from translation_pipeline import quality
from translation_pipeline.corpus.existing.joined import JoinedShard
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.corpus.output.upgrade import lacks_texts
from translation_pipeline.errors import StorageError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.corrections import Matches
from translation_pipeline.pipeline.rows.reading import Earlier
from translation_pipeline.pipeline.scan.reopening import REOPENED, WITHDRAWN, listed_shards


class Staleness(StrEnum):
    NEW = "no output yet"
    SOURCE = "the source changed"
    EXISTING = "the existing translation changed"
    SETTINGS = "the settings or a model changed"
    FIELDS = "more of its fields are translated now"
    CORRECTIONS = "its corrections changed"
    WITHDRAWN = "translations were deleted from the memory"
    RETRY = "failed rows to try again"
    RELEASE = "an earlier release wrote it; a run checks it again"


class StaleShard(BaseModel):
    fingerprint: str
    rows: int
    reason: Staleness
    footer: Footer | None = None  # of the output that is there now
    existing: str = ""  # the fingerprint of the translations in other files
    earlier: Earlier | None = None


class StalenessCheck:
    def __init__(self, pipeline: Pipeline) -> None:
        self.matches = Matches(pipeline.corrections, pipeline.settings)
        self._pipeline, self._output = pipeline, Folder(pipeline.settings.output)
        self._withdrawn, self._reopened = (listed_shards(self._output, file) for file in (WITHDRAWN, REOPENED))
        self._is_at_hand = cache(self._has_memory)

    def of(self, shard: Shard, footer: Footer | None) -> StaleShard | None:
        """None if it is up to date."""
        pipeline = self._pipeline
        with shard.reading():
            fingerprint = pipeline.fingerprints.of_file(shard.folder, shard.file)
            store = shard.store if isinstance(shard, JoinedShard) else None
            existing = store.fingerprint(pipeline.fingerprints) if store else ""
        corrections = self.matches.effect_on(shard, fingerprint + existing)
        if not (reason := self._reason(shard, footer, fingerprint, existing, corrections)):
            return None
        stale = StaleShard(
            fingerprint=fingerprint, rows=shard.layout.rows, reason=reason, footer=footer, existing=existing
        )
        if footer and pipeline.has_same_settings(footer.signature) and shard.name not in self._reopened:
            stale.earlier = Earlier(
                is_current=pipeline.is_of_today(footer) and shard.output_name not in self._withdrawn,
                is_lost=not (footer.memories and all(map(self._is_at_hand, footer.memories))),
                has_same_corrections=footer.corrections == corrections,
            )
        return stale

    def _reason(
        self, shard: Shard, footer: Footer | None, fingerprint: str, existing: str, corrections: str
    ) -> Staleness | None:
        pipeline = self._pipeline
        if footer is None:
            return Staleness.NEW
        if footer.source_fingerprint != fingerprint:
            return Staleness.SOURCE
        if not pipeline.has_same_settings(footer.signature):
            return Staleness.SETTINGS
        if footer.existing != existing:
            return Staleness.EXISTING
        if lacks_texts(self._output, shard.output_name, footer):
            return Staleness.FIELDS
        if footer.corrections != corrections:
            return Staleness.CORRECTIONS
        if shard.output_name in self._withdrawn or shard.name in self._reopened:
            return Staleness.WITHDRAWN
        if footer.rows_to_retry or (pipeline.settings.retry_failed and (footer.rows.failed or footer.rows_unanswered)):
            return Staleness.RETRY
        if (footer.signature, footer.checks_version) != (pipeline.signature, quality.VERSION):
            return Staleness.RELEASE
        return None

    def _has_memory(self, name: str) -> bool:
        with suppress(StorageError), closing(Memory(self._pipeline.settings)) as memory:  # a run reports a broken one
            return memory.has(name)
        return False
