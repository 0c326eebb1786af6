import asyncio

import pytest

from translation_pipeline.dispatch.session import ServerFault, ServerSession
from translation_pipeline.errors import QualityError, ServerError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_back_off")]


def assert_all_right(project, texts):
    assert project.column() == [translate(text) for text in texts]
    assert set(project.column("translation_status")) == {"ok"}
    assert not project.server.living()


@pytest.mark.integration
def test_600_rows_survive_a_500_on_every_17th_request_a_crash_and_a_stall(project):
    project.server.script(
        {"life": 1, "nth": 200, "do": "crash"}, {"life": 2, "nth": 200, "do": "stall"}, {"every": 17, "status": 500}
    )
    project.set_server(stall_timeout=2)
    project.shard("a.parquet", texts := sentences(600))

    draft = project.run().stages["draft"]

    assert_all_right(project, texts)
    assert (draft.server_starts, draft.restarts) == (3, 2)
    assert draft.retries >= 30


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 502}, {"status": 503}, {"do": "drop"}, {"do": "garble"}])
def test_a_sporadic_fault_is_retried_without_a_restart(project, fault):
    project.server.script({"every": 7, **fault})
    project.shard("a.parquet", texts := sentences(40))

    assert project.run().stages["draft"].server_starts == 1
    assert_all_right(project, texts)


def test_a_long_run_of_429s_blames_no_row(project):
    project.server.script({"contains": "week 0 ", "times": 30, "status": 429})
    project.shard("a.parquet", texts := sentences(3))
    project.run()

    assert_all_right(project, texts)


@pytest.mark.parametrize("failures", [57, 64, 90, 98])
@pytest.mark.parametrize("own_server", [True, False])
@pytest.mark.integration
def test_an_outage_of_any_length_blames_no_row(project, resident, failures, own_server):
    project.server.script({"life": 1, "after": 5, "status": 503, "times": failures})
    project.set_server(url=None if own_server else resident())
    project.shard("a.parquet", sentences(40))

    assert project.run().rows.ok == 40


def test_a_server_that_refuses_everything_fails_the_run_and_no_row(project):
    project.server.script({"status": 400})
    project.shard("a.parquet", texts := sentences(100))
    for _ in range(3):
        with pytest.raises(ServerError, match="refuses every request: HTTP 400"):
            project.run()
    project.server.script()
    project.run()

    assert_all_right(project, texts)


@pytest.mark.timeout(60)
def test_a_crash_at_the_moment_of_ending_starts_no_server(project, monkeypatch):
    async def exits_when_cancelled(_):
        try:
            await asyncio.Future()
        finally:
            raise ServerFault("has exited")

    monkeypatch.setattr(ServerSession, "watch_exit", exits_when_cancelled)
    project.shard("a.parquet", texts := sentences(2))

    assert project.run().stages["draft"].server_starts == 1
    assert_all_right(project, texts)


@pytest.mark.integration
def test_a_slow_server_that_counts_tokens_is_no_stall(project):
    project.server.script(delay=4)
    project.set_server(stall_timeout=1.5)
    project.shard("a.parquet", sentences(2))

    assert project.run().stages["draft"].restarts == 0


def test_a_request_that_hangs_is_sent_again_after_request_timeout(project):
    project.server.script({"nth": 1, "do": "hang"})
    project.set_server(request_timeout=1)
    project.shard("a.parquet", texts := sentences(3))

    assert project.run().stages["draft"].restarts == 0
    assert_all_right(project, texts)


@pytest.mark.parametrize("fault", [{"status": 500}, {"do": "crash"}])
@pytest.mark.parametrize("replies", [0, 1, 5])
@pytest.mark.integration
def test_futile_restarts_are_bounded_and_blame_no_row(project, fault, replies):
    project.server.script({"after": replies, **fault})
    project.set_server(max_restarts=3)
    project.shard("a.parquet", texts := sentences(60))

    with pytest.raises(ServerError, match="3 restarts"):
        project.run()

    assert len(project.server.events("start")) == 4
    assert not project.rows()
    assert project.reports()[0]["status"] == "failed"
    assert project.reports()[0]["stages"]["draft"]["outcomes"]["failed"] == 0
    project.server.script()
    project.run()
    assert_all_right(project, texts)


@pytest.mark.parametrize(
    ("fault", "slots"), [({"do": "crash"}, 8), ({"do": "crash"}, 40), ({"do": "stall"}, 8), ({"status": 500}, 8)]
)
@pytest.mark.integration
def test_a_text_that_always_breaks_the_server_fails_alone(project, fault, slots):
    project.server.script({"contains": "week 13 ", **fault}, delay=0.01)
    project.set_server(stall_timeout=1.5, max_num_seqs=slots)
    project.shard("a.parquet", texts := sentences(50))

    report = project.run()

    assert project.column() == [None if number == 13 else translate(text) for number, text in enumerate(texts)]
    assert project.rows()[13]["translation_notes"][0].startswith("server: ")
    assert (report.rows.failed, report.rows.ok) == (1, 49)


def test_several_such_texts_do_not_use_up_the_restarts(project):
    project.server.script(*({"contains": f"week {number} ", "do": "crash"} for number in (3, 4, 20)))
    project.shard("a.parquet", sentences(30))
    project.run()

    assert [number for number, text in enumerate(project.column()) if text is None] == [3, 4, 20]


@pytest.mark.parametrize(("status", "message"), [(401, "refuses the API key"), (404, "does not serve the model")])
def test_an_error_that_no_retry_mends_fails_the_run_at_once(project, status, message):
    project.server.script({"status": status})
    project.shard("a.parquet", sentences(50))

    with pytest.raises(ServerError, match=message):
        project.run()

    assert len(project.server.asked()) <= 8
    assert len(project.server.events("start")) == 1
    assert not project.server.living()


def test_a_failed_row_keeps_its_place_and_is_tried_in_three_runs(project):
    project.server.script({"contains": "week 2 ", "status": 400})
    project.shard("a.parquet", texts := sentences(5))

    first = project.run()

    assert project.column("translation_status") == ["ok", "ok", "failed", "ok", "ok"]
    assert project.column()[2] is None
    assert (first.status, first.reasons) == ("failed", {"server": 1})
    assert [project.run().stages["draft"].server_starts for _ in range(3)] == [1, 1, 0]
    assert project.server.asked(life=2) == [texts[2]]
    project.server.script()
    project.set(retry_failed=True)
    assert project.run().status == "succeeded"
    assert_all_right(project, texts)


def test_the_shares_are_of_the_whole_corpus(project):
    project.set(max_failed_share=0.1)
    project.shard("a.parquet", sentences(19))
    project.run()
    project.server.script({"status": 400})
    project.shard("b.parquet", sentences(1, first=19))

    report = project.run()

    assert (report.status, report.rows.failed, report.rows.total) == ("succeeded", 1, 20)


@pytest.mark.integration
def test_mostly_bad_replies_stop_the_run_early_and_are_not_remembered(project):
    project.server.script({"reply": "{text}"})
    project.shard("a.parquet", texts := sentences(1000))

    with pytest.raises(QualityError, match="200 of the first 200") as stopped:
        project.run()

    assert str(stopped.value).count("source: 'The ") == 3
    assert len(set(project.server.asked())) < 300
    project.server.script()
    project.run()
    assert_all_right(project, texts)


def test_with_both_shares_at_1_bad_replies_stop_nothing(project):
    project.server.script({"reply": ""})
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", sentences(220))

    report = project.run()

    assert (report.status, report.rows.failed) == ("succeeded", 220)


def test_a_restart_that_dies_while_starting_is_tried_again(project):
    project.server.script({"life": 1, "nth": 3, "do": "crash"}, dies_in_lives=[2, 3])
    project.shard("a.parquet", sentences(5))

    report = project.run()

    assert (report.rows.ok, report.stages["draft"].restarts) == (5, 3)


def test_restarts_that_all_die_while_starting_end_the_run_with_the_log(project):
    project.server.script({"do": "crash"}, dies_in_lives=[2, 3])
    project.set_server(max_restarts=2)
    project.shard("a.parquet", sentences(5))

    with pytest.raises(ServerError, match=r"(?s)exited during start-up, and 2 restarts.*the weights are unreadable"):
        project.run()

    assert len(project.server.events("start")) == 3 and not project.server.living()
