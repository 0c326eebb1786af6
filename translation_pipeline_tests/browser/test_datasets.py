import json
import shutil

import pytest

from translation_pipeline_tests.cli.commands import FAILED, ask, mixed_texts
from translation_pipeline_tests.cli.test_export_splits import dataset
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.browser


@pytest.fixture
def datasets(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    return datasets


def exported(project, datasets):
    project.run()
    ask(project, "export", project.folder / "dataset")
    return datasets.load_dataset(str(project.folder / "dataset"), cache_dir=str(project.folder / "cache"))


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]


def test_an_sft_folder_loads_with_its_splits_and_labels(project, datasets):
    project.set(columns=["messages"])
    answers, (question,) = mixed_texts(project), sentences(1, first=20)
    for split, texts in {"train_sft": answers, "test_sft": answers[:1], "validation": [FAILED]}.items():
        source = datasets.Dataset.from_list([{"messages": chat(question, text), "topic": 1} for text in texts])
        source = source.cast_column("topic", datasets.ClassLabel(names=["town", "country"]))
        source.to_parquet(project.input / f"{split}-00000-of-00001.parquet")

    loaded = exported(project, datasets)

    assert loaded.num_rows == {"train_sft": 4, "test_sft": 1}
    assert loaded["train_sft"][3] == {"messages": chat(translate(question), translate(answers[3])), "topic": 1}
    assert loaded["test_sft"].features["topic"].names == ["town", "country"]


def test_a_dpo_folder_loads_from_json_lines_of_differing_keys(project, datasets):
    project.set(columns=["prompt", "chosen", "rejected"], max_failed_share=1)
    mixed_texts(project)
    pair = dict(zip(("prompt", "chosen", "rejected"), sentences(3), strict=True))
    shards = {"train-1": [pair, pair | {"rejected": FAILED}], "train-2": [pair | {"margin": 0.5}], "test": [pair]}
    for name, rows in shards.items():
        (project.input / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    loaded = exported(project, datasets)

    translated = {key: translate(text) for key, text in pair.items()}
    assert loaded["train"].to_list() == [translated | {"margin": None}, translated | {"margin": 0.5}]
    assert loaded["test"].num_rows == 1


def test_a_second_export_under_the_same_name_is_not_served_from_the_firsts_cache(project, datasets):
    for count in (1, 2):
        shutil.rmtree(project.folder / "dataset", ignore_errors=True)
        project.shard("a.parquet", sentences(count))

        assert exported(project, datasets).num_rows == {"train": count}


def with_tool(question, arguments):
    call = {"type": "function", "function": {"name": "look", "arguments": arguments}}
    return [*chat(question), {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "22 degrees"}]


def test_tools_and_their_calls_load_as_their_lines_had_them(project, datasets):
    project.set(columns=["messages"])
    (question,) = sentences(1)
    many = {f"key{number}": number for number in range(1100)}
    splits = {"train": [{"city": "Paris"}, {"id": 3, "city": None}, {}], "test": [{"id": "abc"}], "validation": [many]}
    for split, calls in splits.items():
        rows = [
            {"messages": with_tool(question, one), "tools": [{"parameters": {"properties": one}}], "meta": {}}
            for one in calls
        ]
        (project.input / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))

    loaded = exported(project, datasets)

    for split, calls in splits.items():
        for row, arguments in zip(loaded[split], calls, strict=True):
            assert row["messages"][0] == {"role": "user", "content": translate(question)}  # no `tool_calls: null`
            assert row["messages"][1]["tool_calls"][0]["function"]["arguments"] == arguments
            assert (row["tools"], row["meta"]) == ([{"parameters": {"properties": arguments}}], {})


@pytest.mark.parametrize("uneven", ["keys", "content"])
def test_uneven_chats_that_datasets_saved_come_back_in_their_shape(project, datasets, uneven):
    def chats(change):
        one, two = map(change, sentences(2))
        odd = with_tool(one, {"city": "Paris"}) if uneven == "keys" else chat([{"type": "text", "text": one}])
        return [{"messages": odd}, {"messages": chat(one, two)}]

    project.set(columns=["messages"])
    (lines := project.folder / "source.jsonl").write_text("\n".join(map(json.dumps, chats(str))))
    source = datasets.Dataset.from_json(str(lines), cache_dir=str(project.folder / "cache"))
    source.to_parquet(project.input / "train.parquet")

    assert "Json" in str(source.features)
    assert list(exported(project, datasets)["train"]) == chats(translate)


def test_an_export_loads_with_the_configs_and_splits_of_its_source(project, datasets):
    held_out = [{"split": "train", "path": "a.*"}, {"split": "test", "path": "train_*"}]
    dataset(
        project,
        [
            {"config_name": "more", "data_files": "more/*"},
            {"config_name": "b", "default": True, "data_files": held_out},
        ],
    )
    exported(project, datasets)

    def ids(folder, config):
        loaded = datasets.load_dataset(str(folder), config, cache_dir=str(project.folder / "cache"))
        return {split: list(rows["id"]) for split, rows in loaded.items()}

    for config in (None, "b", "more"):
        assert ids(project.folder / "dataset", config) == ids(project.input, config)
