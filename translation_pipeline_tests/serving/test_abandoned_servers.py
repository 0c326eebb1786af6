"""What a run ends after a supervisor has died. The records here have the released format."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from translation_pipeline.serving.supervision.record import end_abandoned_servers, identity, records_folder
from translation_pipeline_tests.project import living, wait_for

MARKED = {"TRANSLATION_SERVER_MARK": "ours"}


def leave_record(processes=(), **cleanup):
    records_folder().mkdir(parents=True)
    record = {
        "ending": {"commands": [], "remains": [], "patience": 0, "folder": None} | cleanup,
        "supervisor": [1 << 23, 0],  # above any process id
        "processes": [identity(psutil.Process(pid)) for pid in processes],
        "mark": "ours",
    }
    (records_folder() / "left.json").write_text(json.dumps(record))


@pytest.fixture
def shell(project):
    """Starts a script in a new session. Returns it, and the `sleep` processes whose ids it prints."""
    started = []

    def start(script, count, env=None):
        process = project.start("bash", "-c", f"{script}; exec sleep 600", env=env or {})
        wait_for(lambda: len(process.printed().split()) == count)
        sleepers = [psutil.Process(int(pid)) for pid in process.printed().split()]
        started.extend(sleepers)
        wait_for(lambda: all(one.name() == "sleep" for one in sleepers))
        return process, [one.pid for one in sleepers]

    yield start
    for process in started:
        if process.is_running():
            process.kill()


def test_a_stray_that_was_never_recorded_is_found_by_its_mark(project):
    stray, other = (project.start("sleep", "600", env={"TRANSLATION_SERVER_MARK": mark}) for mark in ("ours", "other"))
    leave_record()

    assert end_abandoned_servers() == ["left"]
    assert (stray.wait(5), other.poll()) == (-9, None)


def test_another_programs_group_is_spared_when_one_member_has_the_mark(shell):
    script = "TRANSLATION_SERVER_MARK=ours sleep 600 & echo $!; sleep 600 & echo $!"
    leader, (marked, sibling) = shell(script, 2)
    leave_record()

    assert end_abandoned_servers() == ["left"]
    assert set(living({leader.pid, marked, sibling})) == {leader.pid, sibling}


def test_a_group_that_a_marked_process_leads_in_another_programs_session_is_spared():
    marked = subprocess.Popen(["sleep", "600"], env=os.environ | MARKED, process_group=0)
    other = subprocess.Popen(["sleep", "600"], process_group=marked.pid)
    try:
        leave_record()

        assert end_abandoned_servers() == ["left"]
        assert (marked.wait(5), other.poll()) == (-9, None)
    finally:
        for process in (marked, other):
            process.kill()
            process.wait()


@pytest.mark.parametrize("known_by", ["record", "mark"])
def test_descendants_with_no_mark_are_ended(shell, known_by):
    orphan, own_session = "(env -i sleep 600 & echo $!)", "env -i setsid sleep 600 & echo $!"
    server, descendants = shell(f"{orphan}; {own_session}", 2, MARKED if known_by == "mark" else {})
    leave_record([server.pid] if known_by == "record" else [])

    assert end_abandoned_servers() == ["left"]
    assert not living({server.pid, *descendants})


def test_the_recorded_commands_are_run_and_the_folder_is_removed(tmp_path):
    (container := tmp_path / "container").touch()
    (folder := tmp_path / "files").mkdir()
    leave_record(commands=[["rm", str(container)]], remains=["ls", str(container)], folder=str(folder))

    assert end_abandoned_servers() == ["left"]
    assert not container.exists() and not folder.exists() and not list(records_folder().iterdir())


def test_a_model_that_the_release_loaded_on_a_triton_is_unloaded(tmp_path):
    paths = []

    class Triton(BaseHTTPRequestHandler):
        def do_POST(self):
            paths.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Triton) as triton:
        threading.Thread(target=triton.handle_request, daemon=True).start()
        file = tmp_path / "visit.json"
        file.write_text(json.dumps({"url": f"http://127.0.0.1:{triton.server_port}", "model": "ours", "key": None}))
        command = [sys.executable, "-P", "-m", "translation_pipeline.serving.triton_guest", "unload", str(file)]
        leave_record(commands=[command])

        assert end_abandoned_servers() == ["left"]
    assert paths == ["/v2/repository/models/ours/unload"]
