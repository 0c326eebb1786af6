"""What NFS and Lustre may lack: memory that machines share, and locks."""

import errno
import fcntl
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from translation_pipeline.errors import BusyError, SettingsError
from translation_pipeline.memory import Candidate, Memory
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.settings.part import Part
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import run_steps

GOOD = Candidate("訳", (), status="ok", tries=1, checks_version=1, run="run")
KILLED = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript(sys.argv[2])
os._exit(0)
"""
LEFT_BY_A_KILL = {
    "-wal": "PRAGMA journal_mode = WAL; UPDATE outcomes SET text = '訳';",
    "-journal": "UPDATE outcomes SET text = '訳'; "
    "PRAGMA cache_size = 1; BEGIN; UPDATE outcomes SET text = zeroblob(1e6);",
}


def opened(project, run=None, part=None):
    settings = project.settings().for_part(part)
    settings.memory_folder.mkdir(parents=True, exist_ok=True)
    return closing(Memory(settings, run))


@pytest.mark.parametrize("left", LEFT_BY_A_KILL)
@pytest.mark.parametrize("killed", [None, Part(0, 2)], ids=str)
@pytest.mark.parametrize(("run", "part"), [(None, None), ("next", None), ("next", Part(1, 2))], ids=str)
def test_a_killed_runs_memory_opens_whole_and_has_no_write_ahead_log_after(project, left, killed, run, part):
    with opened(project, "run", killed) as memory:
        memory.put(b"key", "draft", "", Candidate("older", (), status="ok", tries=1, checks_version=1, run="run"))
    subprocess.run([sys.executable, "-c", KILLED, memory.path, LEFT_BY_A_KILL[left]], check=True)
    assert memory.path.with_name(f"memory.sqlite{left}").stat().st_size

    with opened(project, run, part) as memory:
        assert memory.get(b"key") == GOOD
        assert not [*project.output.rglob("*-wal"), *project.output.rglob("*-shm")]
    assert {file.read_bytes()[18:20] for file in project.output.rglob("memory.sqlite")} == {b"\1\1"}  # 2 is WAL


@pytest.mark.parametrize("part", [None, Part(0, 2)], ids=str)
def test_a_reader_sees_each_commit_and_a_long_query_does_not_stop_the_writer(project, part):
    with opened(project, "run", part) as writer, opened(project) as reader:
        for key in (b"1", b"2"):
            writer.put(key, "draft", "", GOOD)
            writer.commit()
            assert reader.get(key) == GOOD
        with closing(sqlite3.connect(writer.path)) as slow:
            unfinished = slow.execute("SELECT * FROM outcomes")
            writer._commit_due = 0
            writer.put(b"3", "draft", "", GOOD)
            assert writer.get(b"3") == GOOD and len(unfinished.fetchall()) == 2
        writer.commit()
        assert reader.counts() == [("draft", "ok", 3)]


@pytest.mark.parametrize("mount", ["noflock", "localflock", "nolock", "local_lock=flock"])
def test_without_locks_the_memory_is_refused_and_the_way_out_works(project, monkeypatch, mount):
    project.shard("a.parquet", sentences(2))
    run_steps(project.settings())
    flock = fcntl.flock

    def unsupported(file, operation):
        number = file if isinstance(file, int) else file.fileno()
        if Path(f"/proc/self/fd/{number}").resolve().is_relative_to(project.output):
            raise OSError(errno.ENOSYS, "Function not implemented")
        flock(file, operation)

    if mount == "noflock":
        monkeypatch.setattr(fcntl, "flock", unsupported)
    mounts = [SimpleNamespace(mountpoint=str(project.output), opts=f"rw,{mount}")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)

    with pytest.raises(SettingsError, match=r"cannot be kept safely in .*_memory: .*locks.*Set `memory`"):
        project.run()
    assert ask(project, "status")["rows"]["ok"] == ask(project, "memory", "show")["counts"][0]["segments"] == 2

    project.set(memory="local", lock_timeout=0)
    project.shard("b.parquet", sentences(1, first=2))
    assert project.run().rows.ok == 3
    with closing(RunLock(project.settings().for_part(Part(0, 2)), "first").take()):
        project.set(memory="another machine's")
        with pytest.raises(BusyError, match="the output"):
            run_steps(project.settings())
