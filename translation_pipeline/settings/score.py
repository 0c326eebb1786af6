"""The `score` section."""

from typing import Annotated, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from translation_pipeline.settings.server import ServerSettings
from translation_pipeline.settings.stage import StageSettings
from translation_pipeline.settings.values import AnyCase, Section

# An embedding model reads short texts, and a request holds about ten of them.
_SERVER_DEFAULTS = {"max_model_len": 256, "max_num_seqs": 64}


class ScoreSettings(Section):
    model: str = Field("sentence-transformers/LaBSE", min_length=1)
    """A multilingual embedding model's hub name or folder."""
    revision: str | None = None
    """Any label. Change it when the model has changed."""
    scorer: Annotated[str, AnyCase] = "similarity"
    """`similarity` compares the vectors of texts and sentences."""
    min_score: float = Field(0.5, ge=0, le=1)
    """A row with a lower score is flagged `meaning`. A change needs no server."""
    share: float | None = Field(None, gt=0, le=1)
    """The random share of rows to score. Default: all, but on the CPU about 50,000 characters."""
    seed: int = 0
    """Chooses that sample."""
    server: ServerSettings = Field(default_factory=dict, validate_default=True)
    """As `draft.server`, with the engine `vllm` or `ctranslate2`. Default: `max_model_len` 256, `max_num_seqs` 64."""

    _stage: StageSettings = PrivateAttr()

    @property
    def stage(self) -> StageSettings:
        """The same model and server, as engines and launchers take them."""
        return self._stage

    @model_validator(mode="after")
    def _as_stage(self, info: ValidationInfo) -> Self:
        for key in _SERVER_DEFAULTS.keys() - self.server.model_fields_set:
            setattr(self.server, key, _SERVER_DEFAULTS[key])
        values = {"model": self.model, "revision": self.revision, "prompt": "embedding", "server": self.server}
        self._stage = StageSettings.model_validate(values, context=info.context)
        return self
