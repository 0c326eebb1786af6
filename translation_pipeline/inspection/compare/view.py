"""A comparison in words and tables, for the terminal and for its page."""

from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.inspection.compare.comparison import Comparison
from translation_pipeline.inspection.compare.measures import SIGNIFICANCE, Measure
from translation_pipeline.report.html import template
from translation_pipeline.units import counted, duration

Table = list[list[str]]  # the first row is the heading
_FORMATS = {"ok": ".1%", "not failed": ".1%"} | {name: ".3f" for name, one in SCORE_COLUMNS.items() if one.top == 1}


def conclusion(result: Comparison) -> str:
    def wins(side: str) -> str:
        return ", ".join(f"{one.name} ({_p(one)})" for one in result.measures if one.better == side)

    a, b, rows = f"A ({result.a.settings})", f"B ({result.b.settings})", counted(result.rows, "row")
    if not result.rows_differing:
        return f"{a} and {b} gave the same translations of {rows}."
    return {
        "a": f"On {rows}, {a} is better: {wins('a')}.",
        "b": f"On {rows}, {b} is better: {wins('b')}.",
        "mixed": f"On {rows}, {a} is better by {wins('a')}, and {b} by {wins('b')}.",
        "undecided": f"On {rows}, no difference is beyond chance (p < {SIGNIFICANCE}). A larger --sample may show one.",
    }[result.better]


def tables(result: Comparison) -> dict[str, Table]:
    measures = [["measure", "rows", "A", "B", "B − A (95% interval)", "higher in A / B", "p"]]
    for one in result.measures:
        gap, low, high = (
            figure(one.name, x, "+") for x in (one.difference.value, one.difference.low, one.difference.high)
        )
        means = figure(one.name, one.a), figure(one.name, one.b)
        higher = f"{one.rows_a_higher:,} / {one.rows_b_higher:,}"
        measures.append(
            [one.name, f"{one.rows:,}", *means, f"{gap} ({low} to {high})", higher, _p(one)[2:].lstrip("= ")]
        )
    statuses = [["", "settings", "ok", "flagged", "failed"]]
    costs = [["", "stage", "model", "from memory", "tokens in / out", "server (start-up)", "GPU"]]
    for letter, side in (("A", result.a), ("B", result.b)):
        statuses.append([letter, side.settings, *(f"{count:,}" for count in side.statuses.values())])
        for name, cost in side.stages.items():
            tokens = "—" if cost.prompt_tokens is None else f"{cost.prompt_tokens:,} / {cost.generation_tokens:,}"
            time = f"{duration(cost.server_seconds)} ({duration(cost.startup_seconds)})"
            gpu = "—" if cost.gpu_seconds is None else duration(cost.gpu_seconds)
            costs.append([letter, name, cost.model, f"{cost.memory_hits:,} of {cost.segments:,}", tokens, time, gpu])
    return {"Statuses": statuses, "Measures": measures, "Cost of this run": costs}


def render_page(result: Comparison) -> str:
    page = template("comparison.html.jinja")
    return page.render(result=result, conclusion=conclusion(result), tables=tables(result), figure=figure)


def figure(measure: str, value: float, sign: str = "") -> str:
    return format(value, sign + _FORMATS.get(measure, ".1f"))


def _p(measure: Measure) -> str:
    return "p < 0.001" if measure.p_value < 0.001 else f"p = {measure.p_value:.3f}"
