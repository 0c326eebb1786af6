"""A corpus keeps to the model that began it."""

import json
import shutil
import threading

import pytest

from translation_pipeline import run
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import read_footer
from translation_pipeline.errors import SettingsError, StorageError
from translation_pipeline.inspection.plan.plan import make_plan
from translation_pipeline.inspection.trial import try_rows
from translation_pipeline.report.recording import run_all
from translation_pipeline.settings.part import Part
from translation_pipeline_tests.project import sentences, wait_for
from translation_pipeline_tests.scripted.model_hub import ModelHub

BOTH_NAMES = r"begun with test/drafter \(org/first\).*test/drafter \(org/second\)"


def recorded(project, name="a.parquet"):
    return read_footer(Folder(str(project.output)), name).models["draft"]


@pytest.fixture
def serve(project, resident):
    def start(root, *rules):
        project.server.kill()
        project.server.script(*rules, pages={"/v1/models": {"data": [{"id": "test/drafter", "root": root}]}})
        project.set_server(url=resident(), command=None)

    return start


@pytest.mark.parametrize("left", ["everything", "only the shards", "no shard and no memory", "only the memory"])
def test_another_model_behind_the_address_stops_the_run_until_the_user_says_so(project, serve, left):
    project.set(memory="memory")
    project.shard("a.parquet", sentences(2))
    serve("org/first")
    try_rows(project.settings(), 1) if left == "no shard and no memory" else run(project.file)
    if left in ("only the shards", "no shard and no memory"):
        shutil.rmtree(project.folder / "memory")
    if left == "only the shards":
        (project.output / "_models.json").unlink()
    if left == "only the memory":
        shutil.rmtree(project.output)
    project.shard("b.parquet", sentences(2, first=5))
    serve("org/second")

    assert "org/second" in make_plan(project.settings(), 10).obstacles[0]
    with pytest.raises(SettingsError, match=BOTH_NAMES):
        run(project.file)

    assert not project.server.asked(life=2)
    project.set(draft={"revision": "any label"})
    assert run(project.file).rows.ok == 4
    assert recorded(project).items() >= {"served_root": "org/second", "revision": "any label"}.items()


def test_the_same_model_in_another_place_needs_only_its_entry_corrected(project, serve):
    project.shard("a.parquet", sentences(2))
    serve("org/first")
    run(project.file)
    project.shard("b.parquet", sentences(1, first=5))
    serve("org/second")
    record = project.output / "_models.json"
    text = record.read_text()

    record.write_text(text[:-5])
    with pytest.raises(StorageError, match=r"_models\.json is damaged"):
        run(project.file)
    record.write_text(text.replace("org/first", "org/second"))
    run(project.file)

    assert project.server.asked(life=2) == sentences(1, first=5)


def test_an_adapter_on_another_base_is_another_model(project, resident):
    def serve_on(base):
        project.server.kill()
        models = [{"id": "base", "root": base}, {"id": "test/drafter", "root": "adapter", "parent": "base"}]
        project.server.script(pages={"/v1/models": {"data": models}})
        project.set_server(url=resident(), command=None)
        project.shard(f"{base}.parquet", [f"The {base} letter came today."])
        return project.file

    run(serve_on("first"))

    with pytest.raises(SettingsError, match=r"adapter on first.*adapter on second"):
        run(serve_on("second"))


def test_parts_agree_on_the_model(project, serve):
    project.shard("a.parquet", sentences(1))
    serve("org/first")
    settings = project.settings()
    for index in range(2):
        run_all(settings.for_part(Part(index, 2)))
    (project.output / "a.parquet").unlink()
    shutil.rmtree(project.output / "_memory")
    serve("org/second")

    with pytest.raises(SettingsError, match=BOTH_NAMES):
        for index in range(2):
            run_all(settings.for_part(Part(index, 2)))


def test_no_reply_is_kept_of_a_model_that_comes_back_in_the_place_of_another(project, serve):
    project.shard("a.parquet", sentences(6))
    project.set_server(max_num_seqs=1)
    serve("org/first", {"after": 2, "do": "hang"})
    swapping = threading.Thread(
        target=lambda: wait_for(lambda: len(project.server.asked()) > 2) and serve("org/second")
    )
    swapping.start()

    with pytest.raises(SettingsError, match=BOTH_NAMES):
        run(project.file)

    swapping.join()
    serve("org/first")
    run(project.file)
    assert len(project.server.asked(life=3)) == 4


@pytest.fixture
def hub(project, tmp_path):
    hub = ModelHub()
    project.set_server(env={"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "cache")})
    project.shard("a.parquet", sentences(1))
    yield hub
    hub.stop()


def started_with(project):
    argv = project.server.events("start")[-1]["argv"]
    return argv[argv.index("--revision") + 1]


def test_a_corpus_keeps_to_its_commit_until_the_revision_changes(project, hub):
    first = hub.commit({"config.json": "{}"})
    run(project.file)
    second = hub.commit({"config.json": json.dumps({"new": True})})
    shutil.rmtree(project.output / "_memory")
    hub.asked.clear()

    run(project.file)
    assert not hub.asked

    project.shard("b.parquet", sentences(1, first=5))
    run(project.file)
    assert started_with(project) == recorded(project, "b.parquet")["commit"] == first

    project.set(draft={"revision": "after the fix"})
    run(project.file)
    assert started_with(project) == recorded(project)["commit"] == second

    hub.stop()
    project.shard("c.parquet", sentences(1, first=7))
    assert run(project.file).rows.ok == 3 and started_with(project) == second


def test_a_branch_in_the_users_own_flags_is_refused_once_it_has_moved(project, hub):
    project.set_server(args="--revision=main")
    first = hub.commit({"config.json": "{}"})
    run(project.file)
    second = hub.commit({"config.json": "{ }"})
    project.shard("b.parquet", sentences(1, first=5))

    with pytest.raises(SettingsError, match=f"{first}.*{second}"):
        run(project.file)
