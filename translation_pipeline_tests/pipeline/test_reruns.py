"""What a second run costs: rows that are copied, servers that wait for work, and time that is shared."""

import random
import time

import pytest

from translation_pipeline import text
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import read_footer
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline_tests.cli.commands import mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


@pytest.fixture
def segmented(monkeypatch):
    texts, segment = [], text.segment_text
    monkeypatch.setattr(text, "segment_text", lambda source, options: texts.append(source) or segment(source, options))
    return texts


def test_only_the_new_rows_of_a_changed_shard_are_segmented(project, segmented, monkeypatch):
    monkeypatch.setattr("translation_pipeline.corpus.output.written_rows._WINDOW_ROWS", 300)
    texts, new = [*sentences(3), *map(str, range(2000))], sentences(3, first=3)
    project.shard("a.parquet", texts)
    project.run()
    changed = [new[0], *texts[:500], *texts[700:1200], new[1], *texts[1201:], texts[-1], new[2]]
    project.shard("a.parquet", changed, id=list(range(len(changed))))
    segmented.clear()

    report = project.run()

    assert set(new) <= set(segmented) <= {*new, texts[-1]} and report.rows_copied >= len(changed) - 4
    assert project.column() == list(map(translate, changed)) and project.column("id") == list(range(len(changed)))


@pytest.mark.parametrize(("has_row_to_retry", "rows_copied"), [(True, 7), (False, 8)])
def test_a_shard_with_copied_rows_equals_one_that_is_written_afresh(project, has_row_to_retry, rows_copied):
    def written():
        footer = read_footer(Folder(str(project.output)), "a.parquet")
        return project.rows(), footer.model_dump(exclude={"rows_to_retry"})

    project.add_refiner()
    project.add_scorer()
    project.set(columns=["text", "chat"], skip=[{"column": "id", "equals": 2}])
    texts = [*mixed_texts(project), *sentences(6, first=10)]
    texts[5] = texts[5] if has_row_to_retry else "Write a sentence in which every word begins with the letter B."
    rows = [{"id": n, "text": one, "chat": [{"role": "user", "content": texts[n % 3]}]} for n, one in enumerate(texts)]
    project.shard("a.parquet", **{key: [row[key] for row in rows[:9]] for key in rows[0]})
    project.run()
    random.Random(0).shuffle(rows)
    project.shard("a.parquet", **{key: [row[key] for row in rows] for key in rows[0]})

    assert project.run().rows_copied == rows_copied
    copied = written()
    (project.output / "a.parquet").unlink()
    project.run()
    assert written() == copied


@pytest.fixture
def slow_reading(monkeypatch):
    """Returns the times at which rows were read."""
    times, segmented = [], Pipeline.row

    def slowly(pipeline, source, *others):
        if source.cells["text"].value.isdigit():
            time.sleep(0.004)
            times.append(time.time())
        return segmented(pipeline, source, *others)

    monkeypatch.setattr(Pipeline, "row", slowly)
    return times


def test_a_server_for_one_new_row_starts_once_the_known_rows_are_read(project, slow_reading):
    project.shard("a.parquet", [*sentences(1), *map(str, range(50))])

    project.run()

    (start,) = project.server.events("start")
    assert start["time"] > slow_reading[49] and project.column()[0] == translate(sentences(1)[0])


@pytest.mark.integration
def test_a_server_that_reading_cannot_feed_is_ended_until_the_rest_is_found(project, slow_reading, monkeypatch):
    monkeypatch.setattr("translation_pipeline.pipeline.requests.feeding._ENOUGH", 10)
    monkeypatch.setattr("translation_pipeline.dispatch.stats.StageStats.restart_seconds", 0)
    texts = [*sentences(12), *map(str, range(2500)), *sentences(12, first=12), *map(str, range(10)), *sentences(12)]
    project.shard("a.parquet", texts)

    draft = project.run().stages["draft"]

    first, second = project.server.events("start")
    assert first["time"] < slow_reading[2499] and second["time"] > slow_reading[2509]
    assert sorted(project.server.asked()) == sorted(sentences(24)) and project.column() == list(map(translate, texts))
    assert draft.translating_seconds < slow_reading[2499] - slow_reading[1250]


@pytest.mark.integration
def test_with_several_stages_each_run_within_its_time_finishes_shards(project):
    project.add_refiner(server={"max_num_seqs": 1})
    project.set(max_gpu_minutes=10 / 60, draft={"server": {"max_num_seqs": 1}})
    project.server.script(delay=0.5)
    project.refiner.script(delay=0.5, polish=True)
    for shard in range(12):
        project.shard(f"{shard:02}.parquet", sentences(2, first=2 * shard))

    reports = [project.run(), project.run()]

    assert all(report.shards.written and report.status == "incomplete" for report in reports)
    assert all(report.reached_max_gpu_minutes for report in reports)
    assert all(9.9 < sum(stage.server_seconds for stage in report.stages.values()) < 12 for report in reports)


def test_time_that_a_later_stage_leaves_goes_to_another_round(project):
    project.add_refiner(only="doubted")
    project.set(max_gpu_minutes=10)
    project.shard("b.parquet", sentences(2))
    project.run()
    project.shard("a.parquet", sentences(2))
    project.shard("c.parquet", sentences(2, first=2))

    report = project.run()

    assert (report.status, report.shards.written, report.reached_max_gpu_minutes) == ("succeeded", 2, False)
