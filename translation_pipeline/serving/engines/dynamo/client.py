"""Talks to Dynamo's frontend."""

import json
import re
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from translation_pipeline.prompts import Request
from translation_pipeline.serving.chat_template import added_start_token
from translation_pipeline.serving.client import Load
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.openai_client import OpenAIClient

_METRIC = re.compile(r"^dynamo_frontend_(output_tokens_total|inflight_requests|queued_requests)(?:\{.*\})? (\S+)", re.M)


class DynamoClient(OpenAIClient):
    def __init__(self, url: str, key: str | None, engine: Engine) -> None:
        super().__init__(url, key, engine.served_name, engine.server)
        self._engine = engine

    async def is_ready(self) -> bool:
        """The frontend is healthy long before a worker has the model."""
        # The list comes first, since each question about an absent model puts an error in the frontend's log.
        if not (await super().is_ready() and self.model in self._served):
            return False
        answer = await self.get(f"/v1/models/{quote(self.model, safe='')}/ready")
        try:
            return json.loads(answer or "")["ready"] is True
        except (ValueError, LookupError, TypeError):
            return False

    def route(self, request: Request) -> tuple[str, dict[str, Any]]:
        # Unlike vLLM, it adds no start token to a text, and it refuses the field add_special_tokens.
        if isinstance(request.prompt, str):
            request = replace(request, prompt=self._start_token + request.prompt)
        elif template := self._engine.template:
            request = template.rendered_with_start(request)
        return super().route(request)

    @cached_property
    def _start_token(self) -> str:
        return added_start_token(self._engine.stage, download=False)  # a worker that we started has downloaded it

    async def load(self) -> Load | None:
        if not (sums := await self.metrics(_METRIC)):
            return None
        waiting = sums["queued_requests"]
        return Load(sums["output_tokens_total"], max(sums["inflight_requests"] - waiting, 0), waiting)
