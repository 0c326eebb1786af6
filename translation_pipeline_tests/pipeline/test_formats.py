"""What users have stored must open in every later release. `formats/1` is of format version 1: never edit it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import read_footer
from translation_pipeline.errors import FormatVersionError, StorageError
from translation_pipeline.report.store import read_report
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

VERSION_1 = Path(__file__).parent / "formats" / "1"


@pytest.fixture
def stored(project):
    """Three rows: one ok, one flagged, and one that has failed in three runs."""
    shutil.copytree(VERSION_1, project.folder, dirs_exist_ok=True)
    project.set(max_failed_share=1, max_flagged_share=1, draft={"pack": False, "inline": "masked"})
    return project


def memory_command(project, *words):
    result = CliRunner().invoke(app, ["memory", *words, "--config", str(project.file)])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_stored_shard_opens(stored):
    footer = read_footer(Folder(str(stored.output)), "a.parquet")

    assert (footer.rows.total, footer.reasons) == (3, {"echo": 1, "empty": 1})
    assert stored.column() == [translate(sentences(1)[0]), sentences(2)[1], None]


def test_a_stored_memory_rebuilds_the_shard_with_no_server(stored):
    rows = stored.rows()
    (stored.output / "a.parquet").unlink()

    assert stored.run().stages["draft"].server_starts == 0
    assert stored.rows() == rows


def test_a_stored_report_opens(stored):
    report = read_report(Folder(str(stored.output)), "_runs/first.json")

    assert (report.rows.failed, report.stages["draft"].server_starts) == (1, 1)


def test_a_newer_shard_is_refused_and_kept(stored):
    path = stored.output / "a.parquet"
    pq.write_table(pq.read_table(path).replace_schema_metadata({"translation_pipeline": '{"format_version": 3}'}), path)
    newer = path.read_bytes()

    with pytest.raises(FormatVersionError, match=r"a\.parquet has format version 3, and this release reads up to 2"):
        stored.run()
    assert path.read_bytes() == newer


def test_a_newer_memory_is_refused(stored):
    with closing(sqlite3.connect(stored.output / "_memory/memory.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")

    with pytest.raises(FormatVersionError, match=r"memory\.sqlite has format version 2"):
        stored.run()


def test_a_newer_report_is_refused(stored):
    (stored.output / "_runs/first.json").write_text('{"format_version": 2}')

    with pytest.raises(FormatVersionError):
        read_report(Folder(str(stored.output)), "_runs/first.json")


def test_a_broken_memory_is_named(stored):
    (stored.output / "_memory/memory.sqlite").write_bytes(b"not a database" * 99)

    with pytest.raises(StorageError, match=r"memory\.sqlite: file is not a database\. Move it away"):
        stored.run()


def test_the_memory_can_be_inspected(stored):
    shown = json.loads(memory_command(stored, "show", "--status", "failed", "--json"))

    assert {count["status"]: count["segments"] for count in shown["counts"]} == {"ok": 1, "flagged": 1, "failed": 1}
    assert [(one["source"], one["tries"]) for one in shown["segments"]] == [(sentences(3)[2], 3)]
    assert sentences(3)[2] in memory_command(stored, "show", "--status", "failed")


def test_pruning_deletes_only_what_meets_every_condition(stored):
    assert memory_command(stored, "prune", "--unused") == "Deleted 0 segments.\n"
    assert memory_command(stored, "prune", "--older-than", "36500") == "Deleted 0 segments.\n"
    (stored.input / "a.jsonl").write_text(json.dumps({"text": sentences(1)[0]}))

    assert memory_command(stored, "prune", "--unused", "--status", "failed") == "Deleted 1 segment.\n"
    assert memory_command(stored, "prune", "--unused") == "Deleted 1 segment.\n"
    (stored.output / "a.parquet").unlink()
    assert stored.run().stages["draft"].memory_hits == 1
