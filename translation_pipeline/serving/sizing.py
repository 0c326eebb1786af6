"""The context, slots, memory share and GPUs of a server that we start, where the settings leave them out."""

import math
from collections.abc import Sequence
from typing import Any

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.allowed_gpus import allowed_gpus
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.serving.footprint import Footprint
from translation_pipeline.serving.gpu_lease import memory_share
from translation_pipeline.serving.nvml import GIB, Gpu, gpu_memory
from translation_pipeline.settings import ServerSettings

MOST_SHARE = 0.9
USED_SHARE = 0.5  # of its context, by an average request
_MOST_SEQUENCES, _CPU_BATCH = 128, 256
_SPARED_GIB = 1  # of what is free
# With these the engine needs another amount than the files show, which only it knows.
_RESIZING_FLAGS = ("--cpu-offload", "--kv-cache-dtype", "--speculative", "--data-parallel")
_RESIZING_VALUES = ("fp8", "bitsandbytes", "float32")


def sizes(
    deployment: Deployment, chosen: ServerSettings, model: Footprint, context: int, leased: Sequence[Gpu] = ()
) -> dict[str, Any]:
    """Values for the keys that `chosen`, the user's own section, does not have."""
    given = chosen.model_fields_set | ({"gpu_memory_utilization"} if chosen.gpu_memory_gib else set())
    values: dict[str, Any] = {"max_num_seqs": _CPU_BATCH}
    if deployment.engine.uses_gpu:
        context = max(context, chosen.max_model_len)  # a judge's default is higher
        context = chosen.max_model_len if "max_model_len" in given else min(context, model.most_tokens or context)
        values = {"max_model_len": context, "prefix_caching": True}  # all requests begin alike
        if deployment.gpus_of(0) and model.token_gib and not _is_resized(chosen):
            values |= _on_gpus(deployment, chosen, model, context, leased or deployment.local_gpus_of(0))
    unwanted = given | {key.removeprefix("server.") for key in deployment.engine.unsupported}
    return {key: value for key, value in values.items() if key not in unwanted}


def check_fit(deployment: Deployment, model: Footprint) -> None:
    """Raises SettingsError if the memory that the server would be given cannot hold the model."""
    server, gpus = deployment.server, deployment.local_gpus_of(0)
    count, (total, _) = len(deployment.gpus_of(0)) // server.workers_per_node, _total_and_free(server, gpus)
    if not (count and total) or _is_resized(server):
        return
    share = memory_share(server, gpus) or 1
    if model.least_gib(server.max_model_len, count) > share * total * count:
        more = "Raise gpu_memory_utilization, give" if share < MOST_SHARE else "Give"
        raise SettingsError(
            f"{deployment.name}.model: {deployment.stage.model} needs {model.needs(server.max_model_len, count)}, and "
            f"the settings give it {share * total * count:.1f} GiB ({share:.0%} of {count} × {total:.1f}). "
            f"{more} it more gpus, lower max_model_len, or take a smaller or quantized model."
        )


def _on_gpus(
    deployment: Deployment, chosen: ServerSettings, model: Footprint, context: int, gpus: Sequence[Gpu]
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    count = len(deployment.gpus_of(0)) // deployment.server.workers_per_node
    share = memory_share(chosen, tuple(gpus)) or MOST_SHARE
    is_free_to_choose = "gpus" not in chosen.model_fields_set and (chosen.replicas, chosen.engine) == (1, "vllm")
    if gpus and is_free_to_choose and (enough := _enough_gpus(chosen, model, context, share)):
        gpus, count, values = enough, len(enough), {"gpus": enough}
    total, free = (count * one for one in _total_and_free(chosen, gpus))
    if not total:
        return values
    fixed, one_cache, room = model.fixed_gib(count), context * model.token_gib, share * total
    if not (chosen.gpu_memory_utilization or chosen.gpu_memory_gib):
        # Where too little is free, it asks for little, and waits for that.
        room = min(room, max(free - count * _SPARED_GIB, fixed + one_cache))
    each = USED_SHARE * one_cache
    sequences = min(2 ** int(math.log2(max((room - fixed) / each, 1))), _MOST_SEQUENCES)
    sequences = chosen.max_num_seqs if "max_num_seqs" in chosen.model_fields_set else sequences
    wanted = min(fixed + max(sequences * each, one_cache), room)
    return values | {
        "max_num_seqs": sequences,
        "gpu_memory_utilization": min(math.ceil(100 * wanted / total) / 100, MOST_SHARE),
    }


def _enough_gpus(chosen: ServerSettings, model: Footprint, context: int, share: float) -> list[int]:
    """The fewest of this job's that hold the model together. Empty if one holds it, or if all do not."""
    whole = [gpu for gpu in allowed_gpus() if isinstance(gpu, int)]
    for count in (one for one in (1, 2, 4, 8) if one <= len(whole) and not model.heads % one):
        if model.least_gib(context, count) <= share * count * _total_and_free(chosen, whole[:count])[0]:
            return whole[:count] if count > 1 else []
    return []


def _total_and_free(server: ServerSettings, gpus: Sequence[Gpu]) -> tuple[float, float]:
    """GiB of the smallest and of the fullest; 0 where neither NVML nor the settings tell."""
    if memories := [memory for gpu in gpus if (memory := gpu_memory(gpu))]:
        return min(one.total for one in memories) / GIB, min(one.free for one in memories) / GIB
    return server.gpu_total_gib or 0, server.gpu_total_gib or 0


def _is_resized(server: ServerSettings) -> bool:
    words = (word.replace("_", "-") for word in (*server.command, *server.args))
    return any(word.startswith(_RESIZING_FLAGS) or word.endswith(_RESIZING_VALUES) for word in words)
