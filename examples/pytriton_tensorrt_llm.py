"""Serves a model with TensorRT-LLM behind PyTriton, for `engine: pytriton`.

It needs nvidia-pytriton and tensorrt-llm, and nothing of the pipeline. In the settings:

    server:
      engine: pytriton
      command: [/path/to/python, examples/pytriton_tensorrt_llm.py]
"""

import argparse
from typing import Any

import numpy as np
from pytriton.model_config import DynamicBatcher, ModelConfig, Tensor
from pytriton.triton import Triton, TritonConfig
from tensorrt_llm import LLM, SamplingParams
from tensorrt_llm.llmapi import KvCacheConfig

# The pipeline sends a sampling key if the model has an input of that name.
NUMBERS = {
    "max_tokens": np.int32,
    "temperature": np.float32,
    "top_p": np.float32,
    "top_k": np.int32,
    "seed": np.int64,
    "repetition_penalty": np.float32,
    "skip_special_tokens": np.bool_,
}
LISTS = {"stop": bytes, "stop_token_ids": np.int32}
GATHER_MICROSECONDS = 20_000


class Translator:
    def __init__(self, llm: LLM) -> None:
        self._llm = llm

    def __call__(self, requests: list[Any]) -> list[dict[str, Any]]:
        """Triton gathers requests into a batch. Each holds rows of prompts, with their own sampling."""
        rows = [{name: request[name][row].tolist() for name in request} for request, row in rows_of(requests)]
        prompts = [row["prompts"][0].decode() for row in rows]
        results = iter(self._llm.generate(prompts, [sampling_of(row) for row in rows], use_tqdm=False))
        texts = [[[next(results).outputs[0].text.encode()] for _ in request["prompts"]] for request in requests]
        return [{"responses": np.array(each, dtype=object)} for each in texts]


def rows_of(requests: list[Any]) -> list[tuple[Any, int]]:
    return [(request, row) for request in requests for row in range(len(request["prompts"]))]


def sampling_of(row: dict[str, list[Any]]) -> SamplingParams:
    numbers = {name: row[name][0] for name in NUMBERS if name in row}
    stops = [stop.decode() for stop in row.get("stop", [])]
    return SamplingParams(**numbers, stop=stops or None, stop_token_ids=row.get("stop_token_ids"))


def parse_flags() -> argparse.Namespace:
    """The flags that the pipeline appends to `command`."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--served-model-name", default="translator")
    parser.add_argument("--max-num-seqs", type=int, default=8)
    parser.add_argument("--max-model-len", type=int, default=2048)
    parser.add_argument("--tensor-parallel-size", type=int, default=1)
    parser.add_argument("--enable-prefix-caching", action="store_true")
    return parser.parse_args()


def main() -> None:
    flags = parse_flags()
    llm = LLM(
        model=flags.model,
        max_batch_size=flags.max_num_seqs,
        max_seq_len=flags.max_model_len,
        tensor_parallel_size=flags.tensor_parallel_size,
        kv_cache_config=KvCacheConfig(enable_block_reuse=flags.enable_prefix_caching),
    )
    config = TritonConfig(http_address=flags.host, http_port=flags.port, allow_grpc=False, allow_metrics=False)
    with Triton(config=config) as triton:
        triton.bind(
            model_name=flags.served_model_name,
            infer_func=Translator(llm),
            inputs=[
                Tensor(name="prompts", dtype=bytes, shape=(1,)),
                *(Tensor(name=name, dtype=kind, shape=(1,), optional=True) for name, kind in NUMBERS.items()),
                *(Tensor(name=name, dtype=kind, shape=(-1,), optional=True) for name, kind in LISTS.items()),
            ],
            outputs=[Tensor(name="responses", dtype=bytes, shape=(1,))],
            config=ModelConfig(max_batch_size=flags.max_num_seqs, batcher=DynamicBatcher(GATHER_MICROSECONDS)),
        )
        triton.serve()


if __name__ == "__main__":
    main()
