"""How vLLM gets its key: 0.18 would put that of VLLM_API_KEY into its compile cache."""

import pytest

from translation_pipeline.serving.supervision.record import records_folder
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.serving.engine_settings import launch_spec
from translation_pipeline_tests.serving.lifecycle import assert_the_key_is_only_in_a_private_file


@pytest.mark.parametrize("server", [{}, {"launcher": "podman", "image": "example/vllm:1"}])
def test_the_key_is_only_in_a_private_file(project, containers, server):
    project.set_server(**server)

    assert_the_key_is_only_in_a_private_file(project)


@pytest.mark.parametrize(
    "server",
    [
        {"args": "--config own.yaml"},
        {"launcher": "docker", "image": "a", "container_args": "--user 1000"},
        {"launcher": "podman", "image": "a", "container_args": "-u1000"},
    ],
)
def test_where_vllm_could_not_read_that_file_the_key_is_in_the_environment(project, server):
    project.set_server(**server)

    spec = launch_spec(project)

    (program,) = spec.programs
    assert len(program.env["VLLM_API_KEY"]) >= 32 and list(spec.files) == ["translation_guard.py"]
    assert "key.yaml" not in str(program.argv) and program.env["VLLM_API_KEY"] not in str(program.argv)


@pytest.mark.parametrize(
    ("server", "variable", "rest"),
    [
        ({}, "PYTHONPATH", ":/inherited"),
        ({"env": {"PYTHONPATH": "/own"}}, "PYTHONPATH", ":/own"),
        ({"launcher": "podman", "image": "a"}, "PYTHONPATH", ""),
        ({"launcher": "docker", "image": "a", "env": {"PYTHONPATH": "/own"}}, "PYTHONPATH", ":/own"),
        ({"launcher": "apptainer", "image": "a"}, "APPTAINERENV_PYTHONPATH", ""),
        ({"launcher": "slurm", "image": "a"}, "APPTAINERENV_PYTHONPATH", ""),
    ],
)
def test_under_every_launcher_vllm_can_import_the_guard(project, monkeypatch, server, variable, rest):
    monkeypatch.setenv("PYTHONPATH", "/inherited")
    project.set_server(**server)

    spec = launch_spec(project)

    program, folder = spec.all_programs[-1], spec.cleanup.folder
    words = " ".join([*map("=".join, program.env.items()), *program.argv])
    assert "--middleware translation_guard.Guard" in words and "class Guard" in spec.files["translation_guard.py"]
    assert f" {variable}={folder}{rest} " in f" {words}" and not spec.files_are_public
    assert "image" not in server or f" {folder}:{folder}" in words


def test_a_containers_other_user_can_read_the_guard(project, containers):
    project.set_server(launcher="docker", image="example/vllm:1", container_args="--user 1000")
    project.server.script({"do": "hang"})
    project.shard("a.parquet", sentences(1))
    project.start(*CLI, "run")
    wait_for(project.server.asked, 120)

    (guard,) = records_folder().glob("translation-*/*.py")

    assert (guard.stat().st_mode & 0o777, guard.parent.stat().st_mode & 0o777) == (0o644, 0o755)
    assert project.server.events("start")[0]["key"] not in guard.read_text()
