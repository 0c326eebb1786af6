"""A failed start's message. The errors here are worded as in vLLM's source."""

import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline.serving.supervision.server_log import describe_log
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.real_vllm.environment import ARGS, ENV, MODEL, SERVER

ENGINE, WORKER = "(EngineCore pid=7) ERROR 01-02 03:04:05 [core.py:9] ", "(Worker_TP1 pid=8) ERROR 01-02 03:04:05 "
RECOVERED = "(EngineCore pid=7) WARNING 01-02 03:04:05 [a.py:1] ImportError: no fast kernel, CUDA out of memory"
API_SERVER = [f'(APIServer pid=1)   File "api_server.py", line {n}, in run' for n in range(65)]
API_SERVER += ["(APIServer pid=1) RuntimeError: Engine core initialization failed. See root cause above."]


def described(tmp_path, lines, earlier=""):
    (log := tmp_path / "log").write_text(earlier + "\n".join(lines))
    return describe_log(log, len(earlier)).splitlines()


@pytest.mark.parametrize(
    ("prefix", "error", "advice"),
    [
        (ENGINE, "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB.", "Lower server.max_num_seqs"),
        (WORKER, "RuntimeError: CUDA out of memory occurred when warming up sampler", "Lower server.max_num_seqs"),
        (ENGINE, "ValueError: Free memory on device cuda:0 (9/95 GiB) on startup is less", "Lower server.gpu_memory"),
        (ENGINE, "AssertionError: Error in memory profiling. Initial free memory 9 GiB", "--kv-cache-memory-bytes"),
        (ENGINE, "ValueError: No available memory for the cache blocks.", "KV cache is too small"),
        (ENGINE, "ValueError: 4 GiB is needed, larger than the available KV cache memory", "server.max_model_len"),
        ("  ", "Value error, attention heads (9) must be divisible by tensor parallel size (2).", "server.replicas"),
        (WORKER, "AssertionError", "server.replicas"),
        (ENGINE, "OSError: the weights are unreadable", "The end of"),
    ],
)
def test_the_engines_error_comes_first_and_then_the_setting_to_change(tmp_path, prefix, error, advice):
    source = [f"{prefix}    except ValueError:", f"{prefix}    raise NotImplementedError", f"{prefix}raise KeyError("]

    lines = described(tmp_path, [RECOVERED, *source, prefix + error, prefix + error, *API_SERVER], "OSError: earlier\n")

    assert lines[1:3] == [f"  {error}", "  RuntimeError: Engine core initialization failed. See root cause above."]
    assert advice in lines[3]


def test_a_log_with_no_error_shows_its_last_40_lines(tmp_path):
    assert described(tmp_path, [f"line {n}" for n in range(99)])[1:] == [f"  line {n}" for n in range(59, 99)]


@pytest.mark.vllm
@pytest.mark.timeout(900)
def test_the_real_vllm_with_too_small_a_kv_cache(project):
    env = {name: value for name, value in ENV.items() if name != "VLLM_CPU_KVCACHE_SPACE"}
    project.set(draft={"model": MODEL, "server": SERVER | {"env": env, "args": [*ARGS, "--kv-cache-memory-bytes=9M"]}})
    project.shard("a.parquet", sentences(1))

    with pytest.raises(ServerError) as failure:
        project.run()

    summary = str(failure.value).partition("The end of")[0].splitlines()
    assert "larger than the available KV cache memory" in summary[1]
    assert summary[-1].startswith("The KV cache is too small. Lower server.max_model_len")
