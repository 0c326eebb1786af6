"""Servers behind `url` that are not vLLM, as the scripted server plays them."""

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.serving.engine_settings import use_weights

pytestmark = pytest.mark.slow
OPENAI_FIELDS = {"model", "messages", "prompt", "max_tokens", "temperature", "stop", "reasoning_effort"}
GEMMA = "{% set it = messages[0].content[0] %}{{ bos_token }}{{ it.target_lang_code }}: {{ it.text }}"


@pytest.fixture
def serve(project, resident):
    def start(owner, *rules, listed=None, pages=None, prompt=None, **script):
        models = {"data": [{"id": "test/drafter", "owned_by": owner} | (listed or {})]}
        pages = {"/v1/models": models, "/health": 404, "/version": 404} | (pages or {})
        project.server.script(*rules, pages=pages, metrics=False, **script)
        project.set_server(url=resident(), served_model_name="test/drafter")
        if prompt:
            project.set(draft={"prompt": prompt, "template": "{text}" if prompt == "llm-jp-thinking" else None})

    project.shard("a.parquet", sentences(3))
    return start


def bodies(project):
    return [event["body"] for event in project.server.events("request")]


@pytest.mark.parametrize("prompt", [None, "few-shot", "translategemma", "llm-jp-thinking"])
def test_no_family_sends_a_field_of_vllms(project, serve, prompt):
    serve("system", prompt=prompt)

    assert project.run().rows.ok == 3
    assert {name for body in bodies(project) for name in body} <= OPENAI_FIELDS


@pytest.mark.parametrize(("owner", "pages"), [("vllm", {}), (None, {"/version": {"version": "0.32.0"}})])
def test_vllm_still_gets_them(project, serve, owner, pages):
    serve(owner, pages=pages, prompt="llm-jp-thinking")
    project.run()

    assert bodies(project)[0].keys() >= {"repetition_detection", "skip_special_tokens", "chat_template_kwargs"}


@pytest.mark.parametrize(("owner", "penalty"), [("sglang", "repetition_penalty"), ("llamacpp", "repeat_penalty")])
def test_what_the_user_set_is_sent_under_the_servers_name(project, serve, owner, penalty):
    serve(owner)
    project.set(draft={"sampling": {"repetition_penalty": 1.1, "extra": {"stop_token_ids": [2]}}})
    project.run()

    assert (bodies(project)[0][penalty], bodies(project)[0]["stop_token_ids"]) == (1.1, [2])


def test_a_reasoning_api_gets_max_completion_tokens_and_no_temperature(project, serve, caplog):
    demand = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    serve(
        "system",
        {"has_field": "max_tokens", "status": 400, "param": "max_tokens", "message": demand},
        {"has_field": "temperature", "status": 400, "param": "temperature", "message": "Only 1 is supported."},
    )
    project.shard("a.parquet", sentences(30))

    assert project.run().rows.ok == 30
    assert bodies(project)[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert len(bodies(project)) <= 30 + 2 * 8
    assert caplog.text.count("refuses the field temperature") == 1


def test_a_temperature_that_the_user_set_is_never_dropped(project, serve):
    serve("system", {"has_field": "temperature", "status": 400, "param": "temperature", "message": "Only 1."})
    project.set(draft={"sampling": {"temperature": 0.2}})

    assert project.run().rows.failed == 3
    assert project.rows()[0]["translation_notes"] == ["server: HTTP 400: Only 1."]


@pytest.mark.parametrize(
    "message",
    [
        "request (700 tokens) exceeds the available context size (512 tokens), try increasing it",
        "'max_tokens' or 'max_completion_tokens' is too large: 900. The maximum context length is 512 tokens.",
    ],
)
def test_an_overflow_splits_the_text(project, serve, message):
    serve("llamacpp", {"longer_than": 100, "status": 400, "message": message})
    project.shard("a.parquet", [" ".join(sentences(2))])

    assert project.run().rows.ok == 1
    assert project.server.asked()[1:] == sentences(2)
    assert all("max_tokens" in body for body in bodies(project))


@pytest.mark.parametrize(
    ("listed", "setting", "is_capped"), [({}, None, False), ({}, 2048, True), ({"max_model_len": "2048"}, None, True)]
)
def test_only_a_known_length_limits_a_reply(project, serve, listed, setting, is_capped):
    serve("system", listed=listed)
    project.set(draft={"sampling": {"max_tokens": 6000}, "server": {"max_model_len": setting}})
    project.run()

    assert 1500 < bodies(project)[0]["max_tokens"] < 2048 if is_capped else bodies(project)[0]["max_tokens"] == 6000


@pytest.mark.parametrize("status", [302, 400, 403, 405])
def test_a_server_needs_no_health_page(project, serve, status):
    serve("system", pages={"/health": status})

    assert project.run().rows.ok == 3


@pytest.mark.parametrize(
    ("owner", "script", "warning"),
    [
        ("library", {"prompt": "few-shot"}, "Ollama puts the model's template around a few-shot prompt"),
        ("someone", {"pages": {"/api/version": {"version": "0.24.0"}}, "prompt": "few-shot"}, "Ollama puts the"),
        ("organization_owner", {"prompt": "translategemma"}, "may drop the message's language fields"),
        ("system", {"prompt": "llm-jp-thinking"}, "chooses the date in this prompt"),
        ("llamacpp", {"listed": {"id": "other.gguf"}}, "lists other.gguf, and not test/drafter"),
    ],
)
def test_a_server_that_may_change_the_prompt_gets_one_warning(project, serve, caplog, owner, script, warning):
    serve(owner, **script)

    assert project.run().rows.ok == 3
    assert caplog.text.count(warning) == 1


@pytest.mark.parametrize("draft", [{"route": "completions"}, {"prompt": "translategemma", "template": None}])
def test_a_prompt_that_ollama_is_sure_to_change_is_refused(project, serve, draft):
    serve("library")
    use_weights(project, chat_template="{{ messages[-1].content }}")
    project.set(draft=draft)

    with pytest.raises(SettingsError, match="Ollama would change this prompt"):
        project.run()
    assert not project.server.asked()


def test_a_prompt_that_ollama_cuts_is_split(project, serve):
    serve("library", {"longer_than": 600, "usage": {"prompt_tokens": 512}})
    project.set(draft={"context_chars": 0})
    project.shard("a.parquet", [long := " ".join(sentences(12))])

    assert project.run().rows.ok == 1
    assert any(len(text) < 600 and long.startswith(text) for text in project.server.asked())


def test_translategemma_is_rendered_here_without_the_start_token_that_the_server_adds(project, serve):
    serve("llamacpp", prompt="translategemma")
    use_weights(project, chat_template=GEMMA, bos_token="<bos>", add_bos_token=True)
    project.shard("a.parquet", ["Go home."])

    assert project.run().rows.ok == 1
    (body,) = bodies(project)
    assert body["prompt"] == "ja: Go home." and body.keys() <= OPENAI_FIELDS


def test_a_chat_template_that_a_running_vllm_will_not_use_gets_a_warning(project, serve, caplog):
    serve("vllm")
    (project.folder / "own.jinja").write_text("{{ messages[-1].content }}")
    project.set(draft={"chat_template": "own.jinja"})
    project.run()

    assert "draft.chat_template is not used" in caplog.text
