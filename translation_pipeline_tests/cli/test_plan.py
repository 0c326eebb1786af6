import re

import pytest

from translation_pipeline_tests.cli.commands import ask, call, snapshot
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import unopened_run
from translation_pipeline_tests.scripted.nvml import ScriptedNvml

pytestmark = pytest.mark.slow


def counts(stage):
    return [stage[key] for key in ("segments", "in_memory", "repeated", "to_translate")]


def test_a_plan_touches_nothing_and_foretells_the_run(project):
    project.add_refiner()
    project.shard("a.parquet", sentences(5) + sentences(2))
    before = snapshot(project.folder)

    plan = ask(project, "plan")

    assert snapshot(project.folder) == before and not project.output.exists()
    assert plan["stale_shards"] == [{"name": "a.parquet", "rows": 7, "reason": "no output yet"}]
    draft, refine = plan["stages"]["draft"], plan["stages"]["refine"]
    assert counts(draft) == counts(refine) == [7, 0, 2, 5]
    assert draft["estimate"]["minutes"] is None and draft["estimate"]["generation_tokens"] > 0
    project.run()
    assert len(project.server.asked()) == len(project.refiner.asked()) == 5
    sent = [request["body"] for request in project.server.events("request")]
    assert any(draft["sample_request"].items() <= body.items() for body in sent)
    argv = project.server.events("start")[0]["argv"]
    # Each start has its own port and name.
    planned, started = (re.sub(r"translation-draft-\w+", "", one) for one in (draft["commands"][0], " ".join(argv)))
    assert planned.endswith(started.partition("--port ")[2].partition(" ")[2])


def test_the_memory_and_earlier_runs_count(project):
    project.server.script(delay=0.05)
    project.shard("a.parquet", sentences(10, first=10))
    earlier = project.run().stages["draft"]
    project.shard("a.parquet", sentences(30, first=10))

    plan = ask(project, "plan")

    draft, estimate = plan["stages"]["draft"], plan["stages"]["draft"]["estimate"]
    assert plan["stale_shards"][0]["reason"] == "the source changed"
    assert counts(draft) == [30, 10, 0, 20]
    assert estimate["generation_tokens"] == pytest.approx(2 * earlier.generation_tokens, rel=0.05)
    translating = (1 + earlier.slot_occupancy) * earlier.translating_seconds  # its idle slots count once
    seconds = earlier.startup_seconds + earlier.teardown_seconds + translating
    assert estimate["gpu_minutes"] == pytest.approx(seconds / 60, rel=0.05, abs=0.002)
    assert "GPU minutes" in call(project, "plan").stdout
    project.set(draft={"model": "test/another"})
    assert ask(project, "plan")["stages"]["draft"]["estimate"]["minutes"] is None


def test_the_requests_are_this_corpuss_packs_and_the_earlier_runs_share_of_repairs(project):
    project.server.script({"contains": "week 10", "reply": "{text}"})
    project.set(max_flagged_share=1)
    project.shard("a.parquet", sentences(10, first=10))
    earlier = project.run().stages["draft"]
    supply = sentences(20, first=20)
    project.shard("b.parquet", ["\n\n".join(supply[at : at + 5]) for at in range(0, 20, 5)])

    estimate = ask(project, "plan")["stages"]["draft"]["estimate"]

    assert earlier.further_requests == earlier.requests - 10 > 0
    assert estimate["requests"] == 4 + 2 * earlier.further_requests


def test_a_large_corpus_is_sampled_from_every_shard(project):
    project.shard("a.parquet", sentences(40))
    project.shard("b.parquet", [None] * 39 + ["Hello."])

    plan = ask(project, "plan", "--max-rows", 20)

    assert (plan["rows"], plan["stages"]["draft"]["to_translate"]) == (80, 41) and plan["rows_read"] < 45


def test_all_obstacles_are_told_at_once(project, containers, monkeypatch, tmp_path):
    (tmp_path / "claims").mkdir()
    monkeypatch.setattr("translation_pipeline.serving.nvml.pynvml", ScriptedNvml(tmp_path / "claims"))
    project.set_server(command=["no-such-program"], gpus=[3])
    project.add_refiner(server={"launcher": "podman", "image": "absent"})
    project.shard("a.parquet", sentences(1))
    (project.input / "b.parquet").write_text("not Parquet")

    told = "\n".join(ask(project, "plan", code=1)["obstacles"])

    for obstacle in ("b.parquet cannot be read", "no-such-program", "there is no GPU 3", "does not have absent"):
        assert obstacle in told
    assert not any("run" in one for one in containers())


def test_missing_weights_are_told_beside_the_cost_and_the_other_obstacles(project):
    project.set(draft={"model": "./weights/absent", "server": {"command": ["no-such-program"]}})
    project.add_refiner(lora="./adapter")
    project.shard("a.parquet", sentences(3))

    plan = ask(project, "plan", code=2)

    assert [obstacle.partition(":")[0] for obstacle in plan["obstacles"]] == [
        "draft.model",
        "refine.lora",
        "draft.server.command",
    ]
    assert "weights/absent" in plan["obstacles"][0] and plan["stages"]["draft"]["to_translate"] == 3
    refused = call(project, "run")
    assert refused.exit_code == 2 and "weights/absent" in refused.stderr and "refine.lora" in refused.stderr


def test_a_plan_for_a_container_makes_no_cache_folder(project, containers, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    project.set_server(launcher="podman", image="example/vllm:1")
    project.shard("a.parquet", sentences(1))
    caches = [tmp_path / "hub", tmp_path / "containers/cache/translation-pipeline/podman/vllm"]

    assert ask(project, "plan")["obstacles"] == []

    assert not any(cache.exists() for cache in caches)
    project.run()
    assert all(cache.is_dir() for cache in caches)


def test_what_a_run_would_pass_over_is_a_warning(project):
    project.set(columns=["chosen", "rejected"])
    project.shard("a.parquet", prompt=["Why?"], chosen=["So."], rejected=["No."], completion=[1], messages=[None])
    (project.input / "more.csv").write_text("prompt")

    skipped, untranslated, *_ = ask(project, "plan")["warnings"]

    assert skipped.endswith(": more.csv has no column 'chosen'; it has prompt.")
    assert untranslated.startswith("Not translated, though in English: prompt.")


@pytest.mark.parametrize(
    ("prompt", "line"),
    [("chat", "│ [user] Go home."), ("few-shot", "│ English: Go home."), ("translategemma", '"text": "Go home."}]')],
)
def test_the_sample_request_is_shown_as_the_model_reads_it(project, prompt, line):
    project.set(draft={"prompt": prompt, "template": "{text}" if prompt == "chat" else None})
    project.shard("a.parquet", ["Go home."])

    assert f"{line}\n" in call(project, "plan").stdout


def test_a_machine_without_a_gpu_is_a_warning(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.inspection.plan.plan.gpu_memory", lambda _: None)
    project.shard("a.parquet", sentences(1))

    assert "NVML shows no GPU" in ask(project, "plan")["warnings"][0]


def test_no_secret_is_shown(project):
    project.set_server(env={"HF_TOKEN": "hf_very_secret"}, args=["--header", "hf_very_secret"])
    project.shard("a.parquet", sentences(1))

    printed = call(project, "plan").output + call(project, "plan", "--json").output

    assert "--header [hidden]" in printed and "hf_very_secret" not in printed


def test_plan_and_status_answer_while_a_run_holds_the_locks(project):
    project.add_refiner()  # so that drafting writes no shard
    project.shard("a.parquet", sentences(2))
    with unopened_run(project, "busy") as run:
        run.open()
        run.run_stage(run.pipeline.stages[0])

        plan, status = ask(project, "plan"), ask(project, "status")

    assert plan["active_run"].startswith("run busy") and status["active_run"] == plan["active_run"]
    assert counts(plan["stages"]["draft"]) == [2, 2, 0, 0]
