"""The scripted server on a thread of the test's own process, which saves starting it and a supervisor.

Everything else is real: the engine's command line, the client and the HTTP between them.
"""

import asyncio
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from translation_pipeline.serving.launchers.process import Process
from translation_pipeline.serving.supervision.server_log import describe_log
from translation_pipeline_tests.scripted import server

RUNNING = []


class ServerThread(server.Server):
    def __init__(self, argv, env, say=print):
        super().__init__(server.parse(argv), argv, env)
        self.say = say
        self._loop, self._over = asyncio.new_event_loop(), asyncio.Event()
        self._listening = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.announce(pids=[])
        RUNNING.append(self)
        self._thread.start()
        if not self.start_seconds:
            self._listening.wait()

    def is_alive(self):
        return self._thread.is_alive()

    def stop(self):
        with suppress(RuntimeError):  # it has crashed already
            self._loop.call_soon_threadsafe(self._over.set)
        self._thread.join()

    async def crash(self):
        self.stalled = True  # no other request is answered from here on
        self._over.set()
        await asyncio.Future()

    def _run(self):
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._live())
        finally:
            self.journal.close()
            RUNNING.remove(self)
            self._listening.set()

    async def _live(self):
        if self.dies_starting:
            return self.say(server.LAST_WORDS)
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._over.wait(), self.start_seconds)
        runner = web.AppRunner(self.application(), access_log=None)
        await runner.setup()
        await (site := web.TCPSite(runner, "127.0.0.1", self.flags.port, backlog=1024)).start()
        self._listening.set()
        await self._over.wait()
        await site.stop()
        for connection in runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        return None


class ThreadHandle:
    """Stands where `SupervisorHandle` does."""

    def __init__(self, name, spec, folder, log_path, leases):
        (program,), self._log_path, self._folder = spec.programs, log_path, Path(spec.cleanup.folder)
        self._log_start = log_path.stat().st_size if log_path.exists() else 0
        self._folder.mkdir(parents=True)
        for file, text in spec.files.items():
            (self._folder / file).write_text(text)

        def say(line):
            with log_path.open("a") as log:
                print(spec.hide_secrets(line), file=log)

        self._server = ServerThread(program.argv[2:], program.env, say)

    @property
    def has_exited(self):
        return not self._server.is_alive()

    def pids(self):
        return set()

    def describe_log(self):
        return describe_log(self._log_path, self._log_start)

    async def end(self):
        self._server.stop()
        shutil.rmtree(self._folder)


class InProcess(Process):
    """Takes the place of the `process` launcher. Any program but the scripted server still gets a process."""

    def __init__(self, name, stage):
        super().__init__(name, stage)
        if self.server.command[1:2] == [server.__file__]:
            self.supervisor = ThreadHandle

    def owns_port(self, placement, supervisor):
        return isinstance(supervisor, ThreadHandle) or super().owns_port(placement, supervisor)
