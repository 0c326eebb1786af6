"""What a run that succeeds promises of the output folder."""

import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import write_shard
from translation_pipeline.errors import ShardError
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.runs import unopened_run

pytestmark = pytest.mark.slow


def write(project, name, texts):
    """Numbers need no server."""
    if name.endswith(".parquet"):
        return project.shard(name, [str(text) for text in texts])
    (project.input / name).write_text("".join(json.dumps({"text": str(text)}) + "\n" for text in texts))
    return project.input / name


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
@pytest.mark.parametrize("meanwhile", [range(2), range(9, -1, -1)], ids=["shorter", "same size"])
def test_a_shard_that_is_rewritten_and_restored_is_never_done_with_other_rows(project, name, meanwhile):
    path = write(project, name, range(10))
    content, dates = path.read_bytes(), (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    with unopened_run(project) as run:
        run.open()
        os.utime(write(project, name, meanwhile), ns=dates)
        run.publish()
    path.write_bytes(content)
    os.utime(path, ns=dates)

    assert "replaced during the run" in run.scan.problems_message
    assert ask(project, "status")["shards"][0]["state"] == "stale"
    assert project.run().status == "succeeded" and project.column() == list(map(str, range(10)))


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_bytes_that_change_halfway_through_a_reading_are_refused(project, name):
    path = write(project, name, (os.urandom(500).hex() for _ in range(5000)))
    (shard,) = list_input(project.settings()).shards
    batches = shard.verified(Fingerprints(project.folder).of_file(shard.folder, shard.file)).batches()
    next(batches)
    with path.open("r+b") as file:
        file.seek(3 << 20)
        file.write(b"zz")

    with pytest.raises(ShardError, match="replaced during the run"):
        list(batches)


def test_no_fingerprint_is_remembered_for_a_stamp_that_it_was_not_taken_under(project):
    for name, count in (("one", 10), ("two", 2)):
        write(project, "a.jsonl", range(count)).rename(project.folder / name)
    link, folder = project.input / "a.jsonl", Folder(str(project.input))

    def fingerprint(listed, read):
        link.unlink(missing_ok=True)
        link.symlink_to(project.folder / listed)
        (file,) = folder.list()
        link.unlink()
        link.symlink_to(project.folder / read)
        cache = Fingerprints(project.folder)
        found = cache.of_file(folder, file)
        cache.save()
        return found

    assert fingerprint("one", "two") != fingerprint("one", "one") == fingerprint("one", "two")


def test_a_wrong_entry_in_the_fingerprint_cache_is_not_written_and_not_kept(project):
    write(project, "a.jsonl", range(3))
    project.run()
    cache = project.output / "_memory/fingerprints.json"
    cache.write_text(json.dumps(dict.fromkeys(json.loads(cache.read_text()), "wrong")))

    assert [project.run().status for _ in range(2)] == ["failed", "succeeded"]


def foreign_footer(path):
    pq.write_table(pa.table({"x": [1]}, metadata={"translation_pipeline": "mine"}), path)


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("my notes"),
        lambda path: path.write_bytes(b"PAR1 and then no more"),
        lambda path: path.touch(),
        lambda path: path.mkdir(),
        lambda path: path.symlink_to("unmounted"),
        os.mkfifo,
        foreign_footer,
    ],
    ids=["text", "cut off", "empty", "folder", "broken link", "FIFO", "footer"],
)
@pytest.mark.parametrize("during_the_run", [False, True])
def test_whatever_has_an_output_name_is_kept(project, make, during_the_run):
    write(project, "a.jsonl", [1])
    write(project, "b.jsonl", [2])
    path = project.output / "a.parquet"
    project.output.mkdir()
    with unopened_run(project) as run:
        for step in (run.open, lambda: make(path))[:: 1 if during_the_run else -1]:
            step()
        before = path.lstat()
        run.publish()

    assert "a.parquet" in run.scan.problems_message and "move it away" in run.scan.problems_message
    assert (path.lstat().st_ino, path.lstat().st_ctime_ns) == (before.st_ino, before.st_ctime_ns)
    assert run.scan.written == ["b.jsonl"]


def test_output_that_cannot_be_read_for_a_moment_is_not_taken_for_missing(project, monkeypatch):
    write(project, "a.jsonl", [1])
    project.run()
    inode, real = (project.output / "a.parquet").stat().st_ino, Folder.open

    def failing(folder, name):
        if name == "a.parquet":
            raise OSError("AWS Error SLOW_DOWN")
        return real(folder, name)

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "open", failing)
        assert "a.parquet cannot be read (AWS Error SLOW_DOWN)" in project.run().error
    assert project.run().shards.done == 1 and (project.output / "a.parquet").stat().st_ino == inode


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_what_is_no_regular_file_under_a_shards_name_is_named(project, scheme):
    project.set(input=f"{scheme}{project.input}")
    write(project, "a.jsonl", [1])
    os.mkfifo(project.input / "b.jsonl")
    (project.input / "c.parquet").symlink_to("b.jsonl")

    report = project.run()

    assert list(report.shards.problems) == ["b.jsonl", "c.parquet"] and report.rows.ok == 1
    assert "b.jsonl cannot be read: it is not a regular file" in report.error


def test_an_input_with_files_but_no_shard_fails_and_an_empty_one_does_not(project):
    for name in ("README.md", ".gitkeep", "a.parquet.part"):
        (project.input / name).touch()
    assert project.run().status == "succeeded"

    (project.input / "data.xlsx").touch()
    assert "holds data.xlsx. Convert them" in project.run().error
    assert "holds data.xlsx" in ask(project, "plan", code=1)["obstacles"][0]

    write(project, "a.jsonl", [1])
    project.set(include="*.parquet")
    assert "Change include or exclude" in project.run().error


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        ({"columns": "text"}, "title_ja"),
        ({"refine": None}, "text_ja_draft"),
    ],
)
def test_settings_that_would_remove_a_finished_column_are_warned_of_first(project, caplog, change, lost):
    project.add_refiner()
    project.set(columns=["text", "title"])
    project.shard("a.parquet", ["1"], title=["2"])
    project.run()
    project.set(draft={"instructions": "Be brief."})
    assert not any("remove" in warning for warning in ask(project, "plan")["warnings"])
    project.set(**change)

    (warning,) = [warning for warning in ask(project, "plan")["warnings"] if "remove" in warning]
    with unopened_run(project) as run:
        run.open()

    assert lost in warning and "a.parquet" in warning and warning in caplog.text


def test_an_ordered_categorical_column_is_held_once_and_keeps_its_order(project):
    categories = pa.array([f"category {number:030}" for number in range(20_000, 0, -1)])
    column = pa.DictionaryArray.from_arrays(pa.array(range(19_999, -1, -1), pa.int32()), categories, ordered=True)
    table = pa.table({"text": [""] * len(column), "rank": column})
    pq.write_table(table, project.input / "a.parquet", dictionary_pagesize_limit=1 << 30)
    (shard,) = list_input(project.settings()).shards
    before = most = pa.total_allocated_bytes()

    with write_shard(Folder(str(project.output)), "a.parquet", table.schema, None) as writer:
        for batch in shard.batches():
            writer.write(batch.rows)
            most = max(most, pa.total_allocated_bytes())

    assert most - before < 15 * categories.nbytes
    assert pq.read_table(project.output / "a.parquet")["rank"].combine_chunks().equals(column)
