"""What a server that we did not start says of its models."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2

from translation_pipeline.errors import ServerError
from translation_pipeline.serving.clients.other_server import LLAMA_CPP
from translation_pipeline.serving.clients.responses import MALFORMED, count
from translation_pipeline.serving.redaction import hide
from translation_pipeline.serving.sockets import is_loopback

_SECONDS, _NAME_CHARS, _MOST_SLOTS = 5, 500, 1024
_BATCHING = {"vllm": 16, "sglang": 16}  # requests in flight for a server that batches, and does not say how many


@dataclass(frozen=True)
class ServedModel:
    id: str
    root: str  # the folder, file or hub name that the server loaded; empty if it does not say
    context: int | None
    slots: int | None
    chat_template: str | None  # llama.cpp gives one of its own for a model that has none


def served_models(url: str, key: str | None, secrets: Sequence[str]) -> dict[str, ServedModel]:
    """By their ids. Raises ServerError if there is no list."""

    def name(said: object) -> str:
        return "".join(filter(str.isprintable, hide(str(said or ""), secrets)))[:_NAME_CHARS]

    headers = {"Authorization": f"Bearer {key}"} if key else {}

    try:
        with httpx2.Client(base_url=url, headers=headers, timeout=_SECONDS, trust_env=not is_loopback(url)) as client:
            listed = {str(one["id"]): one for one in client.get("/v1/models").raise_for_status().json()["data"]}
            about, settings = {}, {}
            if [one.get("owned_by") for one in listed.values()] == [LLAMA_CPP]:
                with suppress(*MALFORMED):  # a proxy may not pass this page on
                    about = dict(client.get("/props").json())
                    settings = dict(about["default_generation_settings"])
    except (httpx2.HTTPError, *MALFORMED) as error:
        why = str(error).partition("\n")[0]
        raise ServerError(f"{url} lists no model: {name(why)}.") from None
    return {
        listed_id: ServedModel(
            id=name(listed_id),
            root=name(_root(one, listed) or about.get("model_path")),
            context=count(one.get("max_model_len")) or count(settings.get("n_ctx")),
            slots=min(count(about.get("total_slots")) or 0, _MOST_SLOTS) or _BATCHING.get(str(one.get("owned_by"))),
            chat_template=str(about.get("chat_template") or "") or None,
        )
        for listed_id, one in listed.items()
    }


def _root(model: dict[str, Any], listed: dict[str, Any]) -> object:
    """An adapter is another model on another base."""
    base = listed.get(str(model.get("parent")), {}).get("root")
    return f"{model.get('root')} on {base}" if base else model.get("root")


def answering_to(name: str, models: dict[str, ServedModel]) -> ServedModel | None:
    """A server with one model answers to any name. Ollama lists a name with its tag."""
    only = next(iter(models.values())) if len(models) == 1 else None
    return models.get(name) or models.get(f"{name}:latest") or only
