import json
import shutil
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from markdown_it import MarkdownIt

from translation_pipeline.export.splits import splits_of
from translation_pipeline_tests.cli.commands import FAILED, FLAGGED, ask, call, mixed_texts, snapshot
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(project):
    return project.folder / "dataset"


def card(folder):
    _, front, body = (folder / "README.md").read_text().split("---\n", 2)
    return yaml.safe_load(front), MarkdownIt().render(body)


def test_ok_rows_come_out_under_the_sources_names_in_their_splits(project, folder):
    project.add_refiner()
    texts = mixed_texts(project)
    project.shard("train/a.parquet", texts, id=list(range(6)))
    project.shard("dev.parquet", sentences(1, first=9), id=[9])
    project.shard("test.parquet", [FAILED], id=[10])
    (project.input / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n# Source\n")
    (project.input / "LICENSE").write_text("The terms.")
    project.run()

    summary = ask(project, "export", folder)

    train = pq.read_table(folder / "data/train-00000-of-00001.parquet").to_pylist()
    assert train == [{"text": polish(translate(text)), "id": number} for number, text in enumerate(texts[:4])]
    assert summary["splits"] == {"train": 4, "validation": 1, "test": 0}
    assert summary["dropped_by_reason"]["empty"] == 2
    front, page = card(folder)
    assert (front["license"], front["language"]) == ("cc-by-4.0", ["ja"])
    assert {files["split"] for files in front["configs"][0]["data_files"]} == {"train", "validation"}
    assert "test/drafter" in page and "test/refiner" in page and "3 of 8 rows were dropped" in page
    assert str(project.folder) not in page
    assert (folder / "LICENSE").read_text() == "The terms."


def test_flagged_rows_come_on_request_and_the_card_holds_no_markup(project, folder):
    name = "<img src=x> ![a](b)"
    project.set(columns=[name])
    project.shard("a.parquet", **{name: mixed_texts(project)})
    project.run()

    summary = ask(project, "export", folder, "--include-flagged")

    assert pq.read_table(folder / "data").column(name).to_pylist()[4:] == [FLAGGED]
    assert (summary["flagged_kept"], summary["dropped"]) == (1, {"failed": 1})
    front, page = card(folder)
    assert "license" not in front and "licence is not known" in page
    assert "<img" not in page and "&lt;img src=x&gt; ![a](b)" in page


def test_no_folder_in_use_is_written_into(project, folder):
    project.shard("a.parquet", sentences(1))
    project.run()
    folder.mkdir()
    assert ask(project, "export", folder, "--license", "mit")["licence"] == "mit"
    before = snapshot(project.folder)

    for taken in (folder, project.folder, project.file, project.input / "new", project.output / "new"):
        assert call(project, "export", taken).exit_code == 2
    assert snapshot(project.folder) == before


def test_output_that_is_out_of_date_is_never_exported(project, folder):
    project.shard("a.parquet", sentences(1))
    project.shard("b.parquet", sentences(2))
    assert "No shard" in call(project, "export", folder).stderr
    project.run()
    project.shard("b.parquet", sentences(3))

    refused = call(project, "export", folder)
    assert refused.exit_code == 1 and "b.parquet (the source changed)" in refused.stderr and not folder.exists()

    summary = ask(project, "export", folder, "--partial")
    assert (summary["splits"], summary["shards_left_out"]) == ({"train": 1}, ["b.parquet"])
    assert "out of date: 1 shard" in card(folder)[1]


def test_shards_of_differing_types_share_one_schema_or_leave_nothing_behind(project, folder):
    for name, more in (("a", {"score": 1, "tags": None}), ("b", {"score": 0.5, "tags": ["x"], "extra": True})):
        (project.input / f"{name}.jsonl").write_text(json.dumps({"text": sentences(1)[0], **more}) + "\n")
    project.run()

    ask(project, "export", folder)

    first, second = (pq.read_table(file) for file in sorted((folder / "data").iterdir()))
    assert first.schema == second.schema
    assert first.drop_columns("text").to_pylist() == [{"score": 1.0, "tags": None, "extra": None}]
    project.shard("c.parquet", sentences(1), score=[2**60 + 1])  # no float holds it
    project.run()
    before = set(project.folder.iterdir())
    assert "c.parquet cannot be exported" in call(project, "export", project.folder / "second").stderr
    assert set(project.folder.iterdir()) == before


@pytest.mark.parametrize(
    ("shard", "split"),
    [
        ("data/test-00000-of-00002.parquet", "test"),
        ("data/train_prefs-00000-of-00001-abc.parquet", "train_prefs"),
        ("dev-00000-of-00001.parquet", "validation"),
        ("split=valid/part-00000-of-00010.parquet", "validation"),
        ("train/eval_questions.jsonl", "train"),
        ("human_eval/train.jsonl", "train"),
        ("dev_notes/test-00000-of-00001.parquet", "test"),
        ("my_Test1.jsonl.gz", "test"),
        ("latest/contest.parquet", "train"),
    ],
)
def test_a_shards_name_tells_its_split(shard, split):
    assert splits_of([shard])[shard].name == split


def test_any_numbered_name_is_a_split_only_beside_the_hubs_usual_ones():
    names = ["a/train", "a/unsupervised", "b/part"]

    assert [one.name for one in splits_of([f"{name}-00000-of-00001.parquet" for name in names]).values()] == [
        "train",
        "unsupervised",
        "train",
    ]


@pytest.mark.parametrize(
    "expected",
    [
        {"dev/law_dev.csv": "law/dev", "val/law_val.csv": "law/validation", "auxiliary_train/race.csv": "/train"},
        {"train/a.csv": "/train", "auxiliary_train/race.csv": "/auxiliary_train"},
        {"test.jsonl": "/test", "eval.jsonl": "/eval"},
        {"dev_matched.tsv": "/dev_matched", "dev_mismatched.tsv": "/dev_mismatched"},
        {"train-1.jsonl": "/train", "train_part2.jsonl": "/train", "train_b.jsonl": "/train"},
        {"train.jsonl": "/train", "challenge.jsonl": "/challenge", "all.jsonl": "/all_"},
        {"train/data-00000-of-00001.arrow": "/train", "extra/data-00000-of-00001.arrow": "/extra"},
        {"data/en/train.parquet": "en/train", "data/a b/test.parquet": "a_b/test", "law_test.csv": "law/test"},
    ],
)
def test_two_splits_of_the_source_are_never_merged(expected):
    assert {shard: f"{one.subset}/{one.name}" for shard, one in splits_of(expected).items()} == expected


def test_subsets_are_configs_and_every_file_that_is_left_out_is_named(project, folder):
    mixed_texts(project)
    project.set(exclude="old")
    for name in ("law/train", "law/test", "art/train", "old/train"):
        project.shard(f"{name}.parquet", sentences(1))
    project.shard("art/test.parquet", [FAILED])
    (project.input / "scores.xlsx").touch()
    project.run()
    project.shard("new/train.parquet", sentences(1))

    summary = ask(project, "export", folder, "--partial")

    assert summary["configs"] == {"art": {"train": 1}, "law": {"test": 1, "train": 1}}
    assert summary["files_left_out"] == {
        "old/train.parquet": "not included",
        "scores.xlsx": "not a shard",
        "new/train.parquet": "not up to date",
        "art/test.parquet": "no row is ok",
    }
    front, page = card(folder)
    assert all(name in page for name in summary["files_left_out"])
    assert [config["config_name"] for config in front["configs"]] == ["default", "art", "law"]
    assert front["configs"][1]["data_files"] == [{"split": "train", "path": ["data/train-00000-of-00002.parquet"]}]


def test_json_lines_are_valid_json_or_refused(project, folder):
    project.shard("a.parquet", sentences(1), score=[float("nan")], day=[date(2026, 1, 2)])
    project.run()

    ask(project, "export", folder, "--format", "jsonl")

    line = (folder / "data/train-00000-of-00001.jsonl").read_text()
    assert line == f'{{"text": "{translate(sentences(1)[0])}", "score": null, "day": "2026-01-02"}}\n'
    project.shard("a.parquet", sentences(1), image=[b"\xff"])
    project.run()
    assert "export it as Parquet" in call(project, "export", project.folder / "other", "--format", "jsonl").stderr


@pytest.mark.parametrize("way_out", ["columns", "keep"])
def test_prose_that_is_left_out_stops_the_export_until_it_is_chosen_or_kept(project, folder, way_out):
    project.set(columns=["chosen", "rejected"], draft={"pack": "row", "inline": "visible"})
    project.shard("a.parquet", prompt=["Why?"], chosen=sentences(1), rejected=sentences(1, first=1))
    project.run()
    asked = project.server.asked()

    refused = call(project, "export", folder)

    said = " ".join(refused.stderr.split())
    assert refused.exit_code == 2 and not folder.exists()
    assert "`columns: [chosen, rejected, prompt]`" in said and "keep.fields to `[prompt]`" in said
    project.set(**{way_out: {"fields": ["prompt"]} if way_out == "keep" else ["chosen", "rejected", "prompt"]})
    project.run()
    ask(project, "export", folder)
    is_english = pq.read_table(folder / "data")["prompt"].to_pylist() == ["Why?"]
    is_said = "in English: <code>prompt</code>" in card(folder)[1]
    assert is_english == is_said == (project.server.asked() == asked) == (way_out == "keep")


def test_the_output_can_be_used_after_the_weights_are_deleted(project, folder):
    for name in ("weights", "adapter"):
        (project.folder / name).mkdir()
        (project.folder / name / "model.safetensors").write_text(name)
    project.set(draft={"model": "./weights", "lora": "./adapter"})
    project.shard("a.parquet", sentences(2), japanese=["一", "二"])
    model = project.run().stages["draft"].model
    for gone in (project.folder / "weights", project.folder / "adapter", project.output / "_memory"):
        shutil.rmtree(gone)

    assert ask(project, "status")["shards"][0]["state"] == "done"
    assert ask(project, "evaluate", "--reference-column", "japanese")["rows_scored"] == 2
    assert ask(project, "export", folder)["splits"] == {"train": 2}
    assert model["fingerprint"] in card(folder)[1]
    project.set(draft={"model": "./other-weights"})
    assert (
        ask(project, "status")["shards"][0]["reason"]
        == 'the settings or a model changed: draft.model changed from "weights" to "other-weights"'
    )


def test_an_empty_folder_is_filled_and_not_replaced(project, folder):
    project.shard("a.parquet", sentences(1))
    project.run()
    folder.mkdir()
    inode = folder.stat().st_ino

    ask(project, "export", folder)

    assert folder.stat().st_ino == inode and {path.name for path in folder.iterdir()} == {"README.md", "data"}


def test_rows_with_nothing_to_train_on_are_counted(project, folder):
    project.shard("a.parquet", [*sentences(1), None, ""])
    project.run()

    assert "null or empty in the source: 2 rows." in call(project, "export", folder).stdout


def test_the_cards_configuration_differs_whenever_the_data_does(project):
    def configuration(name, texts):
        project.shard("a.parquet", texts)
        project.run()
        ask(project, "export", project.folder / name)
        return card(project.folder / name)[0]["configs"]

    assert configuration("a", sentences(1)) == configuration("b", sentences(1)) != configuration("c", sentences(1, 1))


def test_columns_that_no_type_fits_become_text_or_json(project, folder):
    kinds = {
        "id": ([1], ["b"]),
        "topic": (pa.array(["x"]).dictionary_encode(), ["y"]),
        "meta": ([{"year": 2020, "pages": 1}], [{"year": "unknown"}]),
        "tags": ([["x"]], ["y"]),
    }
    for number, name in enumerate("ab"):
        project.shard(f"{name}.parquet", sentences(1), **{key: both[number] for key, both in kinds.items()})
    project.run()

    ask(project, "export", folder)

    table = pq.read_table(folder / "data").drop_columns("text")
    assert table.to_pylist() == [
        {"id": "1", "topic": "x", "meta": {"year": "2020", "pages": 1}, "tags": '["x"]'},
        {"id": "b", "topic": "y", "meta": {"year": '"unknown"', "pages": None}, "tags": '"y"'},
    ]
    assert table.schema.field("tags").type == table.schema.field("meta").type["year"].type == pa.json_()


def test_a_tool_calls_arguments_are_exported_as_their_line_had_them(project, folder):
    project.set(columns=["messages"], max_failed_share=1)
    mixed_texts(project)
    arguments = [{"city": "Paris"}, {"dropped": 1}, {"city": 3, "unit": None}, {}]
    texts = [*sentences(1), FAILED, *sentences(2)]
    rows = [
        {"messages": [{"content": text, "call": {"arguments": one}}]}
        for text, one in zip(texts, arguments, strict=True)
    ]
    (project.input / "a.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    project.run()

    ask(project, "export", folder)

    turns = [chat[0] for chat in pq.read_table(folder / "data").column("messages").to_pylist()]
    assert [json.loads(turn["call"]["arguments"]) for turn in turns] == [arguments[0], *arguments[2:]]
    assert turns[0]["content"] == translate(texts[0])


def test_class_labels_that_mean_different_things_are_not_merged(project, folder):
    for name, labels in (("a", ["neg", "pos"]), ("b", ["sport", "news"])):
        features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": labels}}}}
        table = pa.table({"text": sentences(1), "label": [0]}, metadata={"huggingface": json.dumps(features)})
        pq.write_table(table, project.input / f"{name}.parquet")
    project.run()

    refused = call(project, "export", folder)

    assert refused.exit_code == 1 and "'label' differ between a.parquet and b.parquet" in refused.stderr
    assert not folder.exists()


def test_a_row_that_is_dropped_need_not_fit_the_others(project, folder):
    mixed_texts(project)
    project.shard("a.parquet", sentences(1), score=[0.5])
    project.shard("b.parquet", [FAILED, *sentences(1)], score=[2**60 + 1, 2])
    project.run()

    ask(project, "export", folder)

    assert pq.read_table(folder / "data").column("score").to_pylist() == [0.5, 2]


@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_a_turn_has_exactly_its_sources_keys(project, folder, form):
    project.set(columns=["messages"])
    plain, call = {"role": "user", "content": "1"}, {"role": "assistant", "tool_calls": [{"name": "look"}]}
    chats = {"a": [plain, call, plain | {"name": None}], "b": [plain]}
    for name, messages in chats.items():
        (project.input / f"{name}.jsonl").write_text(json.dumps({"messages": messages}))
    project.run()

    summary = ask(project, "export", folder, "--format", form, "--licence", "Apache-2.0")

    if form == "parquet":
        loaded = [list(map(json.loads, chat)) for chat in pq.read_table(folder / "data")["messages"].to_pylist()]
    else:
        loaded = [json.loads(file.read_text())["messages"] for file in sorted((folder / "data").iterdir())]
    assert loaded == list(chats.values()) and summary["licence"] == card(folder)[0]["license"] == "apache-2.0"
