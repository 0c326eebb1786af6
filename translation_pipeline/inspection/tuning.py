"""Measures a stage's server at rising concurrency, on a sample of the corpus. Nothing is stored."""

import itertools
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from pydantic import BaseModel, computed_field

from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import output_schema
from translation_pipeline.dispatch.tasks import run_until_signalled, task_group
from translation_pipeline.errors import RequestError, ServerError, SettingsError, ShardError, TooLongError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.reading import read_rows
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Request
from translation_pipeline.serving.clients.client import Client
from translation_pipeline.serving.server import Server, ServerFault
from translation_pipeline.serving.stats import ServerStats

log = get_logger(__name__)
_SAMPLE_SEGMENTS, _SAMPLE_SHARDS = 20_000, 20
_NEARLY_THE_BEST = 0.9


class Step(BaseModel):
    concurrency: int
    requests: int
    requests_per_second: float
    generation_tokens_per_second: float
    latency_median_seconds: float
    latency_most_seconds: float

    @property
    def speed(self) -> float:
        return self.generation_tokens_per_second or self.requests_per_second


class Sweep(BaseModel):
    prefix_caching: bool
    steps: list[Step]
    repeated_segments: bool  # the sample ran out, which flatters a prefix cache

    @computed_field  # type: ignore[prop-decorator]
    @property
    def max_num_seqs(self) -> int:
        """The least that comes near the best speed: more would cost memory and latency for little."""
        best = max(step.speed for step in self.steps)
        return next(step.concurrency for step in self.steps if step.speed >= _NEARLY_THE_BEST * best)


def sweep(pipeline: Pipeline, stage: Stage, seconds: float) -> Sweep:
    """Starts one server, and doubles the concurrency up to its `max_num_seqs`."""
    if stage.fitting.work_out():
        pipeline.take_family(stage)
    requests, settings = list(map(stage.fitting.fitted, _sample(pipeline, stage))), stage.deployment.server
    stage.deployment.check()
    logs = pipeline.settings.memory_folder / "logs" / "tune"
    server = Server(stage.deployment, 0, ServerStats(), f"tune for {pipeline.settings.output}", logs)
    most, steps = settings.max_num_seqs, []

    async def climb() -> None:
        try:
            client, supply = await server.start(), itertools.cycle(requests)
            await _measure(client, supply, 1, 0)  # the first request pays for warming up
            for concurrency in sorted({most, *(2**power for power in range(most.bit_length()))}):
                steps.append(step := await _measure(client, supply, concurrency, seconds))
                log.info("%d in flight: %.0f tokens/s.", concurrency, step.generation_tokens_per_second)
        except ServerFault as fault:
            raise ServerError(f"{server.title} {fault}.") from None
        except RequestError as error:
            raise ServerError(f"{server.title} failed a request: {error}. {server.describe_log()}") from None
        finally:
            try:
                await server.stop()
            finally:
                server.release_gpus()

    run_until_signalled(climb())
    repeated = sum(step.requests for step in steps) > len(requests)
    return Sweep(prefix_caching=settings.prefix_caching, steps=steps, repeated_segments=repeated)


def _sample(pipeline: Pipeline, stage: Stage) -> list[Request]:
    """Different segments from the beginnings of several shards, shuffled so that every step gets the same mix."""
    chance, shards = random.Random(0), list_input(pipeline.settings).shards
    shards = chance.sample(shards, min(len(shards), _SAMPLE_SHARDS))
    requests = {}
    with closing(Memory(pipeline.settings)) as memory:
        for shard in shards:
            try:
                output_schema(shard, pipeline.settings)
                rows = (
                    pipeline.answered(row, memory, pipeline.up_to(stage)[:-1]) for row in read_rows(shard, pipeline)
                )
                asked = ((row, stage.answers(row, memory)) for row in rows if row.is_complete)
                batches = (batch for row, answers in asked for batch in stage.batches(row, answers, list(answers)))
                for batch in itertools.islice(batches, _SAMPLE_SEGMENTS // len(shards)):
                    requests[batch.answers[0].key] = stage.first_request(batch)
            except ShardError as error:
                log.warning("%s.", error)
    if not requests:
        advice = "; the refiner needs drafts, so try `run --limit 500` first" if stage is not pipeline.stages[0] else ""
        raise SettingsError(f"{pipeline.settings.input} has no text for the {stage.name} stage{advice}.")
    return chance.sample(list(requests.values()), len(requests))


async def _measure(client: Client, supply: Iterator[Request], concurrency: int, seconds: float) -> Step:
    """Counts only the replies that came while every slot was busy, so the draining at the end flatters nothing."""
    began = time.monotonic()
    answered: list[list[tuple[float, float, int]]] = [[] for _ in range(concurrency)]  # when, latency, tokens

    def is_over() -> bool:
        return time.monotonic() - began > seconds and all(answered)

    async def fill(slot: list[tuple[float, float, int]]) -> None:
        while not is_over():
            sent, tokens = time.monotonic(), 0
            with suppress(TooLongError):  # a run would split it
                tokens = (await client.send(next(supply))).generation_tokens or 0
            if not is_over():
                slot.append((time.monotonic() - began, time.monotonic() - sent, tokens))

    async with task_group() as group:
        for slot in answered:
            group.create_task(fill(slot))
    latencies = [latency for slot in answered for _, latency, _ in slot]
    return Step(
        concurrency=concurrency,
        requests=len(latencies),
        requests_per_second=sum(len(slot) / slot[-1][0] for slot in answered),
        generation_tokens_per_second=sum(sum(tokens for *_, tokens in slot) / slot[-1][0] for slot in answered),
        latency_median_seconds=statistics.median(latencies),
        latency_most_seconds=max(latencies),
    )
