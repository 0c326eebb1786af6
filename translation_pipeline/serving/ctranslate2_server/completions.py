"""`/v1/completions` with a T5 model."""

import argparse
from typing import Any

import ctranslate2
from aiohttp import web

from translation_pipeline.serving.ctranslate2_server.batcher import Job
from translation_pipeline.serving.ctranslate2_server.conversion import tokenizer_of
from translation_pipeline.serving.ctranslate2_server.route import Route, error
from translation_pipeline.serving.ctranslate2_server.t5_conversion import converted_t5

_END = "</s>"
_TRAINED_LENGTH = 512


class Completions(Route):
    path = "/v1/completions"

    def __init__(self, flags: argparse.Namespace) -> None:
        super().__init__(flags)
        folder = converted_t5(flags.model, flags.revision)
        self._limit = min(flags.max_model_len, _TRAINED_LENGTH)
        self._tokenizer = tokenizer_of(folder)
        self._translator = ctranslate2.Translator(str(folder), intra_threads=flags.threads)

    async def answer(self, body: dict[str, Any]) -> web.Response:
        tokens = [str(self._tokenizer.id_to_token(index)) for index in self._tokenizer.encode(body["prompt"]).ids]
        if len(tokens) > self._limit:
            return error(400, f"the prompt has {len(tokens)} tokens, and the limit is {self._limit}", "input_tokens")
        reply = await self.batcher.submit(Job(tokens, min(body.get("max_tokens") or 16, self._limit), _options(body)))
        ids = [self._tokenizer.token_to_id(token) for token in reply if token != _END]
        text = self._tokenizer.decode([index for index in ids if index is not None], skip_special_tokens=False)
        text = text.replace("<unk>", "\N{REPLACEMENT CHARACTER}")  # T5 has no Ä, for one; the checks must see the gap
        choice = {"index": 0, "text": text, "finish_reason": "stop" if reply[-1:] == [_END] else "length"}
        usage = {"prompt_tokens": len(tokens), "completion_tokens": len(reply)}
        return web.json_response({"object": "text_completion", "choices": [choice], "usage": usage})

    def work(self, batch: list[Job]) -> list[list[str]]:
        """Each reply's tokens. They end in the end token unless the reply is cut off."""
        results = self._translator.translate_batch(
            [job.tokens for job in batch],
            max_input_length=0,
            max_decoding_length=max(job.max_tokens for job in batch),
            return_end_token=True,
            **batch[0].options,
        )
        return [result.hypotheses[0][: job.max_tokens] for job, result in zip(batch, results, strict=True)]


def _options(body: dict[str, Any]) -> dict[str, Any]:
    options = {"beam_size": 1, "repetition_penalty": body.get("repetition_penalty", 1)}
    if temperature := body.get("temperature"):
        top_k, top_p = max(body.get("top_k", 0), 0), body.get("top_p", 1)
        options |= {"sampling_temperature": temperature, "sampling_topk": top_k, "sampling_topp": top_p}
    return options
