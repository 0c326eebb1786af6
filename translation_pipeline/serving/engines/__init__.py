"""What runs, and how to talk to it."""

from translation_pipeline.serving.engines.ctranslate2 import CTranslate2
from translation_pipeline.serving.engines.dynamo import Dynamo
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.engines.pytriton import PyTriton
from translation_pipeline.serving.engines.tensorrt_llm import TensorRtLlm
from translation_pipeline.serving.engines.triton import Triton
from translation_pipeline.serving.engines.vllm import Vllm

ENGINES: dict[str, type[Engine]] = {
    "vllm": Vllm,
    "ctranslate2": CTranslate2,
    "dynamo": Dynamo,
    "triton": Triton,
    "pytriton": PyTriton,
    "tensorrt-llm": TensorRtLlm,
}
