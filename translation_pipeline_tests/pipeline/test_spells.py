"""Faults of the server that no single reply shows."""

import random
import sqlite3
from contextlib import closing

import pytest

from translation_pipeline.errors import QualityError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

NOTICE = "ただいまメンテナンス中です。しばらくしてから、もう一度お試しください。"
_WORDS = "harbour garden window teacher river market letter winter station bridge orchard lantern meadow kitchen"
UNLIKE = [
    "Farmers expect a poor harvest after this dry summer.",
    "My grandmother keeps bees behind the old chapel.",
    "Snow closed every mountain pass on Friday night.",
    "Which bus goes from the airport to the stadium?",
    "Doctors warn against swimming in polluted lakes.",
    "Quiet libraries make studying much more pleasant.",
    "The jury could not agree, and was sent home early.",
    "Fresh pasta needs only flour, eggs and some patience.",
]


def wordy(count):
    """Sentences of one pattern with no number, so that no check objects to the notice."""
    made = {tuple(random.Random(seed).sample(_WORDS.split(), 3)): None for seed in range(2 * count)}
    return [f"The {one} near the {two} was painted together with the old {three}." for one, two, three in made][:count]


def assert_all_right(project, texts):
    assert project.column() == [translate(text) for text in texts]
    assert set(project.column("translation_status")) == {"ok"}


def stored(project):
    with closing(sqlite3.connect(project.output / "_memory/memory.sqlite")) as database:
        return database.execute("SELECT status, text FROM outcomes").fetchall()


@pytest.mark.parametrize("fault", [{"reply": NOTICE}, {"reply": "{text}"}, {"reply": ""}, {"status": 400}], ids=str)
@pytest.mark.integration
def test_a_server_that_turns_bad_late_stops_the_run_and_no_row_is_blamed(project, fault):
    project.server.script({"after": 250, **fault})
    project.shard("a.parquet", texts := wordy(400))

    with pytest.raises(QualityError, match="has begun to give bad replies"):
        project.run()

    assert {status for status, _ in stored(project)} == {"ok"}
    assert len(stored(project)) == 250 and not project.server.living()
    project.server.script()
    assert project.run().stages["draft"].requests == 150
    assert_all_right(project, texts)


@pytest.mark.parametrize("fault", [{"reply": NOTICE, "times": 5}, {"status": 400, "times": 14}], ids=str)
def test_a_spell_that_has_passed_is_asked_for_again_in_the_same_run(project, fault):
    project.server.script({"after": 30, **fault})
    project.shard("a.parquet", texts := wordy(80))

    assert project.run().status == "succeeded"
    assert_all_right(project, texts)


def test_with_both_shares_at_1_a_spell_stops_nothing_and_is_mended_by_the_next_run(project):
    project.server.script({"after": 30, "reply": NOTICE})
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", texts := wordy(80))

    assert (project.run().rows.ok, NOTICE in project.column()) == (30, False)

    project.server.script()
    project.run()
    assert_all_right(project, texts)


def test_a_stock_reply_to_certain_texts_fails_those_rows_alone(project):
    project.server.script(*({"contains": text[:12], "reply": NOTICE} for text in UNLIKE))
    project.set(max_failed_share=0.5)
    project.shard("a.parquet", [text for pair in zip(sentences(8), UNLIKE, strict=True) for text in pair])

    project.run()

    assert project.column("translation_status") == ["ok", "failed"] * 8
    assert project.column("translation_notes")[1] == ["server: it gave one and the same reply to many unlike texts"]


@pytest.mark.integration
def test_copies_that_an_earlier_run_wrote_are_asked_for_again(project):
    texts = wordy(40)
    project.server.script({"after": 9, "reply": NOTICE})
    project.shard("a.parquet", texts[:10])
    project.run()
    assert NOTICE in project.column()
    project.server.script({"after": 5, "reply": NOTICE})
    project.shard("b.parquet", texts[10:])
    with pytest.raises(QualityError):
        project.run()

    project.server.script()
    project.run()

    assert_all_right(project, texts)


def test_paraphrases_may_share_a_translation(project):
    reply = "申し訳ありませんが、そのご要望にはお応えできません。"
    texts = [
        f"{opening} I {verb} {deed} that request."
        for opening in ("I am sorry, but", "I apologize, but", "Unfortunately,")
        for verb in ("cannot", "am unable to", "am not able to")
        for deed in ("help with", "fulfil", "comply with")
    ]
    project.server.script({"contains": "request", "reply": reply})
    project.shard("a.parquet", texts)

    project.run()

    assert (set(project.column()), set(project.column("translation_status"))) == ({reply}, {"ok"})


def test_hard_texts_that_stand_together_are_no_spell(project):
    texts = [*sentences(20), *wordy(40), *sentences(20, first=20)]
    project.server.script({"contains": "together", "reply": "{text}"})
    project.set(max_flagged_share=0.6)
    project.shard("a.parquet", texts)

    assert (project.run().rows.flagged, project.run().stages["draft"].requests) == (40, 0)


@pytest.mark.parametrize("every", [5, 7, 9, 11])
def test_hard_texts_that_succeed_now_and_then_by_sampling_are_flagged_and_never_failed(project, every):
    project.server.script({"every": every, "reply": "{translation}"}, {"contains": "together", "reply": "{text}"})
    project.set(max_flagged_share=0.9, draft={"server": {"max_num_seqs": 1}})
    project.shard("a.parquet", [*sentences(20), *wordy(120)])

    report = project.run()

    assert (report.status, report.rows.failed) == ("succeeded", 0) and report.rows.flagged > 40


def test_a_stock_reply_is_taken_back_from_a_shard_that_this_run_has_written(project):
    project.server.script(*({"contains": text[:12], "reply": NOTICE} for text in UNLIKE), delay=0.05)
    project.set(max_failed_share=1, draft={"server": {"max_num_seqs": 1}})
    project.shard("a.parquet", [*sentences(3), UNLIKE[0]])
    project.shard("b.parquet", [*sentences(6, first=3), *UNLIKE[1:]])

    report = project.run()

    assert NOTICE not in project.column() and (report.rows.ok, report.shards.written) == (9, 2)
