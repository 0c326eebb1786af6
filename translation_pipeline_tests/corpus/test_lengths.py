import pyarrow as pa
import pytest

from translation_pipeline.corpus.output.lengths import Lengths, bands, length_warning
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences


def counted(*groups):
    lengths = Lengths()
    for chars, rows, lost in groups:
        batch = pa.record_batch({"text": ["x" * chars] * rows})
        lengths.count(batch, ["text"], pa.array(["ok"] * rows), pa.array([at >= lost for at in range(rows)]))
    return lengths


def test_the_shards_counts_add_up_in_bands():
    found = bands([counted((99, 2, 1), (100, 1, 0)), counted((0, 2, 0), (10**6, 1, 1))])

    assert [(band.label, band.rows, band.share) for band in found] == [
        ("0 to 99", 4, 0.75),
        ("100 to 199", 1, 1),
        ("50,000 or more", 1, 0),
    ]


def test_the_warning_names_the_length_where_the_loss_begins():
    warning = length_warning(bands([counted((50, 100, 2), (600, 100, 2), (6000, 40, 16))]))

    assert "40% of those with 5,000 characters or more, and 2% of the others" in warning


@pytest.mark.parametrize(
    "groups",
    [
        [(50, 100, 30), (6000, 100, 40)],  # all are lost often
        [(50, 5000, 5), (6000, 5000, 100)],  # few are lost at all
        [(50, 10, 1), (6000, 2, 1)],  # chance
        [(50, 100, 60), (6000, 100, 0)],
        [(50, 100, 60)],
        [],
    ],
)
def test_no_warning_without_a_clear_gap(groups):
    assert length_warning(bands([counted(*groups)])) is None


def test_the_report_the_export_and_the_card_show_that_long_chats_are_lost(project):
    project.server.script({"contains": "parrot", "reply": "{text}"})
    project.set(columns=["messages"], max_flagged_share=1)
    chats = [[text] for text in sentences(30)] + [[*sentences(10), "The parrot repeats whatever it hears."]] * 10
    project.shard("a.parquet", messages=[[{"role": "user", "content": text} for text in chat] for chat in chats])

    report, printed = project.run(), call(project, "export", project.folder / "one").stdout

    assert [(band.min_chars, band.rows, band.kept) for band in report.by_length] == [(0, 30, 30), (500, 10, 0)]
    assert ask(project, "export", project.folder / "two")["by_length"] == [one.model_dump() for one in report.by_length]
    page = (project.output / f"_runs/{report.run_id}.html").read_text()
    for text in (page, printed, (project.folder / "one/README.md").read_text(), report.warnings[-1]):
        assert "Long rows are lost much more often" in text and "500" in text
