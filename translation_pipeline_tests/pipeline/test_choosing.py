"""`skip` by numbers and lengths, and `sample`."""

import shutil
from itertools import pairwise

import pandas
import pyarrow as pa
import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.cli.commands import ask, call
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


def test_a_sample_goes_by_the_texts_and_is_paid_for_once(project):
    texts, samples = sentences(60), {}
    project.shard("a.parquet", texts)
    project.add_refiner()
    project.add_judge(share=0.5)
    for share in (0.2, 0.6, 0.2, 0.1, 0.6, 0.3, 1):
        project.set(sample={"share": share})
        shutil.rmtree(project.output / "_memory", ignore_errors=True)
        planned, before = ask(project, "plan")["stages"]["draft"]["to_translate"], len(project.server.asked())
        project.run()
        assert samples.setdefault(share, project.rows()) == project.rows()
        assert len(project.server.asked()) - before == planned
        assert all((row["text_ja"] is None) == (row["translation_status"] == "skipped") for row in project.rows())
    sets = [{row["text"] for row in samples[share] if row["text_ja"]} for share in sorted(samples)]
    assert all(smaller < larger for smaller, larger in pairwise(sets))
    assert 25 < len(sets[-2]) < 47 and sorted(project.server.asked()) == sorted(texts)
    assert len(project.refiner.asked()) == 60 and len(set(judged := project.judge.asked())) == len(judged)
    assert len(pandas.read_parquet(project.output)) == 60 and len(list(project.output.rglob("*.rows"))) == 1

    (project.input / "a.parquet").unlink()
    project.shard("b.parquet", texts[::-1], id=range(60))
    project.set(sample={"share": 0.3}, output="other", refine=None, judge=None)
    project.output = project.folder / "other"
    project.run()
    assert chosen(project) == sets[2]
    project.set(sample={"seed": 1})
    project.run()
    assert chosen(project) != sets[2]


@pytest.mark.parametrize("way", ["score", "language_bound", "drop"])
def test_whatever_skips_a_row_keeps_its_translation(project, way):
    texts = ["Write a poem about the sea in which every line rhymes.", *sentences(2)]
    project.set(skip=[{"column": "score", "below": 3}] * (way == "score"), language_bound="ignore")
    project.shard("a.parquet", texts, score=[5, 5, 5])
    project.run()
    before = project.rows(), project.server.asked()
    for skips in (True, False):
        project.shard("a.parquet", texts, score=[1 if skips and way == "score" else 5, 5, 5])
        project.set(language_bound="skip" if skips and way == "language_bound" else "ignore")
        drop = f'{{"source": "{texts[0]}", "drop": true}}\n'
        (project.folder / "corrections.jsonl").write_text(drop * (skips and way == "drop"))
        shutil.rmtree(project.output / "_memory")
        assert project.run().rows.skipped == skips

    assert (project.rows(), project.server.asked()) == before
