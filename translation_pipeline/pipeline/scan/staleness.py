"""Why one shard's output is out of date, and what of it can still be used."""

from enum import StrEnum

from pydantic import BaseModel

from translation_pipeline import quality
from translation_pipeline.corpus.existing.joined import JoinedShard
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.changes import changed_values
from translation_pipeline.pipeline.record.redo import Redo
from translation_pipeline.pipeline.rows.corrections import Matches
from translation_pipeline.units import some


class Staleness(StrEnum):
    NEW = "no output yet"
    SOURCE = "the source changed"
    EXISTING = "the existing translation changed"
    SETTINGS = "the settings or a model changed"
    GLOSSARY = "the glossary changed"
    CORRECTIONS = "its corrections changed"
    REJECTED = "it may hold a reply that the server gave to many unlike texts"
    REDO = "--redo asks for its rows again"
    RETRY = "failed rows to try again"
    RELEASE = "an earlier release wrote it; a run checks it again"


class StaleShard(BaseModel):
    fingerprint: str
    rows: int
    reason: Staleness
    changes: list[str] = []  # of the settings, in words
    footer: Footer | None = None  # of the output that is there now
    existing: str = ""  # the fingerprint of the translations in other files
    has_same_corrections: bool = False

    @property
    def why(self) -> str:
        changes = some(self.changes, between="; ")
        return f"{self.reason}{':' if self.reason is Staleness.SETTINGS else ';'} {changes}" if changes else self.reason


class StalenessCheck:
    def __init__(self, pipeline: Pipeline, redo: Redo) -> None:
        self.matches = Matches(pipeline.corrections, pipeline.settings)
        self._pipeline, self._redo = pipeline, redo

    def of(self, shard: Shard, footer: Footer | None) -> StaleShard | None:
        """None if it is up to date."""
        pipeline, settings = self._pipeline, self._pipeline.settings
        with shard.reading():
            fingerprint = pipeline.fingerprints.of_file(shard.folder, shard.file)
            store = shard.store if isinstance(shard, JoinedShard) else None
            existing = store.fingerprint(pipeline.fingerprints) if store else ""
        corrections = self.matches.effect_on(shard, fingerprint + existing)
        if footer is None:
            return StaleShard(fingerprint=fingerprint, rows=shard.layout.rows, reason=Staleness.NEW, existing=existing)
        changes, has_failed = changed_values(footer, pipeline), footer.rows.failed or footer.rows_unanswered
        reasons = {
            Staleness.SOURCE: footer.source_fingerprint != fingerprint,
            Staleness.EXISTING: footer.existing and existing and footer.existing != existing,
            Staleness.SETTINGS: changes or footer.existing != existing,
            Staleness.GLOSSARY: footer.glossary_digest != pipeline.glossary_digest,
            Staleness.CORRECTIONS: footer.corrections != corrections,
            Staleness.REJECTED: footer.rejected < len(self._redo.rejected),
            Staleness.REDO: self._redo.is_due(footer),
            Staleness.RETRY: footer.rows_to_retry or (settings.retry_failed and has_failed),
            Staleness.RELEASE: footer.checks_version != quality.VERSION,
        }
        if not (reason := next((reason for reason, holds in reasons.items() if holds), None)):
            return None
        return StaleShard(
            fingerprint=fingerprint,
            rows=shard.layout.rows,
            reason=reason,
            changes=changes,
            footer=footer,
            existing=existing,
            has_same_corrections=footer.corrections == corrections,
        )
