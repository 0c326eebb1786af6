"""The memory keeps to `max_memory_gb`, and loses nothing that is not written."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

NO_ROOM = 1e-9


def file_of(project):
    return project.output / "_memory/memory.sqlite"


def stored(project):
    with closing(sqlite3.connect(file_of(project))) as database:
        return [text for (text,) in database.execute("SELECT text FROM outcomes")]


def test_the_file_keeps_to_the_limit_and_the_oldest_entries_go_first(project):
    project.set(max_memory_gb=0.00025)
    for number in range(12):
        project.shard(f"{number:02}.parquet", sentences(100, first=100 * number))

    assert project.run().rows.ok == 1200

    left = set(stored(project))
    assert file_of(project).stat().st_size <= 250_000 and 100 <= len(left) < 1200
    assert left == set(map(translate, sentences(1200)[-len(left) :]))
    assert len(project.server.asked()) == 1200 and len(project.server.events("start")) == 1


def test_a_lower_limit_shrinks_the_file_and_a_moved_row_is_still_found(project):
    project.shard("a.parquet", sentences(1200))
    project.run()
    assert len(stored(project)) == 1200 and file_of(project).stat().st_size > 250_000

    project.set(max_memory_gb=0.00025)
    project.run()
    assert file_of(project).stat().st_size <= 250_000

    (project.input / "a.parquet").rename(project.input / "b.parquet")
    assert project.run().rows.ok == 1200
    assert file_of(project).stat().st_size <= 250_000 and len(project.server.asked()) == 1200


def test_unwritten_work_stays_whatever_the_limit(project, no_back_off):
    project.set(max_memory_gb=NO_ROOM)
    project.set_server(max_num_seqs=1, max_restarts=0)
    for number in range(3):
        project.shard(f"{number}.parquet", sentences(10, first=10 * number))
    project.server.script({"after": 15, "status": 500}, delay=0.02)
    with pytest.raises(ServerError):
        project.run()
    unwritten = stored(project)
    assert len(unwritten) == 5 and not set(unwritten) & set(project.column())

    project.server.script()
    assert project.run().stages["draft"].requests == 15
    assert project.column() == list(map(translate, sentences(30))) and stored(project) == []


@pytest.mark.parametrize("has_later_stages", [False, True])
def test_an_entry_stays_while_an_unwritten_shard_reuses_it(project, has_later_stages):
    project.set(max_memory_gb=NO_ROOM)
    project.server.script(delay=0.01)
    if has_later_stages:
        project.add_scorer()
        project.add_refiner()
    texts = [[*sentences(3), *sentences(10, first=10 * number + 3)] for number in range(4)]
    for number, own in enumerate(texts):
        project.shard(f"{number}.parquet", own)

    assert project.run().status == "succeeded"

    final = (lambda one: polish(translate(one))) if has_later_stages else translate
    assert project.column() == [final(one) for own in texts for one in own]
    assert set(Counter(project.server.asked()).values()) == {1} and stored(project) == []


def test_the_good_parts_of_a_failed_row_stay(project):
    project.set(max_memory_gb=NO_ROOM, max_failed_share=1, draft={"pack": False, "context_chars": 0})
    good, bad = sentences(2)
    project.shard("a.parquet", [f"{good}\n\n{bad}"])
    project.server.script({"contains": bad, "reply": ""})
    assert project.run().rows.failed == 1

    project.server.script()
    assert project.run().rows.ok == 1
    assert project.server.asked().count(good) == 1
