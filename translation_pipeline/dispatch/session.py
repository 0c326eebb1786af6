"""A replica's work from one start of its server to the next fault: its slots, retries and watchdogs."""

import asyncio
import time
from typing import NoReturn

import tenacity

from translation_pipeline.dispatch.queue import QueuedRequest, RequestQueue
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.errors import OverloadedError, RefusedError, RefusesAllError, TooLongError, TransientError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.clients.client import Client
from translation_pipeline.serving.server import Server, ServerFault

BACK_OFF = tenacity.wait_exponential(multiplier=0.1, max=5) + tenacity.wait_random(0, 0.05)
_TRIES, _PROBE_TRIES = 7, 4
_REFUSALS_BEFORE_A_PROBE = 8
_EXIT_POLL_SECONDS = 0.05
_CONFIRM_SECONDS = 30


class ServerSession:
    def __init__(self, server: Server, client: Client, probe: Request, stats: StageStats) -> None:
        """`probe` is a harmless request, which tells a bad server from a bad text."""
        self._server = server
        self._client = client
        self._probe_request = probe
        self._stats = stats
        self._sending = 0
        self._progress_at = time.monotonic()
        self._first_request: float | None = None
        self._last_reply = 0.0
        self.in_flight: dict[QueuedRequest, None] = {}
        self.replies = 0
        self._refusals = 0
        self._confirming, self._confirm_at = asyncio.Lock(), time.monotonic() + _CONFIRM_SECONDS

    @property
    def has_answered(self) -> bool:
        return self._last_reply > 0

    @property
    def busy_seconds(self) -> float:
        return max(self._last_reply - self._first_request, 0) if self._first_request else 0

    async def fill_slot(self, queue: RequestQueue) -> NoReturn:
        # The next request leaves before anybody has looked at the last reply.
        while True:
            await self.serve(await queue.take())

    async def serve(self, queued: QueuedRequest) -> None:
        self.in_flight[queued] = None
        try:
            hooks, send = self._server.hooks, self._send_or_refuse
            queued.answer(await (hooks.exchange(queued.request, send) if hooks else send(queued.request)))
            self.replies += 1
        except RefusedError as error:
            self._refusals += not isinstance(error, TooLongError)
            if self._refusals >= _REFUSALS_BEFORE_A_PROBE and not self.has_answered:
                await self.probe()
            queued.answer(error)
        del self.in_flight[queued]

    async def probe(self) -> None:
        """Raises unless the server can answer something."""
        try:
            await self._send_with_retries(self._probe_request, _PROBE_TRIES)
        except TransientError as error:
            raise ServerFault(f"fails every request ({error})") from None
        except RefusedError as error:
            if not self._stats.last_reply:
                raise RefusesAllError(f"{self._server.title} refuses every request: {error}") from None

    async def watch_exit(self) -> NoReturn:
        while not self._server.has_exited:
            await asyncio.sleep(_EXIT_POLL_SECONDS)
        raise ServerFault("has exited")

    async def watch_progress(self, stall_timeout: float) -> NoReturn:
        """A reply is progress, and so is a token that the server counts towards one."""
        tokens = None
        while True:
            self._server.observe()
            if load := await self._client.load():
                if load.tokens != tokens:
                    tokens, self._progress_at = load.tokens, time.monotonic()
                if self._sending:
                    self._stats.load_samples += 1
                    self._stats.running_sum += load.running
                    self._stats.waiting_sum += load.waiting
            if not (self.in_flight or self._sending):
                self._progress_at = time.monotonic()
            if time.monotonic() - self._progress_at > stall_timeout:
                raise ServerFault(f"has made no progress for {stall_timeout:g} s (stall_timeout)")
            await asyncio.sleep(min(1, stall_timeout / 4))

    async def _send_or_refuse(self, request: Request) -> Reply:
        """A text is blamed only if it fails between two answers, so an outage of any length blames none."""
        for tries in (_TRIES, 2):
            try:
                return await self._send_with_retries(request, tries)
            except TransientError as error:
                cause = str(error)
            await self.probe()
        raise RefusedError(f"this text fails every time, while others succeed ({cause})")

    async def _send_with_retries(self, request: Request, tries: int = _TRIES) -> Reply:
        try:
            return await self._send(request)
        except TransientError:
            await asyncio.sleep(0.05)

        def is_spent(state: tenacity.RetryCallState) -> bool:
            # An overloaded server is waited for until that counts as a stall.
            overloaded = state.outcome is not None and isinstance(state.outcome.exception(), OverloadedError)
            return state.attempt_number + 1 >= tries and not overloaded

        def count(_: tenacity.RetryCallState) -> None:
            self._stats.retries += 1

        retry = tenacity.retry_if_exception_type(TransientError)
        retrying = tenacity.AsyncRetrying(retry=retry, wait=BACK_OFF, stop=is_spent, before=count, reraise=True)
        return await retrying(self._send, request)

    async def _send(self, request: Request) -> Reply:
        stats, sent = self._stats, time.monotonic()
        self._first_request = self._first_request or sent
        stats.count_request(sent)
        self._sending += 1
        try:
            reply = await self._client.send(request)
        except RefusedError:
            self._progress_at = time.monotonic()
            raise
        except TransientError as error:
            if not isinstance(error, OverloadedError):
                self._confirm_at = 0  # it may come back with another model
            raise
        finally:
            self._sending -= 1
        self._progress_at = self._last_reply = stats.last_reply = now = time.monotonic()
        stats.busy_slot_seconds += now - sent
        stats.count_reply(reply, now - sent)
        if now >= self._confirm_at:
            await self._confirm_model()
        return reply

    async def _confirm_model(self) -> None:
        """The replies wait, so that none of another model is stored."""
        async with self._confirming:
            if self._server.hooks and time.monotonic() >= self._confirm_at:
                await self._server.hooks.confirm_model()
                self._confirm_at = time.monotonic() + _CONFIRM_SECONDS
