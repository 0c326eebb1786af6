"""A shard is written when its rows are answered, and not when the run ends."""

import pytest

from translation_pipeline import text
from translation_pipeline.errors import ServerError
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate


@pytest.fixture
def shards(project):
    project.set_server(max_num_seqs=2, max_restarts=0)
    for number in range(4):
        project.shard(f"{number}.parquet", sentences(10, first=10 * number))
    return project


def test_the_first_shards_can_be_used_although_the_server_never_finishes(shards, no_back_off):
    shards.server.script({"after": 25, "status": 500}, delay=0.05)

    with pytest.raises(ServerError):
        shards.run()

    assert shards.column() == list(map(translate, sentences(20)))
    assert ask(shards, "status")["rows"]["ok"] == 20
    assert ask(shards, "export", shards.folder / "dataset", "--partial")["splits"] == {"train": 20}
    assert "only a part of the corpus" in (shards.folder / "dataset/README.md").read_text()


def test_with_one_stage_a_row_is_parsed_once(shards, monkeypatch):
    parsed, segment = [], text.segment_text
    monkeypatch.setattr(text, "segment_text", lambda source, options: parsed.append(source) or segment(source, options))

    assert shards.run().shards.written == 4
    assert sorted(parsed) == sorted(sentences(40))


def test_a_clean_reply_is_not_read_back_and_gives_the_row_that_the_memory_gives(shards, monkeypatch):
    texts = sentences(6, first=100)
    shards.shard("4.parquet", [*texts, texts[0], "\n\n".join(texts[1:4])])
    shards.set(max_flagged_share=1, max_failed_share=1)
    shards.server.script({"contains": texts[2], "reply": "図書館は99999時に開きます。"})
    looked_up, find = [], Stage.find
    monkeypatch.setattr(
        Stage, "find", lambda stage, one, *more: looked_up.append(one.segment.text) or find(stage, one, *more)
    )

    report, rows = shards.run(), shards.rows()

    assert report.rows.ok < report.rows.total and {looked_up.count(one) for one in sentences(40)} == {1}
    for file in shards.output.glob("*.parquet"):
        file.unlink()
    assert shards.run().stages["draft"].requests == 0 and shards.rows() == rows


def test_reading_waits_while_no_more_rows_can_be_held(shards, monkeypatch):
    parsed, segment = [], text.segment_text
    monkeypatch.setattr(text, "segment_text", lambda source, options: parsed.append(source) or segment(source, options))
    monkeypatch.setattr("translation_pipeline.pipeline.requests.feeding._ENOUGH", 1)
    monkeypatch.setattr("translation_pipeline.pipeline.requests.runner._LOOK_AHEAD", 100)
    monkeypatch.setattr("translation_pipeline.pipeline.publish.held_rows._SPARE_ROWS", -68)  # 36 rows
    shards.server.script(delay=0.2)

    assert shards.run().shards.written == 4
    assert sorted(parsed) == sorted(sentences(40))


def test_several_stages_take_turns_in_rounds(shards, monkeypatch):
    monkeypatch.setattr("translation_pipeline.pipeline.requests.budget.ROUND_SECONDS", 0.1)
    monkeypatch.setattr("translation_pipeline.pipeline.requests.budget._RESTARTS_IN_A_ROUND", 0)
    shards.add_refiner()
    shards.server.script(delay=0.05)

    assert shards.run().status == "succeeded"

    assert (shards.output / "0.parquet").stat().st_mtime < shards.server.events("request")[-1]["time"]
    assert shards.column() == [polish(translate(one)) for one in sentences(40)]
