"""What the output's asset shows of the corpus's scores."""

from typing import Any

import dagster as dg
import pandas as pd

from translation_pipeline.report.meaning import Meaning
from translation_pipeline.report.plain_text import markdown_text
from translation_pipeline.report.scores import ScoresReport

_BAR_CHARS = 30


def of_meaning(meaning: Meaning) -> dict[str, Any]:
    shown: dict[str, Any] = {"meaning": meaning.summary}
    for worst in meaning.readings[:1]:
        shown |= {"meaning_bad_share": worst.share.value, "meaning_sample_rows": worst.rows}
    return shown


def of_scores(reports: dict[str, ScoresReport]) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for name, scores in reports.items():
        own = {"rows": scores.rows, "rows_flagged": scores.doubted, "rows_unanswered": scores.unanswered}
        shown |= {f"{name}_{key}": value for key, value in own.items()} | {f"{name}_summary": str(scores)}
        if scores.rows:
            shown[f"{name}_mean"] = scores.mean
            shown[f"{name}_distribution"] = dg.MetadataValue.md(_distribution(scores))
            shown[f"{name}_lowest_rows"] = dg.MetadataValue.md(_lowest(scores))
    return shown


def _distribution(scores: ScoresReport) -> str:
    step, most = scores.top / len(scores.histogram), max(scores.histogram)
    bins = (
        {"from": f"{index * step:g}", "rows": rows, "": "█" * round(_BAR_CHARS * rows / most)}
        for index, rows in enumerate(scores.histogram)
    )
    return str(pd.DataFrame(bins).to_markdown(index=False, disable_numparse=True))


def _lowest(scores: ScoresReport) -> str:
    rows = pd.DataFrame(
        {"score": f"{row.score:.3g}", "row": f"{row.shard}, row {row.row}", "source": row.source}
        | {"translation": row.translation, "notes": "; ".join(row.notes)}
        for row in scores.lowest
    )
    return str(rows.map(markdown_text).to_markdown(index=False, disable_numparse=True))
