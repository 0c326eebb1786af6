import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


def command(project, *words):
    result = CliRunner().invoke(app, [*words, "--config", str(project.file)])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_what_is_pruned_is_asked_for_again_and_nothing_else(project):
    project.server.script({"contains": "week 1 ", "reply": "{text}"})
    project.shard("a.parquet", sentences(3))
    project.shard("b.parquet", sentences(3, first=3))
    project.run()
    project.server.script()

    assert "again, for a.parquet." in command(project, "memory", "prune", "--status", "flagged")

    assert "a.parquet: translations were deleted from the memory" in command(project, "status")
    report = project.run()
    assert (report.stages["draft"].requests, report.shards.written) == (1, 1)
    assert project.column() == [translate(text) for text in sentences(6)]
    assert project.run().shards.written == 0


def test_a_pruned_refinement_is_asked_for_again(project):
    project.add_refiner()
    project.refiner.script({"nth": 1, "reply": ""}, polish=True)
    project.shard("a.parquet", sentences(2))
    project.run()
    project.refiner.script(polish=True)

    command(project, "memory", "prune", "--status", "reverted")

    assert [stage.requests for stage in project.run().stages.values()] == [0, 1]
    assert project.column("translation_notes") == [[], []]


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
