"""Where reports are kept: `<output>/_runs`."""

import json
from collections.abc import Iterator
from pathlib import Path

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.errors import FormatVersionError, SettingsError, StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.report.html import render_html
from translation_pipeline.report.model import FORMAT_VERSION, RUNS_FOLDER, Report, report_name
from translation_pipeline.settings import Settings, load_settings

log = get_logger(__name__)


def write_report(output: Folder, report: Report) -> None:
    output.write(report_name(report.run_id, "json"), report.model_dump_json(indent=1))
    output.write(report_name(report.run_id, "html"), render_html(report))


def read_report(output: Folder, name: str) -> Report:
    with storing(f"{output.location}/{name}"), output.open(name) as stream:
        values = json.loads(stream.read())
    if values["format_version"] > FORMAT_VERSION:
        raise FormatVersionError(f"{output.location}/{name}", values["format_version"], FORMAT_VERSION)
    return Report.model_validate(values)


def settings_of_report(file: str) -> Settings:
    """As far as they say how to read its output."""
    try:
        values = read_report(*Folder(file if "://" in file else str(Path(file).absolute())).parent()).settings
    except (ValueError, LookupError, TypeError):
        raise SettingsError(f"--report: {file} is not a run's JSON report.") from None
    if not values:
        raise SettingsError(f"--report: {file} is from an earlier release, and holds no settings. Use --config.")
    return load_settings(values)


def report_names(output: Folder) -> list[str]:
    """Newest first."""
    files = [file for file in output.list(RUNS_FOLDER) if file.name.endswith(".json")]
    return [file.name for file in sorted(files, key=lambda file: -file.modified)]


def earlier_reports(output: Folder) -> Iterator[Report]:
    """Newest first, without those that cannot be read."""
    for name in report_names(output):
        try:
            yield read_report(output, name)
        except (StorageError, ValueError, LookupError, TypeError):
            log.warning("Skipped %s/%s, which this release cannot read as a report.", output.location, name)
