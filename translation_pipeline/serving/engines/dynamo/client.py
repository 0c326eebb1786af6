"""Talks to Dynamo's frontend."""

import json
import re
from typing import Any
from urllib.parse import quote

from translation_pipeline.prompts import Request
from translation_pipeline.serving.chat_template import ChatTemplate
from translation_pipeline.serving.client import Load
from translation_pipeline.serving.openai_client import OpenAIClient
from translation_pipeline.settings import ServerSettings

_METRIC = re.compile(r"^dynamo_frontend_(output_tokens_total|inflight_requests|queued_requests)(?:\{.*\})? (\S+)", re.M)


class DynamoClient(OpenAIClient):
    def __init__(
        self, url: str, key: str | None, model: str, server: ServerSettings, template: ChatTemplate | None
    ) -> None:
        super().__init__(url, key, model, server)
        self._own_template = template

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
        # It refuses a request with a field that it does not know, and add_special_tokens is one.
        return super().route(self._own_template.rendered_without_start(request) if self._own_template else request)

    async def load(self) -> Load | None:
        if not (sums := await self.metrics(_METRIC)):
            return None
        waiting = sums["queued_requests"]
        return Load(sums["output_tokens_total"], max(sums["inflight_requests"] - waiting, 0), waiting)
