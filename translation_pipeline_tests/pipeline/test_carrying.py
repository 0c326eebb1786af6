"""The memory is a cache. Its loss, with or without an upgrade, costs no request for a row that is written."""

import shutil

import pytest

from translation_pipeline import quality, text
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate


@pytest.fixture
def lost(project):
    project.add_refiner()
    project.server.script({"contains": "week 1 ", "reply": "{text}"}, {"contains": "week 2 ", "status": 400})
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", sentences(4))
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.server.script()
    return project


def test_only_the_failed_row_is_asked_for(lost):
    before = lost.rows()

    assert [stage.requests for stage in lost.run().stages.values()] == [1, 1]

    after = lost.rows()
    assert after.pop(2)["text_ja"] == polish(translate(sentences(3)[2]))
    assert after == before[:2] + before[3:]


@pytest.mark.parametrize("versioned", [quality, text], ids=["checks", "segmenting"])
def test_a_later_upgrade_asks_for_nothing(lost, monkeypatch, versioned, caplog):
    lost.run()
    before = lost.rows()
    monkeypatch.setattr(versioned, "VERSION", versioned.VERSION + 1)

    report = lost.run()

    assert (report.shards.written, [stage.requests for stage in report.stages.values()]) == (1, [0, 0])
    assert lost.rows() == before and "taken from the output" in caplog.text


def test_another_model_still_translates_everything(lost):
    lost.set(draft={"revision": "2"})

    assert lost.run().stages["draft"].requests == 4
