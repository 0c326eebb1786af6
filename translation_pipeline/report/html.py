"""The report as one page that needs no network."""

from functools import cache

import jinja2

from translation_pipeline.report import charts
from translation_pipeline.report.model import Report
from translation_pipeline.report.plain_text import printable
from translation_pipeline.units import counted, duration


def render_html(report: Report) -> str:
    drawn = {
        "Where the time went, in seconds": charts.time_spent(report),
        "Generated tokens per second": charts.token_rate(report),
        "Slots in use": charts.slots_in_use(report),
        "GPU memory in use, GiB": charts.gpu_memory(report),
        "Rows with a note, by reason": charts.rows_by_reason(report),
    }
    return _template().render(
        report=report,
        stages=report.enabled_stages,
        charts={title: svg for title, svg in drawn.items() if svg},
    )


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"duration": duration, "counted": counted, "printable": printable, "whole": "{:,.0f}".format}
    return pages.get_template("report.html.jinja")
