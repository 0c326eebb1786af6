import pytest

from translation_pipeline_tests.real_vllm.environment import BIN, MODEL, SERVER


@pytest.fixture
def project(project):
    assert (BIN / "vllm").exists(), "`make test-vllm` installs it"
    del project.values["draft"]
    # The model cannot translate, and its nonsense must not fail the run.
    project.set(draft={"model": MODEL, "server": dict(SERVER)}, max_failed_share=1, max_flagged_share=1)
    return project
