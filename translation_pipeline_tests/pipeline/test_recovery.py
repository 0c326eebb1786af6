"""The memory is a cache. Its loss, with or without an upgrade, costs no request for a row that is written."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest

from translation_pipeline import quality, text
from translation_pipeline_tests.cli.commands import call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate
from translation_pipeline_tests.scripted.server import verdict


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


def correct(project, *texts):
    lines = [json.dumps({"source": one, "translation": f"私の訳{len(one)}です。"}) for one in texts]
    (project.folder / "corrections.jsonl").write_text("\n".join(lines))


def lose_the_memory(project):
    shutil.rmtree(project.output / "_memory")


def fresh(project):
    project.run({"output": str(project.folder / "fresh")})
    return pq.read_table(project.folder / "fresh/a.parquet").to_pylist()


def test_a_withdrawn_correction_does_not_pass_for_a_models_text(project):
    one, two = sentences(2)
    project.set(columns=["question", "answer"])
    project.shard("a.parquet", question=[one], answer=[two])
    correct(project, one, two)
    project.run()
    lose_the_memory(project)
    correct(project, one)

    project.run()

    assert project.column("answer_ja") == [translate(two)] and project.server.asked() == [two]


def test_correcting_the_only_bad_text_ends_its_note_and_its_score(project):
    good, *_, bad, _ = mixed_texts(project)
    project.add_scorer()
    project.set(columns=["question", "answer"])
    project.shard("a.parquet", question=[good], answer=[bad])
    project.run()
    lose_the_memory(project)
    correct(project, bad)

    assert project.run().stages["draft"].requests == 0

    assert project.column("translation_status") == ["ok"] and project.rows() == fresh(project)


def test_correcting_a_row_that_the_judge_flagged_gives_what_a_fresh_folder_gives(project):
    good, bad = sentences(2)
    project.add_judge({"contains": bad, "reply": verdict(10)})
    project.set(columns=["question", "answer"], max_flagged_share=1)
    project.shard("a.parquet", question=[good], answer=[bad])
    assert project.run().rows.flagged == 1
    correct(project, bad)

    project.run()

    assert project.column("translation_status") == ["ok"] and project.rows() == fresh(project)


def test_a_prune_after_the_loss_asks_for_that_segment_alone_also_in_another_format(project):
    texts = mixed_texts(project)
    (project.input / "a.csv").write_text("\n".join(["text", *texts]))
    project.run()
    lose_the_memory(project)
    project.run()
    before = len(project.server.asked())

    assert "Deleted 2 segments" in call(project, "memory", "prune", "--status", "failed", "--status", "flagged").output
    (project.input / "a.csv").unlink()
    (project.input / "a.jsonl").write_text("\n".join(json.dumps({"text": one}) for one in texts))
    project.server.script()
    project.run()

    assert sorted(project.server.asked()[before:]) == sorted(texts[4:])
    assert project.column() == list(map(translate, texts))


@pytest.mark.parametrize("date", [1000, 2**32], ids=["old", "new"])
def test_the_outputs_date_and_name_change_nothing_and_a_score_can_be_added(project, date):
    texts = [f"{one}\n\n- Run `ls` and **wait**." for one in sentences(3)]
    project.shard("a.parquet", texts)
    project.run()
    lose_the_memory(project)
    os.utime(project.output / "a.parquet", (date, date))
    (project.input / "a.parquet").unlink()
    project.shard("b.parquet", [*texts, "A new row."])
    project.add_scorer()

    assert project.run().stages["draft"].requests == 1
