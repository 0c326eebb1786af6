"""What a stage's figures say about its speed."""

from translation_pipeline.report.model import StageReport
from translation_pipeline.settings import ServerSettings

# Shorter runs are mostly their first and last requests.
_ENOUGH_SECONDS, _ENOUGH_REQUESTS_FOR_A_SLOT = 3, 5


def advice(stage: StageReport, server: ServerSettings) -> list[str]:
    said = [] if stage.tokens_counted else ["The engine gives no token counts, so the token figures are too low."]
    if stage.translating_seconds < _ENOUGH_SECONDS or stage.requests < _ENOUGH_REQUESTS_FOR_A_SLOT * stage.slots:
        return said
    running, waiting = stage.server_running_mean, stage.server_waiting_mean
    if stage.client_cpu_share > 0.85:
        said.append(
            f"The client was the limit: it kept {stage.client_cpu_share:.0%} of a core busy. "
            "Divide the corpus among several runs with `run --part I/N`."
        )
    elif server.slots < server.max_num_seqs:
        said.append(f"The server was underfed: concurrency is {server.slots}, of {server.max_num_seqs} sequences.")
    elif stage.slot_occupancy < 0.85:
        said.append(
            f"The server was underfed: its slots were {stage.slot_occupancy:.0%} busy. "
            "Restarts, retries, slow input or a long last segment leave them empty."
        )
    elif running is not None and waiting is not None and waiting > max(running, 1) / 4:
        said.append(
            f"Requests queued inside the server ({waiting:.1f} waiting, {running:.1f} running), "
            "so more of them will not help. More GPU memory may."
        )
    elif stage.gpu_seconds:
        said.append("Every slot was busy. `translation-pipeline tune` shows whether a higher max_num_seqs is faster.")
    return said
