"""The shared promises, once for each engine but vLLM, with which the launchers are tested."""

import pytest

from translation_pipeline_tests.project import living
from translation_pipeline_tests.serving.engine_settings import dynamo_workers, use_engine
from translation_pipeline_tests.serving.lifecycle import Lifecycle


class TestDynamo(Lifecycle):
    @pytest.fixture(autouse=True)
    def _engine(self, project):
        use_engine(project, "dynamo", trusted_network=True)

    def left_behind(self, project):
        return [*super().left_behind(project), *living({worker["pid"] for worker in dynamo_workers(project)})]


@pytest.mark.engines
class TestDynamoInAContainer(TestDynamo):
    @pytest.fixture(autouse=True)
    def _engine(self, project, containers):
        use_engine(project, "dynamo", launcher="podman", image="example/vllm:1")


class TestTriton(Lifecycle):
    @pytest.fixture(autouse=True)
    def _engine(self, project):
        use_engine(project, "triton")


@pytest.mark.engines
class TestPyTriton(Lifecycle):
    @pytest.fixture(autouse=True)
    def _engine(self, project):
        use_engine(project, "pytriton")


@pytest.mark.engines
class TestTensorRtLlm(Lifecycle):
    @pytest.fixture(autouse=True)
    def _engine(self, project):
        use_engine(project, "tensorrt-llm")


@pytest.mark.engines
class TestCTranslate2(Lifecycle):
    @pytest.fixture(autouse=True)
    def _engine(self, project):
        project.set(draft={"prompt": "t5", "template": None})
        project.set_server(engine="ctranslate2", gpu_memory_utilization=None)
