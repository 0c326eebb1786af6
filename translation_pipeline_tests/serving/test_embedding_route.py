"""How an embedding model is started, and how its vectors are read."""

import asyncio
from base64 import b64encode

import numpy as np
import pytest

from translation_pipeline.errors import SettingsError, TransientError
from translation_pipeline.prompts import Embedding
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.settings import ScoreSettings
from translation_pipeline_tests.project import ScriptedServer
from translation_pipeline_tests.scripted.in_process import ServerThread
from translation_pipeline_tests.scripted.pseudo_japanese import translate


def deployment(**server):
    return Deployment(Embedding("score", ScoreSettings(server=server).stage, "en", "ja"))


def command(**server):
    made = deployment(gpus=[], **server)
    return " ".join(made.launch_spec(made.placement(0)).programs[0].argv)


@pytest.fixture
def embed(tmp_path, free_port):
    """Asks a scripted server with these rules. Returns the reply and the request's body."""

    def ask(texts, *rules):
        (server := ScriptedServer(tmp_path / "score.json")).script(*rules)
        made = deployment(url=f"127.0.0.1:{free_port}", served_model_name="translator")

        async def send():
            client = made.client(made.server.url, None)
            try:
                return await client.send(made.engine.family.request_vectors(texts))
            finally:
                await client.close()

        thread = ServerThread(["--port", str(free_port)], {"SCRIPT": str(server.path)})
        try:
            return asyncio.run(send()), server.events("request")[0]["body"]
        finally:
            thread.stop()

    return ask


def answer(*vectors):
    return {"body": {"data": [{"index": index, "embedding": vector} for index, vector in vectors]}}


def test_vllm_runs_its_pooling_runner_with_a_context_that_labse_has():
    assert "--max-model-len 256" in command() and "--runner pooling" in command()
    assert "--max-model-len 128" in command(max_model_len=128)


def test_ctranslate2_is_told_that_the_model_embeds():
    assert command(engine="ctranslate2").endswith("--embed")


@pytest.mark.parametrize("engine", ["dynamo", "triton", "pytriton", "tensorrt-llm"])
def test_an_engine_with_no_embedding_route_is_refused(engine):
    with pytest.raises(SettingsError, match=r"score\.server\.engine: .* vllm or ctranslate2"):
        deployment(engine=engine)


def test_one_request_embeds_all_texts_and_holds_no_field_for_generating(embed):
    reply, body = embed(["The river is wide.", translate("The river is wide."), "Nobody came home."])

    assert body.keys() == {"model", "input", "encoding_format", "truncate_prompt_tokens"}
    same, other = reply.vectors[1:] @ reply.vectors[0]
    assert same == pytest.approx(1) and other < 0.3 and reply.prompt_tokens


def test_vectors_are_put_in_order_and_normalised_in_either_encoding(embed):
    reply, _ = embed(["a", "b"], answer((1, [0, 5]), (0, b64encode(np.array([3, 4], "<f4")).decode())))

    assert reply.vectors.tolist() == [pytest.approx([0.6, 0.8]), [0, 1]]


@pytest.mark.parametrize(
    "rule",
    [
        answer((0, [1, 0])),
        answer((0, [1, 0]), (0, [1, 0])),
        answer((0, [1, 0]), (1, [1, 0]), (2, [1, 0])),
        answer((0, [1, 0]), (1, [1])),
        answer((0, [1, 0]), (1, [0, 0])),
        answer((0, [1, 0]), (1, [None, 1])),
        answer((0, [[1, 0]]), (1, [[1, 0]])),
        answer((0, []), (1, [])),
        answer((0, "abc"), (1, "abc")),
        {"body": {"data": None}},
    ],
)
def test_a_response_without_one_sound_vector_for_each_text_is_a_fault(embed, rule):
    with pytest.raises(TransientError):
        embed(["a", "b"], rule)
