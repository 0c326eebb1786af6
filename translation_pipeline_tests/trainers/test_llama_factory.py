"""Every row and text of each shape, through LLaMA-Factory's real loader. One process loads all: it starts slowly."""

import json

import pytest
import yaml

from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.listing import list_input
from translation_pipeline_tests.cli import commands
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.scripted.pseudo_japanese import translate
from translation_pipeline_tests.trainers.shapes import SHAPES, WORSE, sentences_of
from translation_pipeline_tests.trainers.test_trainers import call

pytestmark = [pytest.mark.trainers, pytest.mark.timeout(1800)]
FORMS = {"plain": [], "openai": ["--chat-format", "openai"]}
DEMOS = [f"{name}_en_demo.json" for name in ("alpaca", "dpo", "kto", "glaive_toolcall")] + [
    "reason_tool_use_demo.jsonl"
]


def export(project, name, splits, monkeypatch):
    """By way of `init`. Returns the exports' folders."""
    (folder := project.folder / name / "data").mkdir(parents=True)
    for split, rows in splits.items():
        (folder / f"{split}.json").write_text(json.dumps(rows))
    monkeypatch.chdir(folder.parent)
    commands.call(project, "init", "--input", folder)
    found = yaml.safe_load((folder.parent / "translation.yaml").read_text())
    project.set(input=str(folder), output=f"{name}/out", columns=found["columns"], keep=found.get("keep"))
    project.set(draft={"pack": "row", "inline": "visible"}, max_flagged_share=1)
    assert project.run().rows.failed == 0
    for form in FORMS:
        summary = commands.ask(project, "export", form, "--include-flagged", *FORMS[form])
        assert summary["llama_factory_obstacle"] is None, name
    return [str(folder.parent / form) for form in FORMS]


def translations(project):
    """Those of each row of the output."""
    settings = project.settings()
    selectors = Selection(list_input(settings).shards[0], settings).selectors
    rows = project.rows(f"{settings.output}/train.parquet")
    return [[text.value for name, own in selectors.items() for text in own.texts(row[f"{name}_ja"])] for row in rows]


def test_every_row_and_text_arrives(project, monkeypatch):
    shapes, demos = {}, {}
    for name, row in SHAPES.items():
        splits = {"train": [row] * 2} | ({"test": [row]} if name in ("alpaca", "completion") else {})
        shapes |= dict.fromkeys(export(project, name, splits, monkeypatch), (row, splits))
    for name in DEMOS:
        text = public(f"llama-factory/{name}").read_text()
        rows = json.loads(text) if name.endswith(".json") else list(map(json.loads, text.splitlines()))
        folders = export(project, name, {"train": rows}, monkeypatch)
        demos |= dict.fromkeys(folders, (len(rows), translations(project)))

    loaded = call("llama-factory", "llama_factory_load.py", project.folder, *shapes, *demos)

    for folder, (row, splits) in shapes.items():
        train, counts = loaded[folder]["train"], {name: len(one["rows"]) for name, one in loaded[folder].items()}
        assert train["stage"] == ("rm" if "chosen" in row else "kto" if "label" in row else "sft"), folder
        assert counts == {name: len(rows) for name, rows in splits.items()}, folder
        for first, *rejected in train["rows"]:
            counts = {text: first.count(translate(text)) for text in sentences_of(row)}
            assert counts == {text: int(text != WORSE) for text in counts}, (folder, first)
            assert all(translate(WORSE) in one for one in rejected), folder
            assert ('{"name": "look", "arguments": {"at": 1}}' in first) == ("look" in str(row)), folder
    for folder, (count, texts) in demos.items():
        rows = ["".join(sides) for sides in loaded[folder]["train"]["rows"]]
        assert len(rows) == count, folder
        for read, own in zip(rows, texts, strict=True):
            assert all(text.strip() in read or json.dumps(text, ensure_ascii=False) in read for text in own), folder
