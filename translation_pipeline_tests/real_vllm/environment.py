"""The real vLLM that `make test-vllm` installs, and what it needs to serve a tiny model on a CPU."""

from pathlib import Path

BIN = Path(__file__).parents[2] / ".venvs" / "vllm" / "bin"
PARSERS = BIN.parents[1] / "vllm-parsers"  # other versions, each in a folder for PYTHONPATH
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARGS = ["--dtype", "float32", "--enforce-eager"]
ENV = {
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
}
SERVER = {"command": [str(BIN / "vllm"), "serve"], "args": ARGS, "env": ENV, "gpus": [], "max_num_seqs": 16}
