import gc
import json
import os
import socket
import sys

import dagster as dg
import pytest
import tenacity
from alembic.script import ScriptDirectory

from translation_pipeline.serving.launchers import LAUNCHERS
from translation_pipeline_tests.project import SCRIPTED, Project, wait_for
from translation_pipeline_tests.scripted.in_process import InProcess, ServerThread

_REAL_PROCESSES = {"integration", "vllm", "engines", "ntrex", "gpu", "chaos", "browser", "trainers"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests in serving/ that run a project are about real processes."""
    for item in items:
        if item.path.parent.name == "serving" and "project" in item.fixturenames and not _has_real_processes(item):
            item.add_marker("integration")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all that was imported


def _has_real_processes(item):
    return any(mark.name in _REAL_PROCESSES for mark in item.iter_markers())


@pytest.fixture(scope="session", autouse=True)
def _migrations_are_read_once():
    """Dagster would read its 178 migration files for each run, which takes longer than most runs here."""
    read, known = ScriptDirectory.from_config, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ScriptDirectory, "from_config", lambda one: known.setdefault(one.config_file_name, read(one)))
        yield


@pytest.fixture(autouse=True)
def _events_are_stored_only_where_they_are_tested(request, monkeypatch):
    """Storing them is a third of a small run. The assets, their order and their checks are still Dagster's."""
    if not (_has_real_processes(request.node) or request.path.parent.name in ("orchestration", "release")):
        monkeypatch.setattr(dg.DagsterInstance, "handle_new_event", lambda *_, **__: None)


@pytest.fixture(autouse=True)
def _own_machine_state(tmp_path_factory, monkeypatch):
    """Tests share no lease or record with each other or with real runs."""
    state = tmp_path_factory.getbasetemp() / "state" / os.urandom(6).hex()
    monkeypatch.setenv("TRANSLATION_LEASE_DIR", str(state / "leases"))
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    for name in ("DAGSTER_HOME", "TRANSLATION_CONFIG", "VLLM_API_KEY", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path, request, monkeypatch):
    if not _has_real_processes(request.node):
        monkeypatch.setitem(LAUNCHERS, "process", InProcess)
    made = Project(tmp_path / "project", has_dagster=request.path.parent.name in ("orchestration", "browser"))
    if not request.node.get_closest_marker("gpu"):
        # On a machine with a busy GPU, a scripted server must not wait for nine tenths of it.
        made.set_server(gpu_memory_utilization=0.001)
    yield made
    made.clean_up()


@pytest.fixture
def no_back_off(monkeypatch):
    monkeypatch.setattr("translation_pipeline.dispatch.session.BACK_OFF", tenacity.wait_fixed(0.01))


@pytest.fixture
def containers(tmp_path, monkeypatch):
    """Puts a scripted podman and docker first on PATH. Returns a function that lists their calls."""
    state = tmp_path / "containers"
    state.mkdir()
    for name in ("podman", "docker"):
        (state / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{SCRIPTED / "container.py"}" "$@"\n')
        (state / name).chmod(0o755)
    monkeypatch.setenv("CONTAINERS", str(state))
    monkeypatch.setenv("XDG_CACHE_HOME", str(state / "cache"))
    monkeypatch.setenv("PATH", f"{state}{os.pathsep}{os.environ['PATH']}")
    return lambda: [json.loads(line) for line in (state / "calls").read_text().splitlines()]


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def resident(project, free_port, request):
    """Starts the scripted server as somebody else's, and returns its address."""

    def start(key=""):
        flags = ["--port", str(free_port), "--served-model-name", "test/drafter"]
        env = {"SCRIPT": str(project.server.path), "VLLM_API_KEY": key}
        if _has_real_processes(request.node):
            project.start(sys.executable, SCRIPTED / "server.py", *flags, env=env)
        else:
            ServerThread(flags, env)
        wait_for(lambda: _listens(free_port))
        return f"http://127.0.0.1:{free_port}"

    return start


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
