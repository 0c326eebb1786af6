"""Measures a stage's time, and shows its progress."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial

from translation_pipeline.dispatch.dispatcher import Dispatcher
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.pipeline.progress import Ticker, stage_progress

_TICK_SECONDS = 0.05


async def ticks(stage: str, stats: StageStats, dispatcher: Dispatcher, rows: int, began: float) -> AsyncIterator[float]:
    """The seconds since the last one. `began` is the run's start."""
    then, cpu_then, ticker = time.monotonic(), time.process_time(), Ticker()
    while True:
        await asyncio.sleep(_TICK_SECONDS)
        now, cpu_now = time.monotonic(), time.process_time()
        if dispatcher.is_up:
            stats.server_seconds += now - then
            stats.note_moment(now - began, dispatcher.slots_in_use)
        if stats.first_request and not stats.is_resting:
            stats.client_cpu_seconds += cpu_now - cpu_then
        ticker.tick(partial(stage_progress, stage, stats, rows))
        yield now - then
        then, cpu_then = now, cpu_now
