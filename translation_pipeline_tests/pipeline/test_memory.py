import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline.errors import ServerError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


def command(project, *words):
    result = CliRunner().invoke(app, [*words, "--config", str(project.file)])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_pruning_leaves_written_rows_as_they_are(project):
    project.server.script({"contains": "week 1 ", "reply": "{text}"})
    project.shard("a.parquet", sentences(5))
    project.run()
    before = project.rows()

    assert command(project, "memory", "prune", "--older-than", "0") == "Deleted 5 segments.\n"

    project.shard("a.parquet", sentences(6))
    assert project.run().stages["draft"].requests == 1 and project.rows()[:5] == before


@pytest.mark.parametrize("memory", ["common", "translated/_memory"])
def test_pruning_the_unused_keeps_what_another_corpus_has_stored_or_used(project, memory):
    gone, common, kept, theirs = sentences(4)
    project.set(memory=memory)
    project.shard("a.parquet", [gone, common, kept])
    project.run()
    other = {"input": str(project.folder / "other"), "output": str(project.folder / "other-translated")}
    shutil.copytree(project.shard("a.parquet", [common, theirs]).parent, other["input"])
    project.run(other)
    project.shard("a.parquet", [kept])

    assert command(project, "memory", "prune", "--unused") == "Deleted 1 segment.\n"

    shutil.rmtree(other["output"])
    assert project.run(other).stages["draft"].requests == 0


@pytest.mark.parametrize("condition", [["--unused"], ["--status", "failed"]])
def test_pruning_keeps_a_row_that_is_between_two_shards(project, condition):
    project.shard("a.parquet", texts := sentences(2))
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.shard("a.parquet", texts[:1])
    project.run()
    project.shard("b.parquet", texts[1:])

    command(project, "memory", "prune", *condition)

    assert project.run().stages["draft"].requests == 0


def test_pruning_the_unused_keeps_what_an_interrupted_run_has_asked_about_written_texts(project, no_back_off):
    project.shard("a.parquet", sentences(6))
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.add_judge({"after": 4, "status": 500}, server={"max_num_seqs": 1, "max_restarts": 0})
    with pytest.raises(ServerError):
        project.run()

    assert command(project, "memory", "prune", "--unused") == "Deleted 0 segments.\n"


@pytest.mark.parametrize(
    "damage", ["text = CAST(x'ff' AS TEXT)", "reasons = CAST(x'ff' AS TEXT)", "reasons = '[\"server: \\ud83d\"]'"]
)
def test_a_damaged_entry_of_the_memory_is_asked_for_again(project, damage, caplog):
    project.shard("a.parquet", texts := sentences(3))
    project.run()
    (project.output / "a.parquet").unlink()
    with closing(sqlite3.connect(project.output / "_memory/memory.sqlite")) as database, database:
        database.execute(f"UPDATE outcomes SET {damage} WHERE text = ?", (translate(texts[1]),))

    assert command(project, "memory", "show", "--status", "ok").count("tries") == 2
    assert project.run().stages["draft"].requests == 1
    assert project.column() == [translate(text) for text in texts]
    assert "is damaged" in caplog.text
