"""What runs, and how to talk to it."""

from translation_pipeline.serving.engines.ctranslate2 import CTranslate2
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.engines.vllm import Vllm

ENGINES: dict[str, type[Engine]] = {
    "vllm": Vllm,
    "ctranslate2": CTranslate2,
}

__all__ = ["ENGINES", "Engine"]
