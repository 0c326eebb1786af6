"""A job stays inside CUDA_VISIBLE_DEVICES, on a scripted NVML with four GPUs."""

import psutil
import pynvml
import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.allowed_gpus import allowed_gpus
from translation_pipeline.serving.gpu_lease import lease_folder
from translation_pipeline.serving.nvml import GIB, gpu_memory
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.nvml import ScriptedNvml
from translation_pipeline_tests.serving.engine_settings import deployment_of, launch_spec

VARIABLE = "CUDA_VISIBLE_DEVICES"


@pytest.fixture(autouse=True)
def nvml(tmp_path, monkeypatch):
    scripted = ScriptedNvml(tmp_path / "gpu")
    scripted.folder.mkdir()
    scripted.count = 4
    monkeypatch.setattr("translation_pipeline.serving.nvml.pynvml", scripted)
    return scripted


@pytest.mark.parametrize(
    ("visible", "server", "taken"),
    [
        ("2", {}, [(2,)]),
        ("3, 1,0", {"replicas": 2}, [(3,), (1,)]),
        ("1,2,3", {"gpus": [3, 2]}, [(3, 2)]),
        ("GPU-2abc", {}, [(2,)]),
        ("GPU-3a,GPU-1a", {"gpus": [1]}, [(1,)]),
        ("MIG-2abc-1,MIG-2abc-0", {"replicas": 2}, [("MIG-2abc-1",), ("MIG-2abc-0",)]),
        ("MIG-2abc-1", {"gpus": [2]}, [("MIG-2abc-1",)]),
        ("MIG-GPU-2abc/1/0", {"gpus": [2]}, [("MIG-GPU-2abc/1/0",)]),
        ("2", {"gpus": []}, [()]),
        *((nothing, {}, [()]) for nothing in ("", "-1", "NoDevFiles", "-1,2")),
    ],
)
def test_a_server_takes_only_what_the_job_was_given(project, nvml, monkeypatch, visible, server, taken):
    monkeypatch.setenv(VARIABLE, visible)
    nvml.instances = 2
    project.set_server(**server)

    assert [deployment_of(project).local_gpus_of(replica) for replica in range(len(taken))] == taken
    assert launch_spec(project).programs[0].env[VARIABLE] == ",".join(map(str, taken[0]))


@pytest.mark.parametrize(
    ("visible", "server", "message"),
    [
        ("1", {"gpus": [0]}, "GPU 0 is not one of this job's, as CUDA_VISIBLE_DEVICES is '1'"),
        ("GPU-1abc", {"gpus": [1, 2]}, "GPU 2 is not one of this job's"),
        ("MIG-1abc-0", {"gpus": [0]}, "GPU 0 is not one of this job's"),
        ("", {"gpus": [0]}, "GPU 0 is not one of this job's"),
        ("1", {"replicas": 2}, "2 replicas need a GPU each"),
        ("1", {"env": {VARIABLE: "0"}}, "leave CUDA_VISIBLE_DEVICES out"),
    ],
)
def test_any_other_gpu_is_refused_before_a_start(project, nvml, monkeypatch, visible, server, message):
    monkeypatch.setenv(VARIABLE, visible)
    nvml.instances = 1
    project.set_server(**server)
    project.shard("a.parquet", sentences(1))

    with pytest.raises(SettingsError, match=message):
        project.run()
    assert not project.server.events("start")


@pytest.mark.parametrize(
    ("visible", "instances", "gpu", "total"), [("GPU-2abc", 0, "2", 96), ("MIG-2abc-1", 4, "MIG-2abc-1", 24)]
)
def test_the_lease_the_share_and_the_report_are_of_that_gpu(project, nvml, monkeypatch, visible, instances, gpu, total):
    monkeypatch.setenv(VARIABLE, visible)
    nvml.instances = instances
    project.set_server(gpu_memory_utilization=None, gpu_memory_gib=total / 2)
    project.shard("a.parquet", sentences(1))

    memory = project.run().stages["draft"].gpu_memory

    (start,) = project.server.events("start")
    assert (start["gpu"], start["argv"][start["argv"].index("--gpu-memory-utilization") + 1]) == (gpu, "0.5")
    assert [path.name for path in lease_folder().glob("*.lock")] == [f"gpu-{gpu}.lock"]
    assert {number: one.total_gib for number, one in memory.items()} == {2: total}


@pytest.mark.parametrize(
    ("launcher", "visible", "hidden", "words"),
    [
        ("podman", "2", 0, "--device nvidia.com/gpu=2 "),
        ("docker", "MIG-2abc-0", 0, "--gpus device=MIG-2abc-0 "),
        ("docker", "0", 3, "--gpus device=GPU-0abc "),  # the job's GPU 0 is the host's GPU 3
        ("apptainer", "2", 0, f"APPTAINERENV_{VARIABLE}=2 "),  # which --cleanenv does not drop
    ],
)
def test_a_container_gets_that_gpu(project, nvml, monkeypatch, launcher, visible, hidden, words):
    monkeypatch.setenv(VARIABLE, visible)
    nvml.hidden = hidden
    project.set_server(launcher=launcher, image="vllm")

    (program,) = launch_spec(project).programs

    assert words in " ".join([*map("=".join, program.env.items()), *program.argv])


def test_a_gpu_with_no_memory_of_its_own_has_the_machines(nvml):
    nvml.memory_error = pynvml.NVML_ERROR_NOT_SUPPORTED

    assert gpu_memory(0).total == psutil.virtual_memory().total > gpu_memory(0).free > 0


def test_a_gpu_whose_memory_may_not_be_read_is_still_a_gpu(project, nvml):
    nvml.memory_error = pynvml.NVML_ERROR_NO_PERMISSION
    project.shard("a.parquet", sentences(1))

    assert (gpu_memory(0), allowed_gpus()) == (None, [0, 1, 2, 3])
    assert "no GPU" not in str(ask(project, "plan")["warnings"])
    nvml.instances = 4
    assert gpu_memory(0).total == 24 * GIB
