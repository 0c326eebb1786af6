"""The settings file: its models and how it is read."""

from translation_pipeline.settings.file import choose, load_settings, settings_path, suggestion
from translation_pipeline.settings.pipeline import Settings
from translation_pipeline.settings.score import ScoreSettings
from translation_pipeline.settings.server import ServerSettings
from translation_pipeline.settings.stage import StageSettings

__all__ = [
    "ScoreSettings",
    "ServerSettings",
    "Settings",
    "StageSettings",
    "choose",
    "load_settings",
    "settings_path",
    "suggestion",
]
