import ctypes
import os
import subprocess

import huggingface_hub
import pytest

from translation_pipeline_tests.project import wait_for
from translation_pipeline_tests.real_engines import slurm_cluster
from translation_pipeline_tests.real_engines.programs import PROGRAMS

_CLONE_NEWNET = 0x40000000


@pytest.fixture(scope="session")
def tokenizer():
    """A real model's folder, fetched before the tests lose the network."""
    files = ["*.json", "*.txt", "model.safetensors"]
    return huggingface_hub.snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)


@pytest.fixture(scope="module")
def module_patch():
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@pytest.fixture(scope="module", autouse=True)
def _programs_on_path(module_patch):
    module_patch.setenv("PATH", os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(PROGRAMS)]))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        module_patch.delenv(name)


@pytest.fixture(scope="package", autouse=True)
def own_network(tokenizer):
    """These programs bind every address, so the tests get a network with nothing but loopback.

    All share one, and run before other tests: pyarrow's threads stay in the network in which they began.
    """
    libc = ctypes.CDLL(None, use_errno=True)
    outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    if libc.unshare(_CLONE_NEWNET):
        pytest.fail(f"These tests make a network namespace, which takes root: {os.strerror(ctypes.get_errno())}.")
    try:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        # Slurm resolves no address on a machine that has only 127.0.0.1.
        subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
        yield
    finally:
        assert libc.setns(outside, _CLONE_NEWNET) == 0
        os.close(outside)


@pytest.fixture(scope="module")
def _slurm_daemons(own_network, _programs_on_path, tmp_path_factory, module_patch):
    with slurm_cluster.cluster(tmp_path_factory.mktemp("slurm"), module_patch):
        yield


@pytest.fixture
def on_slurm(_slurm_daemons, project):
    project.set_server(launcher="slurm", gpus=None, slurm={"gpus": 0})
    yield
    if left := slurm_cluster.jobs():
        slurm_cluster.slurm("scancel", *left)
        wait_for(lambda: not slurm_cluster.jobs())
