"""Public datasets go from their published files through init, run and export into the real `datasets`."""

import csv
import json
from contextlib import suppress

import pytest
import yaml

from translation_pipeline_tests.browser.test_datasets import datasets, with_tool  # noqa: F401
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.browser


@pytest.fixture
def journey(project, datasets, monkeypatch):  # noqa: F811
    def go(source):
        """Returns the settings that `init` wrote, and a function that loads a config in each format."""
        (project.folder / "new").mkdir()
        monkeypatch.chdir(project.folder / "new")
        assert call(project, "init", "--input", source).exit_code == 0
        found = yaml.safe_load((project.folder / "new/translation.yaml").read_text())
        project.set(**{key: found.get(key) for key in ("input", "columns", "csv", "include", "keep")})
        project.set(max_flagged_share=1)
        assert project.run().rows.failed == 0
        for kind in ("parquet", "jsonl"):
            summary = ask(project, "export", project.folder / kind, "--include-flagged", "--format", kind)
            assert summary["untranslated_columns"] == []

        def load(config=None):
            cache = str(project.folder / "cache")
            one, other = (
                datasets.load_dataset(str(project.folder / kind), config, cache_dir=cache)
                for kind in ("parquet", "jsonl")
            )
            assert {name: list(rows) for name, rows in one.items()} == {
                name: list(rows) for name, rows in other.items()
            }
            assert all(one[name].features == other[name].features for name in one)
            return one

        return found, load

    return go


def data_outline(value):
    """Of a call or a result: its structure, its numbers and its function's name. Other strings may be free text."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, list):
        return [data_outline(item) for item in value]
    if isinstance(value, dict):
        exact = {"role", "from", "type", *["name"] * ("arguments" in value)}
        return {key: item if key in exact else data_outline(item) for key, item in value.items()}
    return bool(value) if isinstance(value, str) else value


def outline(value, key=""):
    """All but the prose."""
    if key == "tools" and isinstance(value, str) and value:
        value = json.loads(value)
    if isinstance(value, list):
        return [outline(item) for item in value]
    if isinstance(value, dict):
        is_machine = {value.get(key) for key in ("role", "from", "type") if isinstance(value.get(key), str)} & {
            "tool",
            "tool_call",
            "function_call",
            "observation",
        }
        return data_outline(value) if is_machine else {key: outline(item, key) for key, item in value.items()}
    prose = ("instruction", "input", "output", "value", "content", "description")
    return bool(value) if key in prose and isinstance(value, str) else value


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("llama-factory/alpaca_en_demo.json", ["instruction", "input", "output"]),
        ("llama-factory/dpo_en_demo.json", ["conversations", "chosen", "rejected"]),
        ("llama-factory/glaive_toolcall_en_demo.json", ["conversations", "tools"]),
        ("llama-factory/kto_en_demo.json", ["messages"]),
        ("llama-factory/reason_tool_use_demo.jsonl", ["messages", "tools"]),
        ("code-alpaca/train.json", ["instruction", "input", "output"]),
    ],
)
def test_a_json_dataset_keeps_all_but_its_prose(journey, name, columns):
    text = public(name).read_text()
    rows = json.loads(text) if name.endswith(".json") else list(map(json.loads, text.splitlines()))

    found, load = journey(public(name))

    loaded = list(load()["train"])
    assert found["columns"] == columns
    assert outline(loaded) == outline(rows)
    for column in columns:
        assert any(ours[column] != theirs[column] for ours, theirs in zip(loaded, rows, strict=True))


def test_mmlu_keeps_its_three_splits_its_subjects_and_its_answers(journey):
    found, load = journey(public("mmlu"))

    assert found["columns"] == ["question", "A", "B", "C", "D"]
    merged, astronomy = load(), load("astronomy")
    assert set(merged) == {"dev", "validation", "test"}
    for split, folder in {"dev": "dev", "validation": "val", "test": "test"}.items():
        files = {file.name: list(csv.reader(file.open())) for file in sorted(public(f"mmlu/{folder}").iterdir())}
        assert list(merged[split]["answer"]) == [row[5] for rows in files.values() for row in rows]
        assert list(astronomy[split]["answer"]) == [row[5] for row in files[f"astronomy_{folder}.csv"]]


def test_what_save_to_disk_wrote_keeps_its_splits_and_labels(project, datasets, journey):  # noqa: F811
    one, two = sentences(2)
    rows = datasets.Dataset.from_list(
        [{"text": one, "label": 1, "tags": [[]]}, {"text": two, "label": 0, "tags": [[1]]}]
    )
    rows = rows.cast_column("label", datasets.ClassLabel(names=["town", "country"]))
    datasets.DatasetDict(train=rows, unsupervised=rows.select([1])).save_to_disk(project.input)

    loaded = journey(project.input)[1]()

    assert loaded.num_rows == {"train": 2, "unsupervised": 1}
    assert list(loaded["train"]["text"]) == [translate(one), translate(two)]
    assert loaded["train"].features["label"].names == ["town", "country"]


def test_uneven_rows_load_alike_from_both_formats(project, journey):
    one, two = sentences(2)

    def row(t):
        tools = [{"name": "look", "description": t(one), "parameters": {"properties": {"a": {"description": t(two)}}}}]
        chat = [*with_tool(t(one), {"a": 1}), {"role": "user", "content": [{"type": "text", "text": t(two)}]}]
        return {"messages": chat, "tools": tools, "score": 0.5}

    (project.input / "train.json").write_text(json.dumps([{"messages": [], "tools": [], "score": None}]))
    (project.input / "test.json").write_text(json.dumps([row(str)]))

    (loaded,) = journey(project.input)[1]()["test"]

    assert loaded["tools"] == row(translate)["tools"]
    assert loaded["messages"] == row(translate)["messages"]
