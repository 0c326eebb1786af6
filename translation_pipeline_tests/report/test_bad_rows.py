import html
import re
import shlex

import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline.report import bad_rows
from translation_pipeline_tests.cli.commands import FAILED, FLAGGED, call, mixed_texts
from translation_pipeline_tests.project import sentences

SYSTEM = "You are a careful assistant who answers in 2 short sentences."
FERRY = "The ferry near the bridge leaves at noon on 2 days of the week."


def page(project, report):
    return (project.folder / report.file("html")).read_text()


def chat(*texts):
    roles = ("system", *("user", "assistant") * len(texts))
    return [{"role": role, "content": text} for role, text in zip(roles, (SYSTEM, *texts), strict=False)]


def test_every_runs_report_lists_the_bad_rows_of_the_corpus(project):
    mixed_texts(project)
    project.set(max_flagged_share=0.1)
    project.shard("a.parquet", [*sentences(2), *(f"{FLAGGED} It has {count} words." for count in range(9))])
    project.shard("b.parquet", [FAILED])

    first, *_, idle = (project.run() for _ in range(4))
    project.server.script(start="die")
    project.shard("c.parquet", sentences(1, first=5))
    with pytest.raises(ServerError):
        project.run()

    assert (idle.status, idle.rows_written, idle.bad_rows) == ("failed", 0, first.bad_rows)
    assert project.reports()[-1]["bad_rows"] == idle.bad_rows.model_dump()
    found = [(row.shard, row.row, row.notes[0].partition(":")[0]) for row in idle.bad_rows.listed]
    assert found == [("b.parquet", 0, "empty"), *(("a.parquet", row, "echo") for row in range(2, 11))]
    table = page(project, idle).partition('id="bad-rows"')[2].partition("</table>")[0]
    assert table.count("<tr>") == 11 and "It has 8 words." in table and FAILED in table


def test_past_the_limit_it_counts_the_rest_and_its_command_works_after_an_override(project, monkeypatch):
    monkeypatch.setattr(bad_rows, "_MOST_ROWS", 2)
    mixed_texts(project)
    project.shard("other/a.parquet", about=[{"title": f"{FLAGGED} It has {count} words."} for count in range(5)])

    report = project.run({"input": "corpus/other", "output": "it's here", "columns": ["about.title"]})

    shown = html.unescape(page(project, report))
    assert "2 rows shown, and there are 3 more." in shown
    _, *words = shlex.split(re.search(r"<code>(translation-pipeline rows .*?)</code>", shown)[1])
    listed = call(project, *words).output
    assert "5 rows." in listed and "It has 4 words." in listed
    assert "is not a run's JSON report" in call(project, "rows", "--report", report.file("html")).output


def test_the_report_and_rows_show_the_text_that_is_flagged(project):
    project.server.script(
        {"contains": "parrot", "reply": "{text}"},
        {"contains": "ferry", "reply": "橋の近くのフェリーは週に77日、正午に出ます。"},
        {"contains": "monk", "reply": ""},
    )
    project.set(max_flagged_share=1, max_failed_share=1, draft={"pack": False})
    question, *others = sentences(31)
    long = "\n\n".join([*others, FERRY, "Go home."])
    project.shard("a.parquet", [chat(FAILED), chat(question, FLAGGED, "Go home."), chat(question, long)])

    listed, printed = project.run().bad_rows.listed, call(project, "rows").output

    assert [[one.source for one in row.passages] for row in listed] == [[FAILED], [FLAGGED], [FERRY]]
    assert "77" in listed[2].passages[0].translation
    assert all(text in printed for text in (FAILED, FLAGGED, FERRY)) and SYSTEM not in printed


def test_the_page_shows_the_runs_warnings(project):
    project.shard("a.parquet", ["1"])
    for name in ("<b>.xlsx", "notes.doc"):
        (project.input / name).write_text("text")

    shown = page(project, project.run())

    assert "succeeded, with 1 warning</span>" in shown and "Skipped 2 files: &lt;b&gt;.xlsx is not" in shown
