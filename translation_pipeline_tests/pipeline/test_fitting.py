"""The family and the thinking switch are found by trying the model, where the settings leave them open."""

import shutil

import pyarrow as pa
import pytest

from translation_pipeline import run, translate
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline_tests.pipeline.test_one_model import recorded
from translation_pipeline_tests.project import sentences

THOUGHTS = "<think>The user wants Japanese, so let me"
LONG_THOUGHTS = f"<think>{'Let me see. ' * 20}</think>{{translation}}"
APART = {"choices": [{"message": {"content": None, "reasoning_content": "Hmm."}, "finish_reason": "length"}]}
RAMBLES = {"has_field": "messages", "reply": "and then the user said that the", "finish": "length"}
REFUSES = {"has_field": "messages", "status": 400, "message": "the tokenizer has no chat template"}


def bodies(project, life=None):
    return [event["body"] for event in project.server.events("request") if life in (None, event["life"])]


@pytest.fixture
def open_family(project):
    project.set(draft={"template": None})
    project.set_server(max_num_seqs=2)


@pytest.mark.parametrize(
    ("obeys", "thinks", "kind", "switch"),
    [
        (
            {"has_field": "chat_template_kwargs"},
            {"reply": THOUGHTS, "finish": "length"},
            "vllm",
            "off by enable_thinking",
        ),
        ({"has_field": "chat_template_kwargs"}, {"body": APART}, "sglang", "off by enable_thinking"),
        ({"has_field": "reasoning_effort"}, {"body": APART}, "library", "off by reasoning_effort"),
        ({"has_field": "chat_template_kwargs"}, {"after": 5, "body": APART}, "vllm", "off by enable_thinking"),
        ({"has_field": "chat_template_kwargs"}, {"reply": LONG_THOUGHTS}, "vllm", "off by enable_thinking"),
        ({"below_tokens": 2000, "body": APART}, {}, "vllm", "always"),
    ],
)
def test_thinking_is_turned_off_or_given_room_once_for_a_corpus(project, resident, obeys, thinks, kind, switch):
    project.server.script(obeys, thinks, pages={"/v1/models": {"data": [{"id": "test/drafter", "owned_by": kind}]}})
    project.set_server(url=resident(), command=None, max_num_seqs=2)
    project.shard("a.parquet", sentences(20))

    report = run(project.file)

    assert report.rows.ok == 20 and recorded(project)["thinking"] == switch
    assert report.stages["draft"].requests == (asked := len(bodies(project))) <= 20 + 4
    shutil.rmtree(project.output / "_memory")
    project.shard("b.parquet", sentences(3, first=30))
    assert run(project.file).rows.ok == 23 and len(bodies(project)) == asked + 3


def test_thinking_that_the_user_asks_for_stays_on(project):
    project.server.script({"reply": LONG_THOUGHTS})
    project.set(draft={"sampling": {"extra": {"chat_template_kwargs": {"enable_thinking": True}}}})
    project.shard("a.parquet", sentences(2))

    assert run(project.file).rows.ok == 2
    assert [body["chat_template_kwargs"] for body in bodies(project)] == [{"enable_thinking": True}] * 2


@pytest.mark.parametrize("chat", [RAMBLES, REFUSES])
@pytest.mark.usefixtures("open_family")
def test_a_base_model_is_found_by_probes_once_for_a_corpus(project, chat):
    project.server.script(chat)
    project.shard("a.parquet", sentences(12))

    report = run(project.file)

    assert (report.rows.ok, report.stages["draft"].segments, recorded(project)["prompt"]) == (12, 12, "few-shot")
    probes = [body for body in bodies(project, life=1) if "was painted" not in str(body)]
    assert len(bodies(project, life=1)) <= 2 + 4 and probes and all(body["max_tokens"] <= 96 for body in probes)
    shutil.rmtree(project.output / "_memory")
    (project.output / "_models.json").unlink()
    project.shard("b.parquet", sentences(1, first=30))
    run(project.file)
    assert project.server.asked(life=3) == sentences(1, first=30)
    own = Pipeline(project.settings()).stages[0].own
    assert own.prompt == "few-shot" and "prompt" not in own.model_fields_set


@pytest.mark.usefixtures("open_family")
def test_a_table_gets_the_same_and_is_not_paid_for_twice(project):
    project.server.script(RAMBLES)
    table = pa.table({"text": sentences(3)})

    first, asked = translate(table, project.file), len(bodies(project))

    assert first["translation_status"].to_pylist() == ["ok"] * 3
    assert translate(table, project.file) == first and len(bodies(project)) == asked


@pytest.mark.usefixtures("open_family")
def test_a_server_with_only_the_chat_route_is_not_blamed_for_a_probe(project):
    project.server.script(RAMBLES, {"status": 404})
    project.set(max_failed_share=1)
    project.shard("a.parquet", sentences(1))

    assert (run(project.file).rows.failed, recorded(project)["prompt"]) == (1, "chat")
    assert any("prompt" in body for body in bodies(project))


@pytest.mark.usefixtures("open_family")
def test_a_good_first_reply_costs_no_probe(project):
    project.server.script({"reply": "$x$の半分はいくつですか？\n\n=====\n\n答えは$x/2$です。"})
    project.set(columns=["question", "answer"])
    project.shard("a.parquet", question=["What is half of $x$?"], answer=["The answer is $x/2$."])

    assert run(project.file).rows.ok == len(bodies(project)) == 1


@pytest.mark.parametrize("decided", [{"prompt": "chat", "template": None}, {"template": "{text}"}])
def test_the_users_family_is_never_probed(project, decided):
    project.server.script(RAMBLES)
    project.set(draft=decided, max_failed_share=1)
    project.shard("a.parquet", sentences(1))

    assert run(project.file).rows.failed == 1
    assert all("messages" in body and "museum" not in str(body) for body in bodies(project))


@pytest.mark.usefixtures("open_family")
def test_the_name_of_what_a_server_has_loaded_shows_the_family(project, resident):
    project.server.script(
        pages={"/v1/models": {"data": [{"id": "test/drafter", "root": "/w/llm-jp-4-8b-base", "owned_by": "vllm"}]}}
    )
    project.set_server(url=resident(), command=None, max_num_seqs=None)
    project.shard("a.parquet", sentences(2))

    report = run(project.file)

    assert (report.rows.ok, report.stages["draft"].slots) == (2, 16)
    assert ["prompt" in body for body in bodies(project)] == [True, True]
