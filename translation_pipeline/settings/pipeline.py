"""The top level of the settings file."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from translation_pipeline.settings.judge import JudgeSettings
from translation_pipeline.settings.part import MOST_PARTS, Part
from translation_pipeline.settings.score import ScoreSettings
from translation_pipeline.settings.source import (
    CsvSettings,
    ExistingSettings,
    Function,
    JsonSettings,
    KeepSettings,
    SampleSettings,
    SkipRule,
)
from translation_pipeline.settings.stage import StageSettings
from translation_pipeline.settings.values import AnyCase, Language, LocalPath, Location, OneOrMore, Section

warnings.filterwarnings("ignore", 'Field name "json" in "Settings"')  # it hides a method that pydantic has deprecated
_SHAPING = {
    "csv",
    "json",
    "existing",
    "keep",
    "skip",
    "sample",
    "language_bound",
    "tool_arguments",
    "code_comments",
    "ignore_checks",
}


class SensorSettings(Section):
    settle_seconds: NonNegativeFloat = 10
    """How long the input must stay unchanged before a run starts."""
    max_retries: NonNegativeInt = 2
    """How often a failed run is retried."""


class MonitoringSettings(Section):
    port: int | None = Field(None, ge=1, le=65535)
    """Where a run serves Prometheus metrics, if set."""
    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on."""
    textfile: LocalPath | None = None
    """The file for a run's final metrics. Default: `<output>/_metrics.prom`."""


class Settings(Section):
    input: Location = Field(min_length=1)
    """One file, or a folder that is searched recursively."""
    include: Annotated[list[str], OneOrMore] = Field(["**/*"], min_length=1)
    """Globs that choose files within the input."""
    exclude: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Globs that leave files or folders out."""
    output: Location = Field(min_length=1)
    """The folder of translated shards."""
    memory: LocalPath | None = None
    """The translation memory's folder. Default: `<output>/_memory`."""
    max_memory_gb: PositiveFloat = 10
    """The memory's size limit. Unwritten work is never dropped."""
    source_lang: Language
    """The input's language, such as `en`."""
    target_lang: Language
    """The language to write, such as `ja`."""
    columns: Annotated[list[str], OneOrMore] = Field(["text"], min_length=1)
    """The columns or dotted paths to translate: strings, lists, chats or tools."""
    format: Annotated[Literal["markdown", "text"], AnyCase] = "markdown"
    """`text` parses no markup."""
    language_bound: Annotated[Literal["flag", "skip", "ignore"], AnyCase] = "flag"
    """Whether to `flag`, `skip` or `ignore` a task about English wording, such as rhyme."""
    ignore_checks: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Checks that flag no row and cause no repair."""
    tool_arguments: Annotated[Literal["keep", "translate"], AnyCase] | None = None
    """`keep` leaves tool calls and results unchanged. Default: `translate`, for unwritten rows."""
    code_comments: Annotated[Literal["keep", "translate"], AnyCase] = "keep"
    """`translate` also translates the comments and docstrings in code."""
    glossary: LocalPath | None = None
    """A CSV or TSV file of terms and their translations."""
    corrections: LocalPath = Field(Path("corrections.jsonl"), validate_default=True)
    """The file of your review decisions. Default: `corrections.jsonl`."""
    verifier: str | None = None
    """Your own check of each row, such as `checks.py:verify`."""
    max_failed_share: float = Field(0.01, ge=0, le=1)
    """The share of `failed` rows above which the run fails."""
    max_flagged_share: float = Field(0.25, ge=0, le=1)
    """The same for `flagged`. With both at 1, bad replies never fail a run."""
    retry_failed: bool = False
    """Also request segments that have failed in three runs."""
    redo: Annotated[Literal["flagged", "all"], AnyCase] | None = None
    """As `run --redo`, only for the launchpad and Python."""
    max_gpu_minutes: PositiveFloat | None = None
    """How long one run may keep servers up. The next run continues."""
    lock_timeout: NonNegativeFloat = 86400
    """Seconds to wait for another run on the same output or memory."""
    parts: int | None = Field(None, ge=1, le=MOST_PARTS)
    """The number of Dagster partitions that share the shards."""
    csv: CsvSettings = Field(default_factory=CsvSettings)
    json: JsonSettings = Field(default_factory=JsonSettings)  # type: ignore[assignment]
    existing: ExistingSettings | None = None
    keep: KeepSettings = Field(default_factory=KeepSettings)
    skip: list[SkipRule] = Field(default_factory=list)
    sample: SampleSettings | None = None
    sensor: SensorSettings = Field(default_factory=SensorSettings)
    monitoring: MonitoringSettings = Field(default_factory=MonitoringSettings)
    draft: StageSettings | None = None
    score: ScoreSettings | None = None
    refine: StageSettings | None = None
    judge: JudgeSettings | None = None

    _part: Part | None = PrivateAttr(None)
    _verify: Function | None = PrivateAttr(None)

    @property
    def verify(self) -> Function | None:
        """What `verifier` names."""
        return self._verify

    @property
    def part(self) -> Part | None:
        """The one that this run takes."""
        return self._part

    def for_part(self, part: Part | None) -> Self:
        own = self.model_copy()
        own._part = part
        return own

    def for_every_row(self, **changes: object) -> Self:
        """For reading rows whether or not they are skipped."""
        return self.model_copy(update={"skip": [], "sample": None, **changes})

    @property
    def shaping(self) -> dict[str, Any]:
        """The keys outside the stages that change the output, where they are not the default. It holds no path."""
        values = self.model_dump(include=_SHAPING, exclude={"existing": {"input"}}, exclude_defaults=True)
        return values | ({"verifier": str(self._verify)} if self._verify else {})

    @property
    def translators(self) -> list[StageSettings]:
        return [stage for stage in (self.draft, self.refine) if stage]

    @property
    def memory_root(self) -> Path:
        return self.memory or Path(self.output, "_memory")

    @property
    def memory_folder(self) -> Path:
        return self.memory_root / "parts" / str(self._part) if self._part else self.memory_root

    def _is_chosen(self, named: str) -> bool:
        return any(f"{path}.".startswith(f"{named}.") for path in self.columns)

    @model_validator(mode="before")
    @classmethod
    def _columns_of_existing(cls, values: Any) -> Any:
        existing = values.get("existing") if isinstance(values, dict) and not values.get("columns") else None
        named = existing.get("columns") if isinstance(existing, dict) else None
        return values | {"columns": list(named)} if named and isinstance(named, dict) else values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.source_lang == self.target_lang:
            raise ValueError(f"source_lang and target_lang are both {self.source_lang}")
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("columns names a column twice")
        if not (self.draft or self.existing):
            raise ValueError("draft is missing. Name a model in it, or a translation that you have in existing")
        if self.existing and (strays := [one for one in self.existing.columns if not self._is_chosen(one)]):
            raise ValueError(f"existing.columns names {', '.join(strays)}, which columns does not")
        if self.draft and self.draft.columns:
            raise ValueError("draft.columns: every column is drafted; set columns at the top level")
        if self.draft and self.draft.only != "all":
            raise ValueError("draft.only: every segment is drafted; set refine.only")
        if self.refine and self.refine.segment_chars:
            raise ValueError("refine.segment_chars: the refiner works on the draft's segments; set draft.segment_chars")
        if self.refine and (strays := sorted(set(self.refine.columns or ()) - set(self.columns))):
            raise ValueError(f"refine.columns names {', '.join(strays)}, which columns does not")
        return self

    @model_validator(mode="after")
    def _verifier_is_read(self, info: ValidationInfo) -> Self:
        self._verify = self._verify or (Function.read("verifier", self.verifier, info) if self.verifier else None)
        return self

    @model_validator(mode="after")
    def _folders_apart(self) -> Self:
        if Path(self.input).resolve().is_relative_to(Path(self.output).resolve()):
            raise ValueError(f"input ({self.input}) is, or lies inside, output ({self.output}); keep them apart")
        if self.memory is None and "://" in self.output:
            raise ValueError("with output in object storage, set memory to a local folder")
        inside = self.memory_folder.is_relative_to(self.output)
        if inside and not str(self.memory_folder.relative_to(self.output)).startswith("_"):
            raise ValueError("inside output, the memory's folder must start with _, or readers take it for shards")
        return self
