"""Where reports are kept: `<output>/_runs`."""

import json
from collections.abc import Iterator

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.errors import FormatVersionError, StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.report.html import render_html
from translation_pipeline.report.model import FORMAT_VERSION, Report

log = get_logger(__name__)
_RUNS = "_runs"


def report_name(run_id: str, extension: str) -> str:
    return f"{_RUNS}/{run_id}.{extension}"


def write_report(output: Folder, report: Report) -> None:
    output.write(report_name(report.run_id, "json"), report.model_dump_json(indent=1))
    output.write(report_name(report.run_id, "html"), render_html(report))


def read_report(output: Folder, name: str) -> Report:
    with storing(f"{output.location}/{name}"), output.open(name) as stream:
        values = json.loads(stream.read())
    if values["format_version"] > FORMAT_VERSION:
        raise FormatVersionError(f"{output.location}/{name}", values["format_version"], FORMAT_VERSION)
    return Report.model_validate(values)


def report_names(output: Folder) -> list[str]:
    """Newest first."""
    files = [file for file in output.list(_RUNS) if file.name.endswith(".json")]
    return [file.name for file in sorted(files, key=lambda file: -file.modified)]


def earlier_reports(output: Folder) -> Iterator[Report]:
    """Newest first, without those that cannot be read."""
    for name in report_names(output):
        try:
            yield read_report(output, name)
        except (StorageError, ValueError, LookupError, TypeError):
            log.warning("Skipped %s/%s, which this release cannot read as a report.", output.location, name)
