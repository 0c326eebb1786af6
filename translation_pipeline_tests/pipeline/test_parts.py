import random
from contextlib import closing

import pandas as pd
import pytest

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.parts import own_shards
from translation_pipeline.errors import BusyError
from translation_pipeline.orchestration.in_process import materialize
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.settings.part import Part
from translation_pipeline_tests.cli.commands import ask, call, mixed_texts
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.slow


def run(project, index, count):
    return materialize(project.file, {}, Part(index, count))


def land(project, shards=4):
    for shard in range(shards):
        project.shard(f"{shard}.parquet", sentences(2, first=2 * shard))
    return sentences(2 * shards)


def shares(project, count, may_write=True):
    shards = list_input(settings := project.settings(), opening=False).shards
    return [
        {one.name for one in own_shards(settings.for_part(Part(index, count)), shards, may_write)}
        for index in range(count)
    ]


@pytest.mark.parametrize(("shards", "count"), [(4, 2), (8, 4), (7, 3)])
def test_parts_are_even_and_no_shard_moves_whatever_happens_to_the_files(project, shards, count):
    chance, seen = random.Random(0), {}

    def add():
        (project.input / f"{chance.randbytes(4).hex()}.parquet").write_bytes(bytes(chance.randrange(999)))

    for _ in range(shards):
        add()
    foreseen = shares(project, count, may_write=False)
    assert not project.output.exists() and max(map(len, foreseen)) - min(map(len, foreseen)) <= 1
    assert shares(project, count) == foreseen
    for _ in range(30):
        add()
        chance.choice(sorted(project.input.iterdir())).write_bytes(bytes(chance.randrange(999)))
        chance.choice(sorted(project.input.iterdir())).unlink()
        parts = shares(project, count)
        assert sorted(name for part in parts for name in part) == sorted(one.name for one in project.input.iterdir())
        assert all(seen.setdefault(name, index) == index for index, part in enumerate(parts) for name in part)
        assert max(map(len, parts)) - min(map(len, parts)) <= 2


def test_no_shard_is_lost_when_parts_share_out_different_listings_at_once(project, monkeypatch):
    land(project)
    shards, write, taken = list_input(settings := project.settings()).shards, Folder.write, []

    def overtaken(*arguments):
        monkeypatch.undo()
        taken.extend(own_shards(settings.for_part(Part(0, 2)), shards[1:], may_write=True))
        write(*arguments)

    monkeypatch.setattr(Folder, "write", overtaken)
    second = own_shards(settings.for_part(Part(1, 2)), shards, may_write=True)

    assert {one.name for one in (*taken, *second)} >= {one.name for one in shards[1:]}


def test_parts_make_one_corpus_that_a_plain_run_finds_done(project, tmp_path):
    texts = land(project)

    reports = [run(project, index, 3) for index in range(3)]

    assert sorted(report.shards.written for report in reports) == [1, 1, 2]
    assert {report.status for report in reports} == {"succeeded"} and project.column() == list(map(translate, texts))
    assert sum(count["segments"] for count in ask(project, "memory", "show")["counts"]) == 8
    assert ask(project, "status")["rows"]["ok"] == len(ask(project, "rows", "--status", "ok")) == 8
    assert ask(project, "export", tmp_path / "out")["splits"] == {"train": 8}
    assert (project.run().shards.done, len(project.server.asked())) == (4, 8)


@pytest.mark.parametrize("parts", [[Part(0, 1)], [None], [None, Part(0, 1)]])
def test_another_count_or_a_plain_run_asks_for_nothing_again(project, parts):
    land(project)
    run(project, 0, 2), run(project, 1, 2)

    for part in parts:
        for shard in project.output.glob("*.parquet"):
            shard.unlink()
        assert materialize(project.file, {}, part).shards.written == 4

    assert len(project.server.asked()) == 8


def test_a_shard_that_moves_to_another_part_brings_its_translations(project):
    project.shard("small.parquet", mixed_texts(project)[:5])
    run(project, 0, 1)
    project.shard("large.parquet", ["1"])
    project.set(language_bound="ignore")

    report = run(project, 1, 2)

    assert (report.rows.flagged, report.stages["draft"].server_starts) == (1, 0)


def test_a_part_fails_only_its_own_checks_and_removes_only_its_own_files(project):
    project.shard("large.parquet", sentences(9))
    (project.input / "small.parquet").write_text("damaged")
    others = Folder(str(project.output), Part(1, 2))

    with others.create("_other"):
        assert run(project, 0, 2).status == "succeeded"
        (unfinished,) = project.output.glob("_unfinished*")
    unfinished.touch()

    assert run(project, 1, 2).status == "failed" and not unfinished.exists()


def test_parts_with_other_types_read_as_one_dataset(project):
    (project.input / "a.jsonl").write_text('{"text": "1", "tag": null, "size": 1}\n' * 2)
    (project.input / "b.jsonl").write_text('{"text": "2", "tag": "x", "size": 0.5}\n')

    run(project, 0, 2), run(project, 1, 2)

    assert pd.read_parquet(project.output)["size"].tolist() == [1, 1, 0.5]


@pytest.mark.parametrize("is_bucket", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "may"),
    [
        (Part(0, 2), Part(1, 2), True),
        (Part(0, 2), None, False),
        (None, Part(0, 2), False),
        (Part(0, 2), Part(1, 3), False),
        (Part(0, 2), Part(1, 12), False),
    ],
)
def test_only_parts_of_one_count_run_together_even_on_other_machines(project, first, second, may, is_bucket):
    project.set(lock_timeout=0, output=project.output.as_uri() if is_bucket else "translated", memory="here")
    one = RunLock(project.settings().for_part(first), "first")
    project.set(memory="there")
    other = RunLock(project.settings().for_part(second), "second")

    with closing(other):
        with closing(one.take()):
            if may:
                other.take()
            else:
                with pytest.raises(BusyError, match=r"the output .* is still held by (run first|the run that renews)"):
                    other.take()
        assert other.take()


@pytest.mark.parametrize("typed", ["2/2", "1", "-1/2", "0/0", "a/b", "0/10001"])
def test_a_part_that_does_not_exist_is_refused(project, typed):
    result = call(project, "run", f"--part={typed}")

    assert result.exit_code == 2 and "I from 0 to N-1" in result.output


@pytest.mark.integration
def test_parts_take_turns_on_one_gpu_and_a_killed_one_is_rerun_with_another_count(project):
    texts = land(project)
    project.set_server(max_num_seqs=1)
    project.server.script({"life": 1, "after": 2, "do": "hang"})
    first = project.start(*CLI, "run", "--part", "0/2")
    wait_for(lambda: len(project.server.asked()) == 3)
    second = project.start(*CLI, "run", "--part", "1/2")
    wait_for(lambda: "Waiting for GPU 0, which is held by run" in second.printed() and project.rows())

    first.kill()

    assert second.wait() == 0 and len(project.rows()) == 6  # with the shard that the first had finished
    assert project.call(*CLI, "run", "--part", "0/1")[0] == 0
    assert project.column() == list(map(translate, texts)) and len(project.server.asked()) == 9


def test_any_part_finds_what_any_part_has_translated(project):
    small, large = sentences(3), sentences(9, first=3)
    project.shard("a.parquet", small)
    project.shard("b.parquet", [*large, small[0]])
    run(project, 0, 2), run(project, 1, 2)
    project.shard("a.parquet", large)
    project.shard("b.parquet", small)
    run(project, 0, 2), run(project, 1, 2)
    project.add_scorer()

    run(project, 0, 2), run(project, 1, 2)

    assert sorted(project.server.asked()) == sorted([*small, *large])
