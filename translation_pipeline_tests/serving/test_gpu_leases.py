"""Each test in `TestLeases` runs against a scripted NVML, and under the `gpu` marker against GPU 0."""

import sys
import threading

import pytest

from translation_pipeline.errors import BusyError, ServerError, SettingsError
from translation_pipeline.serving.nvml import GIB, gpu_memory
from translation_pipeline_tests.project import CLI, SCRIPTED, Project, sentences, wait_for
from translation_pipeline_tests.scripted.nvml import ScriptedNvml

HOLD = [sys.executable, str(SCRIPTED / "hold_memory.py")]


@pytest.fixture
def nvml(tmp_path, monkeypatch):
    scripted = ScriptedNvml(tmp_path / "gpu")
    scripted.folder.mkdir()
    monkeypatch.setenv("SCRIPTED_GPU", str(scripted.folder))
    monkeypatch.setattr("translation_pipeline.serving.nvml.pynvml", scripted)
    return scripted


@pytest.fixture
def project(project):
    server = [*HOLD, "2", str(SCRIPTED / "server.py")]
    project.set_server(command=server, gpu_memory_utilization=None, gpu_memory_gib=4, gpu_total_gib=96)
    project.shard("a.parquet", sentences(3))
    return project


def hold_all_but(project, gib):
    resident = project.start(*HOLD, str(gpu_memory(0).free / GIB - gib))
    wait_for(lambda: "holding" in resident.printed())
    return resident


class TestLeases:
    @pytest.fixture(autouse=True, params=["scripted", pytest.param("real", marks=pytest.mark.gpu)])
    def _gpu(self, request):
        if request.param == "scripted":
            request.getfixturevalue("nvml")
        assert gpu_memory(0), "NVML finds no GPU"

    def test_memory_is_reported_before_at_peak_and_after_its_return(self, project):
        memory = project.run().stages["draft"].gpu_memory[0]

        assert memory.peak_gib >= memory.before_gib + 1.99
        assert memory.after_gib == pytest.approx(memory.before_gib, abs=0.2)

    def test_gib_become_a_share_of_this_gpu(self, project):
        project.set_server(gpu_total_gib=None)
        project.run()

        argv = project.server.events("start")[0]["argv"]
        share = float(argv[argv.index("--gpu-memory-utilization") + 1])
        assert share * gpu_memory(0).total / GIB == pytest.approx(4, abs=0.02)

    def test_a_start_waits_until_the_memory_is_free(self, project, caplog):
        caplog.set_level("INFO", "translation_pipeline")
        resident = hold_all_but(project, 3)
        started_early = []

        def leave_once_awaited():
            wait_for(lambda: "Waiting up to 600 s: GPU 0 has" in caplog.text)
            started_early.extend(project.server.events("start"))
            resident.kill()

        leaving = threading.Thread(target=leave_once_awaited)
        leaving.start()
        assert project.run().rows.ok == 3
        leaving.join()
        assert resident.wait(5) and not started_early

    def test_the_wait_ends_by_naming_the_holder_who_is_left_alone(self, project):
        resident = hold_all_but(project, 3)
        project.set_server(gpu_memory_timeout=0.5)

        with pytest.raises(
            BusyError, match=r"free of the 4\.0 GiB asked for; the rest is held by .*\(process "
        ) as error:
            project.run()

        (largest, _), *_ = sorted(gpu_memory(0).holders.items(), key=lambda holder: -holder[1])
        assert f"process {largest}," in str(error.value)
        assert resident.poll() is None
        assert not project.server.events("start")

    def test_a_second_run_waits_its_turn_and_says_for_whom(self, project, tmp_path):
        other = Project(tmp_path / "other")
        other.set_server(**project.values["draft"]["server"] | {"env": {"SCRIPT": str(other.server.path)}})
        other.shard("b.parquet", sentences(3))
        project.server.script({"do": "hang"}, child="stubborn")
        first = project.start(*CLI, "run")
        wait_for(project.server.asked)

        second = other.start(*CLI, "run")
        wait_for(lambda: "Waiting for GPU 0" in second.printed())
        assert f"writing {project.output}" in second.printed() and f"process {first.pid} " in second.printed()
        assert not other.server.events("start")
        first.kill()

        wait_for(lambda: other.server.events("start"))
        assert not project.server.living(), "the lease must last as long as the server does"
        assert second.wait() == 0


def test_the_wait_for_a_lease_has_a_limit(project, nvml):
    project.server.script({"do": "hang"})
    project.start(*CLI, "run")
    wait_for(project.server.asked)
    project.set(output="elsewhere", draft={"server": {"lease_timeout": 0.2}})

    with pytest.raises(BusyError, match="GPU 0 is still held by run "):
        project.run()


def test_memory_that_does_not_come_back_fails_the_run(project, nvml, monkeypatch):
    monkeypatch.setattr("translation_pipeline.serving.gpu_lease.RETURN_SECONDS", 0.2)
    nvml.leaks = True

    with pytest.raises(ServerError, match="still hold memory on GPU 0"):
        project.run()


@pytest.mark.parametrize(
    ("settings", "message"), [({"gpus": [1]}, "there is no GPU 1"), ({"gpu_memory_gib": 97}, "more than the GPU's 96")]
)
def test_what_the_gpu_cannot_give_is_refused(project, nvml, settings, message):
    project.set_server(**settings)

    with pytest.raises(SettingsError, match=message):
        project.run()


def test_without_nvml_only_the_memory_figures_are_missing(project, nvml, monkeypatch):
    def absent():
        raise nvml.NVMLError(12)

    monkeypatch.setattr(nvml, "nvmlInit", absent)

    report = project.run()

    assert (report.rows.ok, report.stages["draft"].gpu_memory) == (3, {})
    assert "0.0417" in project.server.events("start")[0]["argv"]


def test_max_gpu_minutes_writes_the_finished_shards_and_leaves_the_rest(project, nvml, caplog):
    project.shard("b.parquet", sentences(20, first=3))
    project.server.script({"contains": "week 10 ", "do": "hang"})
    project.set(max_gpu_minutes=0.1)

    report = project.run()

    assert (report.status, report.reached_max_gpu_minutes, report.shards.left) == ("incomplete", True, 1)
    assert len(project.rows()) == 3
    assert "max_gpu_minutes is reached" in caplog.text
    assert not project.server.living()
    project.server.script()
    assert project.run().rows.ok == 23
    assert project.server.asked(life=2) == sentences(1, first=10)
