import logging
from types import SimpleNamespace

import pytest

from translation_pipeline.dispatch.stats import Moment, StageStats
from translation_pipeline.pipeline import progress
from translation_pipeline_tests.project import sentences

pytestmark = pytest.mark.slow


@pytest.fixture
def clock(monkeypatch, caplog):
    """The ticker's time, which moves by `step` whenever it is read."""
    caplog.set_level(logging.INFO, "translation_pipeline")
    made = SimpleNamespace(now=1e9, step=0)

    def monotonic():
        made.now += made.step
        return made.now

    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=monotonic))
    return made


def test_a_line_comes_every_five_seconds_and_every_thirty_while_it_only_waits(clock, caplog):
    counting, waiting = progress.Ticker(), progress.Ticker()

    for second in range(1, 31):
        clock.now += 1
        counting.count("writing", second, 60, "rows")
        waiting.tick(lambda seconds: progress.Progress("draft", 0, None, "", f"{seconds:g}"))

    assert len(caplog.messages) == 7
    assert caplog.messages[0] == "writing: 5 of 60 rows; 0:00:55 left"
    assert caplog.messages[-1] == "draft: 30"


def estimates(done_by_second, total):
    left = progress.TimeLeft()
    said = (left.seconds(now, progress.Progress("", done, total, "")) for now, done in enumerate(done_by_second))
    return {now: seconds for now, seconds in enumerate(said) if seconds is not None}


def test_no_time_left_is_said_until_the_pace_is_steady():
    """One early reply in ten seconds would promise nearly five hours. The truth is two minutes."""
    done = [0] * 10 + [1, 1, 1, 2, 2, 4, 9] + list(range(24, 1700, 15))

    said = estimates(done, 1700)

    assert 17 < min(said) < 30
    assert all(0.7 < (now + seconds) / len(done) < 1.3 for now, seconds in said.items())


def test_no_time_left_is_said_before_each_slot_has_had_a_reply():
    stats = StageStats(asked=900, rows_read=9, first_request=1, timeline=[Moment(1, 0, 64, None)])
    left, said = progress.TimeLeft(), {}

    for second in range(1, 80):
        stats.outcomes["ok"] += 1
        said[second] = left.seconds(second, progress.stage_progress("draft", stats, 9, second))

    assert said[63] is None and said[79] == 900 - 79


def test_no_long_phase_of_a_run_is_silent(project, clock, caplog):
    clock.step = 30
    project.server.script(start=0.2, delay=0.2)
    project.shard("a.parquet", [*sentences(3), *[""] * 30_000])

    project.run()

    said = "\n".join(caplog.messages)
    for line in (
        "scanning: 0 of 1 shards",
        "of 30,003 rows; 3 segments to ask for so far",
        "draft: waiting for the server, ",
        "draft: 0 of 3 segments",
        "writing: ",
        "of 30,003 rows; 0:",
    ):
        assert line in said
