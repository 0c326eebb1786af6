"""`skip` by numbers and lengths, and `sample`."""

import pyarrow as pa
import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.cli.commands import call
from translation_pipeline_tests.project import sentences

pytestmark = pytest.mark.slow


def chosen(project):
    return {row["text"] for row in project.rows() if row["translation_status"] != "skipped"}


def test_rules_compare_numbers_and_lengths(project):
    chats = [[{"role": "user", "content": "x" * size}] * 2 for size in (1, 5, 6, 0)]
    columns = {
        "small": pa.array([0.7, 0.6, None, float("nan")], pa.float32()),
        "spelled": ["10", " 9 ", "", "1e2"],
        "meta": [{"score": one} for one in (3, 4, None, 2)],
        "chat": [*chats[:3], None],
    }
    project.shard("a.parquet", sentences(4), **columns)
    for rule, skipped in [
        ({"column": "small", "below": 0.7}, {1: "small is below 0.7"}),
        ({"column": "spelled", "above": 10}, {3: "spelled is above 10"}),
        ({"column": "meta.score", "below": 3}, {3: "meta.score is below 3"}),
        ({"column": "chat", "longer_than": 10}, {2: "chat is longer than 10"}),
        ({"column": "chat", "shorter_than": 10}, dict.fromkeys((0, 3), "chat is shorter than 10")),
    ]:
        project.set(skip=[rule])
        project.run()
        assert project.column("translation_notes") == [
            [f"skip: {skipped[at]}"] if at in skipped else [] for at in range(4)
        ]
    assert sorted(project.server.asked()) == sorted(sentences(4))


def test_a_value_that_is_no_number_stops_its_shard_and_destroys_nothing(project):
    project.shard("a.parquet", sentences(3), score=["1", "5", "n/a"])
    project.run()
    before = project.rows()
    project.set(skip=[{"column": "score", "below": 3}])

    result = call(project, "run")

    assert result.exit_code == 1 and project.rows() == before
    assert "a.parquet, row 3: score is 'n/a', which is not a number" in " ".join(result.output.split())
    project.set(skip=[{"column": "score", "equals": "n/a"}, {"column": "score", "below": 3}])
    assert project.run().rows.skipped == 2


@pytest.mark.parametrize(
    "values",
    [
        {"skip": [{"column": "a", "below": "high"}]},
        {"skip": [{"column": "a", "above": True}]},
        {"skip": [{"column": "a", "below": 1, "above": 2}]},
        {"sample": {"share": 10}},
    ],
)
def test_bad_settings_are_refused(project, values):
    project.set(**values)

    with pytest.raises(SettingsError, match=next(iter(values))):
        project.settings()
