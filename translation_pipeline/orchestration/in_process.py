"""Materializes the assets in this process, for the command line."""

import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import dagster as dg

from translation_pipeline.errors import SettingsError
from translation_pipeline.orchestration.assets import build_assets
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.session import Session
from translation_pipeline.report.model import Report


def materialize(path: Path, overrides: Mapping[str, Any]) -> Report:
    """With `$DAGSTER_HOME` the run shows in the UI. Raises what stopped it; a failed check is in the report."""
    with _instance() as instance, closing(Session(path, overrides)) as session:
        try:
            dg.materialize(
                build_assets(Corpus(path)),
                instance=instance,
                resources={"settings": session},
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except dg.Failure as failure:
            raise session.error or failure from None
        except dg.DagsterError:
            if not (session.recording and session.recording.report and session.recording.report.status == "failed"):
                raise
    assert session.recording and session.recording.report
    return session.recording.report


def _instance() -> dg.DagsterInstance:
    if not (home := os.environ.get("DAGSTER_HOME")):
        return dg.DagsterInstance.ephemeral()
    folder = Path(home).expanduser().absolute()
    if not folder.is_dir():
        raise SettingsError(f"DAGSTER_HOME is {home}, which is not a folder. Make it, or unset the variable.")
    # Capturing stdout and stderr would take the terminal from the progress bar. The UI shows the log all the same.
    with dg.DagsterInstance.ephemeral() as bare:
        manager = type(bare.compute_log_manager)  # it captures nothing, and has no public name
    uncaptured = {"module": manager.__module__, "class": manager.__name__}
    return dg.DagsterInstance.local_temp(str(folder), overrides={"compute_logs": uncaptured})
