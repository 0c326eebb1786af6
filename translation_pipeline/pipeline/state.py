"""What lasts from one step of a run to the next: its state, in the memory's folder."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.pipeline.publish.samples import Samples
from translation_pipeline.pipeline.requests.budget import Rounds
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.stages import STAGES
from translation_pipeline.settings import Settings

_FILE = "run.json"  # one is enough, since runs on one memory take turns


class RunState(BaseModel):
    run_id: str
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    scan: ShardScan = Field(default_factory=ShardScan)
    stats: dict[str, StageStats] = Field(default_factory=lambda: {kind.name: StageStats() for kind in STAGES})
    samples: Samples = Field(default_factory=Samples)
    newest_file: float | None = None  # the date after which a file is left to the next run
    checked_servers: set[str] = set()
    sizes: dict[str, dict[str, Any]] = {}  # what was worked out for each stage's server
    source_chars: int | None = None  # of the corpus, if a stage has asked
    rounds: Rounds = Field(default_factory=Rounds)
    has_taken_back: bool = False  # written rows; the rest is then written only at the end
    ran_out_of_time: bool = False

    @classmethod
    def load(cls, settings: Settings, run_id: str) -> Self | None:
        """None unless an earlier step of this very run has left it."""
        with suppress(OSError, ValueError):
            state = cls.model_validate_json((settings.memory_folder / _FILE).read_bytes())
            return state if (state.run_id, state.scan.output) == (run_id, settings.output) else None
        return None

    def save(self, settings: Settings) -> None:
        Folder(str(settings.memory_folder)).write(_FILE, self.model_dump_json())
