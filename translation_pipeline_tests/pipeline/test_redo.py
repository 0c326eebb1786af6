"""`--redo` requests written rows again, once."""

import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline_tests.cli.commands import ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


@pytest.mark.parametrize(("rows", "first"), [("flagged", 4), ("all", 0)])
def test_those_rows_are_requested_although_the_memory_has_them(project, rows, first):
    project.shard("a.parquet", texts := mixed_texts(project))
    project.shard("b.parquet", texts[:1])
    project.run()
    project.server.script()
    before = len(project.server.asked())

    planned = ask(project, "plan", "--redo", rows)
    assert ask(project, "run", "--redo", rows)["rows"]["ok"] == 7

    assert sorted(project.server.asked()[before:]) == sorted(texts[first:])
    assert planned["stages"]["draft"]["to_translate"] == len(texts[first:])
    assert project.column() == list(map(translate, [*texts, texts[0]])) and project.run().shards.written == 0


def test_an_interrupted_redo_goes_on_and_a_finished_one_begins_afresh(project, no_back_off):
    project.set_server(max_num_seqs=1, max_restarts=0)
    project.shard("a.parquet", sentences(6))
    project.run()
    before = project.rows()
    project.server.script({"after": 4, "status": 500})
    with pytest.raises(ServerError):
        project.run({"redo": "all"})
    project.server.script()

    idle = project.run()
    assert project.rows() == before and not idle.shards.written and "--redo all" in idle.warnings[0]
    assert [project.run({"redo": "all"}).stages["draft"].requests for _ in range(2)] == [2, 6]


def test_a_settings_file_cannot_redo_every_run(project):
    project.set(redo="all")

    result = call(project, "run")

    assert result.exit_code == 2 and "run --redo" in result.output
