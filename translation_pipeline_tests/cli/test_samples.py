"""`run --sample`, `evaluate` on a trial, and `compare`."""

from pathlib import Path

import pytest
import yaml

from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate
from translation_pipeline_tests.scripted.server import verdict

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(autouse=True)
def _corpus(project):
    project.set(max_flagged_share=1, max_failed_share=1)
    for shard in range(4):
        texts = sentences(10, first=10 * shard)
        project.shard(f"{shard}.parquet", texts, reference=list(map(translate, texts)))


@pytest.fixture
def other(project):
    """Settings whose model is the refiner's scripted server."""

    def write(**more):
        draft = {"model": "test/other", "template": "{text}", "server": project.refiner.settings(gpus=[])}
        (file := project.folder / "b.yaml").write_text(yaml.safe_dump(project.values | {"draft": draft} | more))
        return file

    return write


def places(report):
    return {(one["shard"], one["row"]) for one in report["samples"]}


def test_a_sample_is_seeded_spans_the_corpus_and_writes_no_shard(project):
    first = ask(project, "run", "--sample", "12")

    assert len(places(first)) == len(project.server.asked()) == 12 and len({name for name, _ in places(first)}) >= 3
    assert places(ask(project, "run", "--sample", "12")) == places(first) and len(project.server.asked()) == 12
    assert places(ask(project, "run", "--sample", "12", "--seed", "1")) != places(first) and not project.rows()


def test_evaluate_scores_a_trial(project, tmp_path):
    (tmp_path / "references").write_text("\n".join(map(translate, sentences(40))))
    trial = ask(project, "run", "--sample", "6")

    for given in (("--reference-column", "reference"), ("--reference-file", tmp_path / "references", "--trial")):
        result = ask(project, "evaluate", *given)
        assert (result["trial"], result["rows_scored"], result["scores"][0]["value"]) == (trial["run_id"], 6, 100)


def test_compare_names_the_better_settings_and_shows_the_rows_that_differ(project, other):
    project.add_scorer()
    project.refiner.script({"contains": "harbour", "reply": HOSTILE}, {"contains": "garden", "reply": "{text}"})
    words = ["compare", project.file, other(), "--sample", "30", "--reference-column", "reference"]

    result = ask(project, *words)

    measures = {one["name"]: one for one in result["measures"]}
    assert result["better"] == "a" and {measures[name]["better"] for name in ("ok", "chrF")} == {"a"}
    assert measures["score"]["rows"] == 30 and measures["ok"]["difference"]["high"] < 0
    assert result["rows_differing"] == 30 - result["b"]["statuses"]["ok"] == len(result["most_different"])
    assert result["a"]["stages"]["draft"]["generation_tokens"] and result["a"]["stages"]["draft"]["gpu_seconds"]
    assert "Rows that differ most" in (page := Path(result["page"]).read_text()) and HOSTILE not in page
    assert "is better: ok (p" in " ".join(call(project, *words).output.split()) and not project.rows()


def test_compare_uses_the_judge_where_the_rules_see_no_difference(project, other):
    project.add_judge({"contains": "ネ。", "reply": verdict(72)}, {"reply": verdict(95)})
    project.refiner.script({"reply": "{translation}ネ。"})

    result = ask(project, "compare", project.file, other(), "--sample", "20")

    assert {one["name"]: one["better"] for one in result["measures"]} == {"ok": None, "judge": "a"}
    assert result["better"] == "a" and result["b"]["stages"]["judge"]["generation_tokens"]


def test_a_difference_of_one_row_is_not_called_better(project, other):
    project.refiner.script({"contains": "week 3 ", "reply": "{text}"})

    result = ask(project, "compare", project.file, other(), "--fresh")

    assert (result["better"], result["rows"], result["rows_differing"]) == ("undecided", 40, 1)


def test_a_trial_reports_its_own_rows_and_leaves_the_alert_and_compare_explains_its_interval(project, other):
    project.refiner.script(*({"contains": f"week {week} ", "reply": "{text}"} for week in range(5)))
    (project.input / "damaged.parquet").write_text("text")
    assert project.run().status == "failed"
    metrics = (project.output / "_metrics.prom").read_text()

    result = ask(project, "compare", project.file, other())

    assert (project.output / "_metrics.prom").read_text() == metrics
    trial = project.reports()[-1]
    assert trial["rows"] == {"total": 40, "ok": 35, "flagged": 5, "failed": 0} and trial["reasons"] == {"echo": 5}
    assert "a trial of 40 rows" in (project.output / f"_runs/{trial['run_id']}.html").read_text()
    assert result["better"] == "undecided" and result["measures"][0]["difference"]["high"] < 0
    assert "with 5 differing rows the interval is too narrow" in Path(result["page"]).read_text()


def test_settings_for_other_languages_are_refused_before_a_server_starts(project, other):
    result = call(project, "compare", project.file, other(target_lang="de"))

    assert result.exit_code == 2 and "target_lang is ja" in result.output and not project.server.events("start")
