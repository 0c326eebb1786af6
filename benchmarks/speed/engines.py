"""The pipeline against its real engines, called with no client in the way."""

import json
import math
import os
import statistics
import subprocess
import time
from unittest.mock import patch

import ctranslate2
from tokenizers import Tokenizer

from benchmarks.speed.rig import Result
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.requests.repair import Repair
from translation_pipeline.profiles import starter_files
from translation_pipeline.prompts import Question
from translation_pipeline.serving.ctranslate2_server.t5_conversion import converted_t5
from translation_pipeline.serving.engines.vllm import VllmClient
from translation_pipeline_tests.project import Project
from translation_pipeline_tests.public_data import ntrex
from translation_pipeline_tests.real_vllm.environment import ARGS, BIN, ENV, MODEL, SERVER

_TURNS, _STUDENTS_T = 4, 3.182  # the second is for a 95% interval from that many


def t5(project: Project) -> list[Result]:
    project.file.write_text(starter_files("cpu")["translation.yaml"])
    project.shard("ntrex.parquet", english := ntrex("en"))
    ours = project.run().stages["draft"]

    pipeline, folder = Pipeline(project.settings()), converted_t5("google-t5/t5-small")
    stage, segments = pipeline.stages[0], [segment for line in english for segment in pipeline.segment(line).segments]
    prompts = list({stage.family.prompt(Question(segment)): None for segment in segments})
    tokenizer, translator = Tokenizer.from_file(str(folder / "tokenizer.json")), ctranslate2.Translator(str(folder))
    began = time.monotonic()
    sources = [encoding.tokens for encoding in tokenizer.encode_batch(prompts)]
    results = translator.translate_batch(sources, max_batch_size=64, beam_size=1, return_end_token=True)
    seconds = time.monotonic() - began
    direct = sum(len(result.hypotheses[0]) for result in results) / seconds

    rate = ours.generation_tokens_per_second
    detail = (
        f"{rate:,.0f} tokens/s, {ours.requests:,} requests with repairs in {ours.translating_seconds:.0f} s; "
        f"direct {direct:,.0f} tokens/s, {len(prompts):,} in {seconds:.0f} s"
    )
    return [Result("NTREX, CPU default: tokens/s over CTranslate2's", rate / direct, 0.9, detail)]


def vllm(project: Project) -> list[Result]:
    """The two take turns, so that a drift in the machine's speed meets both."""
    del project.values["draft"]
    draft = {"model": MODEL, "sampling": {"max_tokens": 24}, "server": SERVER}
    project.set(draft=draft, max_failed_share=1, max_flagged_share=1)
    project.shard("short.parquet", [line for line in ntrex("en") if len(line) < 50][:96])
    rates = [(_ours(project, turn), _run_batch(project)) for turn in range(_TURNS)]
    logs = [math.log(ours / direct) for ours, direct in rates]
    mean, margin = statistics.fmean(logs), _STUDENTS_T * statistics.stdev(logs) / math.sqrt(_TURNS)
    pairs = ", ".join(f"{ours:.1f}/{direct:.1f}" for ours, direct in rates)
    detail = f"95% interval {math.exp(mean - margin):.2f} to {math.exp(mean + margin):.2f}; tokens/s: {pairs}"
    return [Result("real vLLM on the CPU: tokens/s over `vllm run-batch`'s", math.exp(mean), 0.95, detail)]


def _ours(project: Project, turn: int) -> float:
    """Tokens a second. It leaves its requests in a file."""
    project.set(output=f"turn-{turn}")
    spy = patch.object(VllmClient, "route", autospec=True, side_effect=VllmClient.route)
    with spy as route, patch.object(Repair, "answer", _ask_once):
        ours = project.run().stages["draft"]
    routes = [VllmClient.route(*call.args) for call in route.call_args_list]
    lines = [{"custom_id": str(n), "method": "POST", "url": url, "body": body} for n, (url, body) in enumerate(routes)]
    (project.folder / "requests.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return ours.generation_tokens_per_second


def _run_batch(project: Project) -> float:
    requests, replies = project.folder / "requests.jsonl", project.folder / "replies.jsonl"
    command = [BIN / "vllm", "run-batch", "-i", requests, "-o", replies, "--model", MODEL, *ARGS]
    command += ["--served-model-name", "translator", "--no-enable-prefix-caching"]
    command += ["--max-model-len", "2048", "--max-num-seqs", str(SERVER["max_num_seqs"])]
    # Its progress bar marks the beginning and the end of the work, without the start-up.
    with subprocess.Popen(command, env=os.environ | ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as batch:
        moments = [time.monotonic() for line in batch.stdout if b"Running batch" in line]
    usages = [json.loads(line)["response"]["body"]["usage"] for line in replies.read_text().splitlines()]
    return sum(usage["completion_tokens"] for usage in usages) / (moments[-1] - moments[0])


async def _ask_once(repair: Repair, question: Question, urgent: bool = False) -> Candidate:
    """This model cannot translate. Repairing every reply would make chains of requests, which a batch cannot have."""
    return await repair.reviewed(question, (await repair._hypothesis(question, False))[0])
