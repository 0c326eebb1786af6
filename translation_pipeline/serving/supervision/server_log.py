"""What a server's log says about its failure."""

import re
from pathlib import Path

_READ_BYTES, _LINE_CHARS = 1 << 20, 1000
_MAX_ERRORS, _TAIL_LINES, _TAIL_LINES_AFTER_ERRORS = 5, 40, 10
# A traceback's last line, behind any prefix. Pydantic gives its reason on a line of its own.
_ERROR = re.compile(r"(?<![\w.])(?<!raise )(?<!except )[\w.]*(?:Error|Exception)(?:: .+|$)|(?<=  )Value error, .+")
_HARMLESS = re.compile(r"\b(DEBUG|INFO|WARNING) \d\d-\d\d ")  # vLLM also logs tracebacks from which it recovers
_MORE_MEMORY = "server.gpu_memory_gib or server.gpu_memory_utilization"
# The first match is shown.
_ADVICE = {
    r"Free memory on device|Error in memory profiling": (
        f"Another program uses this GPU. Lower {_MORE_MEMORY}. "
        "If its memory use changes during the start, add --kv-cache-memory-bytes to server.args."
    ),
    r"available KV cache memory|No available memory for the cache|stored in KV cache": (
        f"The KV cache is too small. Lower server.max_model_len, or raise {_MORE_MEMORY} "
        "(and --kv-cache-memory-bytes, if server.args has it)."
    ),
    r"CUDA.*out of memory|OutOfMemoryError": (
        "The GPU ran out of memory. Lower server.max_num_seqs or server.max_model_len. If the weights did not fit, "
        f"free the GPU or use a smaller model; if they did, lower {_MORE_MEMORY}."
    ),
    r"greater than the derived max_model_len": "The model's context is shorter. Lower server.max_model_len.",
    r"tensor[ _]parallel|World size|Worker_TP\d": (
        "The server uses tensor parallelism, which not every model supports. "
        "Give each replica one GPU: set server.replicas to the number of server.gpus."
    ),
}


def describe_log(path: Path, start: int) -> str:
    """The errors after the offset `start`, advice, and the last lines. The cause is usually the first error."""
    with path.open("rb") as file:
        file.seek(max(start, path.stat().st_size - _READ_BYTES))
        lines = [line[:_LINE_CHARS].rstrip() for line in file.read().decode(errors="replace").splitlines()]
    found = [error for line in lines if not _HARMLESS.search(line) and (error := _ERROR.search(line))]
    errors = list(dict.fromkeys(error[0] for error in found))[:_MAX_ERRORS]
    whole_lines = "\n".join(error.string for error in found)
    advice = [text for pattern, text in _ADVICE.items() if re.search(pattern, whole_lines)][:1]
    summary = ["Its errors, from the first:", *(f"  {error}" for error in errors), *advice] if errors else []
    tail = lines[-(_TAIL_LINES_AFTER_ERRORS if errors else _TAIL_LINES) :] or ["(empty)"]
    return "\n".join([*summary, f"The end of {path}:", *(f"  {line}" for line in tail)])
