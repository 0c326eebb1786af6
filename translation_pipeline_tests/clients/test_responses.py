"""Whatever a server answers, a run neither crashes nor stores a secret."""

import json
import traceback
from urllib.parse import quote

import pytest

from translation_pipeline.errors import ServerError, SettingsError
from translation_pipeline.serving.redaction import find_secrets, hide
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.serving.engine_settings import use_engine

pytestmark = pytest.mark.usefixtures("no_back_off")
TOKEN = "hf_Zq7NotARealToken42"
MALFORMED = [
    None,
    [],
    "busy",
    {"choices": []},
    {"choices": "none"},
    {"choices": [None]},
    {"choices": [{"message": "雨。"}]},
    {"choices": [{"message": {"content": 0}}]},
    {"choices": [{"message": {"content": ["雨。"]}}]},
    {"error": ["busy"]},
    {"text_output": None},
    {"outputs": [{"data": [7]}]},
]


@pytest.fixture
def project(project):
    project.set(max_failed_share=1)
    project.shard("a.parquet", sentences(3))
    return project


@pytest.fixture(
    params=["vllm", *(pytest.param(name, marks=pytest.mark.integration) for name in ("triton", "pytriton"))]
)
def _each_protocol(project, request):
    if request.param != "vllm":
        use_engine(project, request.param)


def stored(project):
    return b"".join(path.read_bytes() for path in project.output.rglob("*") if path.is_file()).decode("latin-1")


def notes(project):
    return ["; ".join(row) for row in project.column("translation_notes")]


@pytest.mark.usefixtures("_each_protocol")
class TestEachProtocol:
    def test_a_403_for_one_text_fails_that_row_alone(self, project):
        project.server.script({"contains": "week 0 ", "status": 403, "message": "Blocked by the filter"})

        assert project.run().status == "succeeded"
        assert project.column("translation_status") == ["failed", "ok", "ok"]
        assert notes(project)[0] == "server: HTTP 403: Blocked by the filter"

    @pytest.mark.parametrize("replies", [0, 2])
    def test_a_403_for_every_text_ends_the_run_and_blames_no_row(self, project, replies):
        project.server.script({"after": replies, "status": 403, "message": "The key has expired"})

        with pytest.raises(ServerError, match=r"refuses the API key.*api_key_env.*HTTP 403: The key has expired"):
            project.run()
        assert project.reports()[0]["stages"]["draft"]["outcomes"]["failed"] == 0

    def test_a_quoted_secret_is_stored_nowhere(self, project, caplog):
        caplog.set_level("DEBUG", "translation_pipeline")
        project.set_server(env={"HF_TOKEN": TOKEN})
        project.server.script(
            {"contains": "week 0 ", "status": 400, "message": f"{TOKEN} {'x' * 290} {TOKEN}"},
            {"contains": "week 1 ", "reply": f"{{translation}}{TOKEN}"},
            {"contains": "week 2 ", "body": {"unexpected": TOKEN}},
        )

        assert project.run().rows.failed == 3
        assert all("[hidden]" in note for note in notes(project))
        assert TOKEN[:6] not in stored(project) + caplog.text + "".join(notes(project))

    def test_an_error_that_ends_the_run_quotes_no_secret(self, project):
        project.set_server(env={"HF_TOKEN": TOKEN})
        project.server.script({"status": 404, "message": f"nothing here for {TOKEN}"})

        with pytest.raises(ServerError, match=r"nothing here for \[hidden\]") as raised:
            project.run()
        assert TOKEN not in stored(project) + "".join(traceback.format_exception(raised.value))

    def test_half_a_surrogate_pair_fails_one_row(self, project):
        project.server.script(
            {"contains": "week 0 ", "status": 400, "message": "bad \ud83d\x1b[2J\ninput"},
            {"contains": "week 1 ", "times": 1, "reply": "{translation}\ud83d"},
        )
        project.run()

        assert notes(project) == ["server: HTTP 400: bad \ufffd\ufffd[2J input", "", ""]
        assert project.column("translation_status") == ["failed", "ok", "ok"]

    def test_an_error_sent_with_200_keeps_its_message(self, project):
        project.server.script({"contains": "week 0 ", "body": {"error": {"message": "The provider is out of credit"}}})
        project.run()

        assert project.column("translation_status") == ["failed", "ok", "ok"]
        assert "The provider is out of credit" in notes(project)[0]

    def test_an_answer_of_any_other_shape_is_asked_for_again(self, project):
        project.server.script(
            *({"contains": f"week {n} ", "times": 1, "body": body} for n, body in enumerate(MALFORMED))
        )
        project.shard("a.parquet", sentences(len(MALFORMED)))

        report = project.run()

        assert (report.rows.ok, report.stages["draft"].retries) == (len(MALFORMED), len(MALFORMED))


@pytest.mark.parametrize("reply", ["\ud83d", "{translation}\ud83d", "\udc00{translation}", "{text} \ud83d"])
def test_a_reply_with_half_a_surrogate_pair_is_never_ok(project, reply):
    project.server.script({"reply": reply})

    rows = project.run().rows

    assert (rows.total, rows.ok) == (3, 0)


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": "7", "completion_tokens": "5"}, 15),
        ({"prompt_tokens": 7.0, "completion_tokens": 5.0}, 15),
        ({"prompt_tokens": "many", "completion_tokens": [5]}, 0),
        ({"prompt_tokens": float("nan"), "completion_tokens": -5}, 0),
        ({"prompt_tokens": True, "completion_tokens": 10**30}, 0),
        ("unknown", 0),
    ],
)
def test_odd_token_counts_cost_no_translation(project, usage, tokens):
    project.server.script({"usage": usage})

    report = project.run()

    draft = report.stages["draft"]
    assert (report.rows.ok, draft.generation_tokens, draft.tokens_counted) == (3, tokens, bool(tokens))


def test_a_status_inside_a_200_is_taken_as_that_status(project):
    project.server.script({"body": {"error": {"code": 401, "message": "No such user"}}})

    with pytest.raises(ServerError, match=r"refuses the API key.*No such user"):
        project.run()


def test_a_password_that_is_a_word_may_be_in_a_translation(project):
    project.set_server(env={"DB_PASSWORD": "Postgres"})
    project.server.script({"reply": "Postgresの{translation}"})
    project.run()

    assert all(text.startswith("Postgresの") for text in project.column())


def test_a_key_with_a_line_break_inside_is_refused_by_name(project, monkeypatch, free_port):
    monkeypatch.setenv("VLLM_API_KEY", "first\nsecond")
    project.set_server(url=f"127.0.0.1:{free_port}")

    with pytest.raises(SettingsError, match="VLLM_API_KEY holds a character"):
        project.run()


@pytest.mark.parametrize(
    ("env", "quoted"),
    [
        ({"HF_TOKEN": "hf_plain"}, "hf_plain"),
        ({"HF_TOKEN": "hf_plain\n", "OLD_TOKEN": "hf_plain_and_longer"}, "hf_plain_and_longer"),
        ({"DB_PASSWD": 'a"b/c 暗号'}, json.dumps('a"b/c 暗号')[1:-1]),
        ({"DB_PASS": "a&b/c=d+e"}, quote("a&b/c=d+e", "")),
        ({"UPSTREAM_AUTH": "Bearer abcdefghijklmnop"}, "abcdefghijklmnop"),
        ({"TLS_KEY": "firstlineofthekey\nsecondlineofthekey"}, "secondlineofthekey"),
        ({"HTTPS_PROXY": "http://me:p%40ssword@proxy.example:3128"}, "p@ssword"),
        ({"LICENCE": "sk-live-4f9a8b7c6d5e4f3a"}, "sk-live-4f9a8b7c6d5e4f3a"),
    ],
)
def test_a_secret_is_hidden_in_the_form_that_a_server_quotes(env, quoted):
    assert hide(f"bad: {quoted}.", find_secrets(env, None)) == "bad: [hidden]."


def test_ordinary_variables_stay_readable():
    env = {
        "HF_HOME": "/data/models-2026/hub",
        "VLLM_ATTENTION_BACKEND": "FLASH_ATTN",
        "MAX_NUM_TOKENS": "1000000",
        "SSH_AUTH_SOCK": "/run/agent",
        "PYTORCH_CUDA_ALLOC_CONF": "max_split_size_mb:128",
    }

    assert hide(str(env), find_secrets(env, None)) == str(env)
