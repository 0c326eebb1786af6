"""The report's charts, as SVG to put inside a page. Each is None where there is nothing to draw."""

from collections.abc import Callable, Mapping
from itertools import cycle, pairwise
from xml.etree import ElementTree

import leather

from translation_pipeline.report.model import Report, StageReport
from translation_pipeline.report.scores import ScoresReport

Points = list[tuple[float, float]]
_WIDTH, _HEIGHT, _BAR_HEIGHT = 360, 240, 24  # a phone shows this width without shrinking the text
_COLOURS = ("#2f6fb5", "#d07a1e", "#3a9160", "#8a5bb3")  # by the stage's position
_NEUTRAL = "#7c8794"
_MOST_STEPS = 40
_MARGIN = 24  # of blank space that leather leaves, and we cut off


def time_spent(report: Report) -> str | None:
    bars = {
        f"{name}: {phase}": seconds
        for name, stage in report.stages.items()
        if stage.server_starts or stage.requests
        for phase, seconds in stage.phases.items()
    }
    if not bars:
        return None
    rest = max(report.seconds - report.publish_seconds - sum(bars.values()), 0)
    return _bars(bars | {"writing": report.publish_seconds, "other": rest}, _colours(report))


def rows_by_reason(report: Report) -> str | None:
    return _bars(report.reasons, {}) if report.reasons else None


def histogram(scores: ScoresReport) -> str:
    chart, step = leather.Chart(), scores.top / len(scores.histogram)
    edges = [(at * step, rows) for index, rows in enumerate(scores.histogram) for at in (index, index + 1)]
    chart.add_line([(0, 0), *edges, (scores.top, 0)], stroke_color=_COLOURS[0])
    chart.add_x_scale(0, scores.top)
    chart.add_y_scale(0, max(*scores.histogram, 4) * 1.05)
    chart.add_x_axis(tick_formatter=_tick)
    chart.add_y_axis(tick_formatter=_tick)
    return _svg(chart, _HEIGHT)


def token_rate(report: Report) -> str | None:
    return _lines(report, _token_rates)


def slots_in_use(report: Report) -> str | None:
    return _lines(report, lambda stage: [(one.seconds, one.slots_in_use) for one in stage.timeline])


def gpu_memory(report: Report) -> str | None:
    return _lines(report, lambda stage: [(at.seconds, at.gpu_gib) for at in stage.timeline if at.gpu_gib is not None])


def _token_rates(stage: StageReport) -> Points:
    """Tokens count when their reply ends, often a batch at once. So each step runs from one reply to a later one."""
    busy = [moment for moment in stage.timeline if moment.slots_in_use or moment.generation_tokens]
    shortest = max(stage.translating_seconds / _MOST_STEPS, stage.latency_p50_seconds / 2, 1)
    marks = busy[:1]
    for before, now in pairwise(busy):
        is_apart = marks[-1].seconds + shortest <= now.seconds <= busy[-1].seconds - shortest
        if now is busy[-1] or (is_apart and now.generation_tokens > before.generation_tokens):
            marks.append(now)
    return [
        (end.seconds, (now.generation_tokens - then.generation_tokens) / (now.seconds - then.seconds))
        for then, now in pairwise(marks)
        for end in (then, now)
    ]


def _lines(report: Report, points_of: Callable[[StageReport], Points]) -> str | None:
    lines = {name: points for name, stage in report.stages.items() if len(points := points_of(stage)) > 1}
    highest = max((value for points in lines.values() for _, value in points), default=0)
    if not highest:
        return None
    chart = leather.Chart()
    for name, points in lines.items():
        chart.add_line(points, name=name, stroke_color=_colours(report)[name])
    chart.add_x_scale(0, max(report.seconds, *(points[-1][0] for points in lines.values())))
    chart.add_y_scale(0, highest * 1.05)
    chart.add_x_axis(name="seconds since the run began", tick_formatter=_tick)
    chart.add_y_axis(tick_formatter=_tick)
    return _svg(chart, _HEIGHT)


def _colours(report: Report) -> dict[str, str]:
    return dict(zip(report.stages, cycle(_COLOURS)))


def _bars(values: Mapping[str, float], colours: Mapping[str, str]) -> str:
    chart = leather.Chart()
    bars = [(value, label) for label, value in values.items()]
    chart.add_bars(bars, fill_color=lambda bar: colours.get(bar.y.partition(":")[0], _NEUTRAL))
    chart.add_x_scale(0, max(*values.values(), 1))
    chart.add_x_axis(tick_formatter=_tick)
    return _svg(chart, 90 + _BAR_HEIGHT * len(values))


def _tick(value: float, index: int, count: int) -> str:
    return f"{float(value):,.2f}".rstrip("0").rstrip(".")


def _svg(chart: leather.Chart, height: int) -> str:
    drawing = ElementTree.Element("svg", viewBox=f"0 {_MARGIN / 2} {_WIDTH} {height - _MARGIN}", role="img")
    drawing.append(chart.to_svg_group(_WIDTH, height))
    return ElementTree.tostring(drawing, encoding="unicode")
