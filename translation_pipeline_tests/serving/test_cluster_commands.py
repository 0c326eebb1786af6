"""The commands for Slurm and Apptainer, and the settings that they refuse. The real ones run in `real_engines`."""

import shlex
from pathlib import Path

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.launchers.slurm.job_folder import JobFolder
from translation_pipeline.serving.launchers.slurm.node import Node
from translation_pipeline_tests.serving.engine_settings import deployment_of, launch_spec


def test_a_job_asks_for_what_the_settings_say_and_its_script_holds_no_secret(project):
    slurm = {"partition": "gpu", "account": "nlp", "gpus": 2, "gpu_type": "h100", "time_limit": "4:00:00"}
    slurm |= {"setup": ["module load singularity"], "container": "singularity", "sbatch_args": "--mem=64G"}
    project.set_server(launcher="slurm", slurm=slurm, image="vllm.sif", env={"HF_TOKEN": "hf_not_real"})
    deployment = deployment_of(project)

    placement = deployment.placement(0)
    spec = deployment.launch_spec(placement)

    sbatch, server = (shlex.join(program.argv) for program in spec.all_programs)
    assert "--mem=64G --partition=gpu --account=nlp --time=4:00:00 --gres=gpu:h100:2" in sbatch
    assert server.startswith("singularity exec --no-eval --nv ")
    assert "--host 0.0.0.0" in server and "--tensor-parallel-size 2" in server
    assert spec.remote_programs[0].env["SINGULARITYENV_HF_TOKEN"] == "hf_not_real"
    assert f"--config {placement.folder}/key.yaml" in server and placement.key in spec.files["key.yaml"]
    assert "\nmodule load singularity\nexec " in spec.files["job.sh"]
    public = sbatch + server + spec.files["job.sh"] + str(spec.cleanup)
    assert placement.key not in public and "hf_not_real" not in public
    assert not deployment.local_gpus_of(0) and not Path(placement.folder).exists()


@pytest.mark.parametrize(("image", "prefix", "rest"), [(None, "", ":/loaded"), ("vllm.sif", "APPTAINERENV_", "")])
def test_on_its_node_a_server_gets_slurms_gpus_and_finds_the_guard(project, tmp_path, monkeypatch, image, prefix, rest):
    project.set_server(launcher="slurm", image=image)
    spec = launch_spec(project)
    for name, text in (spec.files | {"heartbeat": "1 node\n"}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    monkeypatch.setenv("PYTHONPATH", "/loaded")

    (program,) = Node(JobFolder(tmp_path), 0)._spec().programs

    assert program.env[f"{prefix}CUDA_VISIBLE_DEVICES"] == "3"
    assert program.env[f"{prefix}PYTHONPATH"] == spec.cleanup.folder + rest


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ({"launcher": "slurm", "gpus": [0]}, r"say how many in slurm\.gpus"),
        ({"launcher": "slurm", "slurm": {"time_limit": 14400}}, "put it in quotes"),
        ({"launcher": "slurm", "mounts": ["corpus:/data"]}, "need an image"),
        ({"slurm": {"partition": "gpu"}}, "needs `launcher: slurm`"),
        ({"launcher": "apptainer"}, "needs an image"),
        ({"launcher": "apptainer", "image": "docker://example/vllm:1"}, "would be downloaded"),
        ({"launcher": "apptainer", "image": "example/vllm:1", "pull": "missing"}, "name docker://example/vllm:1"),
    ],
)
def test_what_cannot_be_honoured_is_refused(project, server, message):
    project.set_server(**server)

    with pytest.raises(SettingsError, match=message):
        deployment_of(project)
