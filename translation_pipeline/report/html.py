"""The report as one page that needs no network."""

import jinja2

from translation_pipeline.report.model import Report


def render_html(report: Report) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return pages.get_template("report.html.jinja").render(report=report)
