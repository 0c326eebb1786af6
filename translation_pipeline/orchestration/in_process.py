"""Materializes the assets in this process, for the command line."""

import os
import uuid
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import dagster as dg

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.errors import SettingsError
from translation_pipeline.orchestration.assets import build_assets
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.resource import FailedChecks, SettingsResource, StepFailure
from translation_pipeline.report.model import Report, report_name
from translation_pipeline.report.store import read_report
from translation_pipeline.settings.part import Part


def materialize(path: Path, overrides: Mapping[str, Any], part: Part | None = None) -> Report:
    """With `$DAGSTER_HOME` the run shows in the UI. Raises what stopped it; a failed check is in the report."""
    run_id = str(uuid.uuid4())
    with _instance() as instance, closing(SettingsResource(path, overrides, part)) as resource:
        assets, quiet = build_assets(Corpus(path)), {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
        definitions = dg.Definitions(assets, jobs=[dg.define_asset_job("translate")], resources={"settings": resource})
        try:
            definitions.resolve_job_def("translate").execute_in_process(
                run_config=quiet, instance=instance, run_id=run_id
            )
        except StepFailure as failure:
            raise failure.error from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except FailedChecks:
            pass
    return read_report(Folder(resource.pipeline.settings.output), report_name(run_id, "json"))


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
