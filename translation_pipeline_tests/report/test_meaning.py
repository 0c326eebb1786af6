"""The verdict on the corpus."""

import json

import pytest

from translation_pipeline.report.html import render_markdown
from translation_pipeline_tests.cli.commands import call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.server import verdict

pytestmark = pytest.mark.slow


def said(result):
    return " ".join(result.output.split())


def test_a_bad_sample_fails_the_run_and_the_export_and_all_give_the_same_figure(project, tmp_path):
    project.add_judge({"reply": verdict(40)}, share=0.1)
    project.shard("a.parquet", sentences(60))

    ran, refused = call(project, "run"), call(project, "export", tmp_path / "data")
    forced = call(project, "export", tmp_path / "data", "--allow-unfit")

    (report,) = project.reports()
    (reading,), summary = report["meaning"]["readings"], report["meaning"]["summary"]
    assert report["rows"]["flagged"] == reading["bad"] == reading["rows"] == len(project.judge.asked()) < 15
    assert (ran.exit_code, refused.exit_code, forced.exit_code, report["status"]) == (1, 1, 0, "failed")
    assert "100.0% of the ok rows" in summary and "not fit" in summary and "--allow-unfit" in said(refused)
    page, card = (project.output / f"_runs/{report['run_id']}.html").read_text(), tmp_path / "data/README.md"
    assert all(summary in text for text in (said(ran), said(refused), said(forced), page, card.read_text()))
    assert "--allow-unfit" in card.read_text()


@pytest.mark.parametrize(("share", "words"), [(1, "Every ok row was read by the judge"), (0.5, "An estimated")])
def test_the_interval_holds_the_share_of_bad_rows_among_the_ok_ones(project, share, words):
    project.add_judge({"contains": "harbour", "reply": verdict(40)}, share=share)
    project.set(max_flagged_share=0.4)
    project.shard("a.parquet", [*sentences(80), None])

    report = project.run()

    bad = ["harbour" in (row["text"] or "") for row in project.rows() if row["translation_status"] == "ok"]
    (reading,) = report.meaning.readings
    assert reading.share.low <= sum(bad) / len(bad) <= reading.share.high < 0.3
    assert report.status == "succeeded" and words in report.meaning.summary in render_markdown(report)


def test_without_a_reader_it_says_so_and_a_reviewers_sample_counts(project):
    project.shard("a.parquet", sentences(40))
    report = project.run()
    assert report.meaning.summary.startswith("Meaning was not checked")
    decided = {"drop": True, "decision": "dropped", "sample": report.signature}
    lines = (json.dumps({"source": one, "row": f"{at:016x}"} | decided) for at, one in enumerate(sentences(6)))
    (project.folder / "corrections.jsonl").write_text("\n".join(lines))

    report = project.run()

    assert report.status == "failed" and "a reviewer found 6 of 6 rows bad" in report.error


def test_the_card_gives_the_recipe_the_glossary_and_who_mended_rows(project, tmp_path):
    (project.folder / "terms.csv").write_text("zebra|mule,シマウマ\n")
    project.add_refiner(instructions="Be <b>plain</b>.")
    project.refiner.script({"contains": "1", "reply": "{text}"}, polish=True)
    project.set(glossary="terms.csv")
    project.shard("a.parquet", sentences(3))
    project.run()

    call(project, "export", tmp_path / "data")

    card = (tmp_path / "data/README.md").read_text()
    expected = ("Meaning was not checked", "instructions: `Be <b>plain</b>.`", "- `zebra|mule`: `シマウマ`")
    assert [one for one in (*expected, "A second model changed 2 rows") if one not in card] == []
