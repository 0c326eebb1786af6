import sys

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.serving.engine_settings import use_engine
from translation_pipeline_tests.serving.lifecycle import Lifecycle


@pytest.fixture
def project(project, containers):
    project.set_server(launcher="podman", image="example/vllm:1")
    project.shard("a.parquet", sentences(1))
    return project


def run_command(containers):
    return " ".join(next(call for call in containers() if call[0] == "run"))


class TestPodman(Lifecycle):
    pass


class TestDocker(Lifecycle):
    @pytest.fixture(autouse=True)
    def _docker(self, project):
        project.set_server(launcher="docker")


def test_the_container_is_offline_published_on_loopback_and_given_secrets_by_name(project, containers):
    for folder in ("weights/model", "tuned"):
        (project.folder / folder).mkdir(parents=True)
    project.set(draft={"model": "weights/model", "lora": "tuned", "server": {"env": {"HF_TOKEN": "hf_not_real"}}})
    project.run()

    command, (start,) = run_command(containers), project.server.events("start")
    port = start["argv"][start["argv"].index("--port") + 1]
    assert f"--pull=never --ipc=host -p 127.0.0.1:{port}:{port} --device nvidia.com/gpu=0" in command
    assert f"-v {project.folder}/weights/model:/hf/hub/model:ro -v {project.folder}/tuned:/lora/tuned:ro" in command
    assert start["argv"][:3] == ["/hf/hub/model", "--host", "0.0.0.0"]
    assert "adapter=/lora/tuned" in start["argv"]
    assert start["token"] == "hf_not_real" and f"--entrypoint {sys.executable} example/vllm:1 " in command
    assert start["key"] not in command and "hf_not_real" not in command


def test_a_removal_that_takes_time_is_awaited(project, containers, monkeypatch):
    monkeypatch.setenv("STALE_LISTINGS", "4")
    project.set_server(launcher="docker")

    assert project.run().rows.ok == 1
    assert [call[0] for call in containers()].count("ps") == 5


def test_tensorrt_llm_runs_through_the_images_entry_point(project, containers):
    use_engine(project, "tensorrt-llm")

    assert project.run().rows.ok == 1
    assert "--entrypoint" not in run_command(containers)


def test_a_model_within_the_users_mount_is_not_mounted_again(project, containers):
    (project.folder / "weights/model").mkdir(parents=True)
    project.set(draft={"model": "weights/model", "server": {"mounts": "weights:/models:ro,z"}})
    project.run()

    assert project.server.events("start")[0]["argv"][0] == "/models/model"
    assert run_command(containers).count("/weights") == 1


def test_a_folder_of_links_brings_all_that_they_lead_through(project, containers):
    repository = project.folder / "models--a--b"
    for folder in ("blobs", "snapshots/abc"):
        (repository / folder).mkdir(parents=True)
    (repository / "blobs/1").write_text("{}")
    (repository / "snapshots/abc/config.json").symlink_to("../../blobs/1")
    (project.folder / "linked").mkdir()
    (project.folder / "linked/config.json").symlink_to(repository / "snapshots/abc/config.json")
    (repository / "blobs/2f").mkdir()
    (project.folder / "store").mkdir()
    (project.folder / "store/weights").write_text("1")
    (repository / "blobs/2f/2").symlink_to(project.folder / "store/weights")
    (project.folder / "linked/2_Dense").mkdir()
    (project.folder / "linked/2_Dense/model.safetensors").symlink_to(repository / "blobs/2f/2")
    project.set(draft={"model": "linked"})
    project.run()

    for folder in (
        project.folder / "linked",
        repository / "snapshots/abc",
        repository / "blobs",
        project.folder / "store",
    ):
        assert f"-v {folder}:{folder}:ro" in run_command(containers)
    assert project.server.events("start")[0]["argv"][0] == str(project.folder / "linked")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image": "example/vlm:1"}, "podman does not have example/vlm:1"),
        ({"image": None}, "needs an image"),
        ({"mounts": ["absent:/data"]}, "absent does not exist"),
    ],
)
def test_what_is_missing_is_named_before_anything_starts(project, settings, message):
    project.set_server(**settings)

    with pytest.raises(SettingsError, match=message):
        project.run()
    assert not project.server.events("start")


def test_a_path_for_inside_the_container_does_not_hide_the_launchers_program(project, containers):
    project.set_server(launcher="podman", image="example/vllm:1", env={"PATH": "/opt/inside/bin"})
    project.shard("a.parquet", ["Go home."])

    assert project.run().rows.ok == 1
    assert "PATH=/opt/inside/bin" in next(call for call in containers() if call[0] == "run")
