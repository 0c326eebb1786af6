"""The report as one page that needs no network, and as Markdown."""

from functools import cache

import jinja2

from translation_pipeline.corpus.output.lengths import length_warning
from translation_pipeline.report import charts
from translation_pipeline.report.bad_rows import rows_command
from translation_pipeline.report.model import Report
from translation_pipeline.report.plain_text import markdown_text, printable
from translation_pipeline.units import counted, duration


def render_html(report: Report) -> str:
    drawn = {
        "Where the time went, in seconds": charts.time_spent(report),
        "Generated tokens per second": charts.token_rate(report),
        "Slots in use": charts.slots_in_use(report),
        "GPU memory in use, GiB": charts.gpu_memory(report),
    }
    return template("report.html.jinja").render(
        report=report,
        histogram=charts.histogram,
        stages=report.enabled_stages,
        charts={title: svg for title, svg in drawn.items() if svg},
        reasons_chart=charts.rows_by_reason(report),
        has_drafts=any(one.draft is not None for one in report.samples),
        length_warning=length_warning(report.by_length),
        rows_command=rows_command,
    )


def render_markdown(report: Report) -> str:
    """For Dagster's UI, which can open no file."""
    return template("report.md.jinja").render(report=report, rows_command=rows_command)


@cache
def template(name: str) -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=name.endswith(".html.jinja"),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "duration": duration,
        "counted": counted,
        "printable": printable,
        "text": markdown_text,
        "whole": "{:,.0f}".format,
    }
    return pages.get_template(name)
