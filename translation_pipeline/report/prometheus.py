"""How metrics reach Prometheus: from an endpoint while a run lasts, and from a file afterwards."""

from collections.abc import Iterable
from contextlib import suppress
from wsgiref.simple_server import WSGIServer

from prometheus_client import CollectorRegistry, generate_latest, start_http_server
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from translation_pipeline.corpus.folder import Folder, cause
from translation_pipeline.errors import StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.run import Run
from translation_pipeline.report.build import build_report
from translation_pipeline.report.metrics import last_run_metrics, live_metrics
from translation_pipeline.report.model import Report

log = get_logger(__name__)


class Endpoint(Collector):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._server: WSGIServer | None = None
        self._metrics: list[Metric] = []

    def open(self) -> None:
        host, port = self._run.settings.monitoring.host, self._run.settings.monitoring.port
        if port is None:
            return
        try:
            self._server, _ = start_http_server(port, host, _registry(self))
        except (OSError, UnicodeError) as error:
            log.warning("monitoring: cannot listen on %s:%d: %s. The run goes on without.", host, port, cause(error))
        else:
            log.info("Metrics are at http://%s:%d/metrics.", host, port)

    def close(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def collect(self) -> Iterable[Metric]:
        # This thread reads what the run's changes. If a table grows under it, the last reading is served again.
        with suppress(RuntimeError, KeyError):
            self._metrics = list(live_metrics(self._run, build_report(self._run, "running")))
        return self._metrics


class _LastRun(Collector):
    def __init__(self, report: Report) -> None:
        self._report = report

    def collect(self) -> Iterable[Metric]:
        return last_run_metrics(self._report)


def write_textfile(run: Run, report: Report) -> None:
    path = run.settings.monitoring.textfile
    folder, name = (Folder(str(path.parent)), path.name) if path else (run.output, "_metrics.prom")
    name = f"{name.removesuffix('.prom')}-{report.part}.prom" if report.part else name
    try:
        folder.write(name, generate_latest(_registry(_LastRun(report))).decode())
    except StorageError as error:
        log.warning("monitoring.textfile was not written. %s", error)


def _registry(collector: Collector) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(collector)
    return registry
