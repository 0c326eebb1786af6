"""The stages, in the order in which they run. Assets, `plan`, the report and the metrics follow this table."""

from translation_pipeline.pipeline.stages.draft import Draft
from translation_pipeline.pipeline.stages.judge import DraftJudge, Judge
from translation_pipeline.pipeline.stages.refine import Refine
from translation_pipeline.pipeline.stages.score import DraftScores, ExistingScores, RefinedScores
from translation_pipeline.pipeline.stages.stage import Stage
from translation_pipeline.pipeline.stages.translation import TranslationStage

STAGES: list[type[Stage]] = [ExistingScores, Draft, DraftScores, DraftJudge, Refine, RefinedScores, Judge]

__all__ = ["STAGES", "Stage", "TranslationStage"]
