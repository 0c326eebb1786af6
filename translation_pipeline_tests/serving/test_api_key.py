"""How vLLM gets its key: 0.18 would put that of VLLM_API_KEY into its compile cache."""

import pytest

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
    assert len(program.env["VLLM_API_KEY"]) >= 32 and not spec.files
    assert "key.yaml" not in str(program.argv) and program.env["VLLM_API_KEY"] not in str(program.argv)
