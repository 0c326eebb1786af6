import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.real_engines.programs import container_settings
from translation_pipeline_tests.serving.engine_settings import use_engine
from translation_pipeline_tests.serving.lifecycle import Lifecycle, assert_the_key_is_only_in_a_private_file

pytestmark = pytest.mark.engines


@pytest.fixture
def project(project):
    project.set_server(launcher="apptainer", **container_settings(project.folder))
    project.shard("a.parquet", sentences(1))
    return project


class TestApptainer(Lifecycle):
    pass


@pytest.mark.parametrize("launcher", ["apptainer", "singularity"])
def test_the_server_runs_inside_with_its_weights_gpu_and_variables_as_typed(project, launcher):
    weights = project.folder.parent / "weights, tuned"
    weights.mkdir()
    (weights / "config.json").write_text("{}")
    token = "$(echo expanded) `id` 'a' \"b\""
    command = ["sh", "-c", 'test -f "$3/config.json" && ! test -w "$3" && test -d /.singularity.d && exec "$@"', "sh"]
    command += project.server.settings()["command"]
    project.set(draft={"model": str(weights)})
    project.set_server(launcher=launcher, command=command, env={"HF_TOKEN": token})

    assert project.run().rows.ok == 1
    (start,) = project.server.events("start")
    assert start["argv"][:3] == ["/hf/hub/weights, tuned", "--host", "127.0.0.1"]
    assert (start["token"], start["gpu"]) == (token, "0")


def test_tensorrt_llm_runs_through_the_images_entry_point(project):
    entry_point = project.folder / "image/.singularity.d/runscript"
    entry_point.parent.mkdir()
    entry_point.write_text('#!/bin/sh\nexport HF_TOKEN=set-by-the-image\nexec "$@"\n')
    entry_point.chmod(0o755)
    use_engine(project, "tensorrt-llm")

    assert project.run().rows.ok == 1
    assert project.server.events("start")[0]["token"] == "set-by-the-image"


def test_a_missing_image_is_named(project):
    project.set_server(image="absent.sif")

    with pytest.raises(SettingsError, match=r"absent\.sif does not exist"):
        project.run()


def test_the_key_is_only_in_a_private_file(project):
    assert_the_key_is_only_in_a_private_file(project)
