from translation_pipeline_tests.cli.commands import ask, call, mixed_texts, snapshot
from translation_pipeline_tests.project import sentences


def test_status_tells_every_kind_of_shard_and_row_and_writes_nothing(project):
    project.shard("done.parquet", sentences(2))
    project.shard("mixed.parquet", mixed_texts(project))
    project.shard("edited.parquet", sentences(1))
    gone = project.shard("gone.parquet", sentences(1))
    report = project.run()
    project.shard("edited.parquet", sentences(2))
    project.shard("new.parquet", sentences(1))
    (project.input / "torn.parquet").write_text("PAR1")
    (project.output / "_runs" / "torn.json").write_text("{")
    gone.unlink()
    before = snapshot(project.folder)

    status, printed = ask(project, "status"), call(project, "status").stdout

    assert {shard["name"]: (shard["state"], (shard["reason"] or "")[:18]) for shard in status["shards"]} == {
        "done.parquet": ("done", ""),
        "edited.parquet": ("stale", "the source changed"),
        "mixed.parquet": ("stale", "failed rows to try"),
        "new.parquet": ("stale", "no output yet"),
        "torn.parquet": ("unusable", "torn.parquet canno"),
    }
    assert status["rows"] == {"total": 8, "ok": 6, "flagged": 1, "failed": 1}
    assert status["reasons"] == {"echo": 1, "empty": 1}
    assert (status["orphans"], status["active_run"]) == (["gone.parquet"], None)
    assert status["last_run"]["run_id"] == report.run_id
    assert "mixed.parquet: failed rows to try again, 1 flagged, 1 failed" in printed
    assert snapshot(project.folder) == before


def test_a_files_name_cannot_steer_the_terminal(project):
    project.shard("\x1b]0;title\x07[red]\na.parquet", sentences(1))

    printed = call(project, "status").stdout

    assert r"\x1b]0;title\x07[red]\na.parquet" in printed and "\x1b" not in printed
