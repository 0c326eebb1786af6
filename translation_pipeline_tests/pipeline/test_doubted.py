"""`refine.only: doubted`."""

import pytest

from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

TEXTS = sentences(6)


@pytest.fixture(autouse=True)
def _two_bad_drafts(project):
    project.server.script({"contains": "week 1 ", "reply": "{text}"}, {"contains": "week 4 ", "reply": ""})
    project.add_refiner(only="doubted", template="{text}")
    project.refiner.script()
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", TEXTS)


@pytest.mark.parametrize("family", ["chat", "translategemma", "few-shot"])
def test_only_flagged_and_failed_drafts_go_to_a_second_model_of_any_family(project, family):
    project.set(refine={"prompt": family, "template": "{text}" if family == "chat" else None})

    report = project.run()

    assert sorted(project.refiner.asked()) == sorted([TEXTS[1], TEXTS[4]])
    assert project.column() == [translate(text) for text in TEXTS]
    assert (report.rows.ok, project.column("text_ja_draft")[4]) == (6, None)
    assert [stage.server_starts for stage in project.run().stages.values()] == [0, 0]


def test_with_no_doubt_the_second_server_never_starts(project):
    project.server.script()

    assert project.run().stages["refine"].server_starts == 0


def test_a_second_failure_leaves_the_first_models_findings(project):
    project.refiner.script({"reply": ""})

    project.run()

    assert project.column("translation_status") == ["ok", "flagged", "ok", "ok", "failed", "ok"]
    assert project.column()[1] == TEXTS[1]
