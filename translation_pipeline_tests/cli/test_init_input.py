import json

import pytest
import yaml

from translation_pipeline.settings import load_settings
from translation_pipeline_tests.cli.commands import call
from translation_pipeline_tests.project import sentences

ONE, TWO = sentences(2)


@pytest.fixture
def init(project, monkeypatch):
    def run(files, *flags, path="my data: 1"):
        for name, content in files.items():
            file = project.folder / "new/my data: 1" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        monkeypatch.chdir(project.folder / "new")
        result = call(project, "init", "--input", path, *flags)
        return result, load_settings("translation.yaml") if result.exit_code == 0 else None

    return run


def test_the_prose_fields_become_columns_with_the_question_first(init):
    row = {"output": ONE, "id": "a1", "choices": {"text": ["A saw"], "label": ["A"]}, "instruction": TWO}
    _, settings = init({"a.json": [row], "dataset_infos.json": {"description": ONE}}, "--profile", "two-stage")

    assert settings.columns == ["instruction", "choices.text", "output"]
    assert settings.input.endswith("my data: 1") and settings.refine
    assert not (settings.memory_folder.parents[1] / "corpus").exists()


@pytest.mark.parametrize(
    ("content", "names", "columns"),
    [
        ("id;body\n1;{}\n", None, ["body"]),
        ("Our texts,,\nid,body,by\n1,{},me\n2,,you\n", None, ["body"]),
        ("1,{}\n", ["column_1", "column_2"], ["column_2"]),
        ("{},it is the one,it is no other,B\n", ["question", "A", "B", "answer"], ["question", "A", "B"]),
    ],
)
def test_a_csv_file_with_no_header_gets_names(init, content, names, columns):
    _, settings = init({"a.csv": content.format(ONE).encode()}, path="my data: 1/a.csv")

    assert (settings.csv.column_names, settings.columns) == (names, columns)


def test_another_encoding_is_asked_for_and_written(init):
    files = {"a.csv": f"text,メモ\n{ONE},猫\n".encode("cp932")}

    refused, _ = init(files)

    assert refused.exit_code == 2 and "init --encoding" in " ".join(refused.stderr.split())
    assert init(files, "--encoding", "cp932")[1].csv.encoding == "cp932"


def test_unlike_datasets_in_one_folder_are_not_mixed(init):
    result, settings = init({"a [1].json": [{"prompt": ONE}] * 2, "b.json": [{"text": TWO}], "c.jsonl": {"n": 1}})

    assert (settings.columns, settings.include) == (["prompt"], [r"a \[1\].json"])
    assert "settings of its own: b.json, c.jsonl" in result.stdout


def test_settings_that_are_there_are_kept_and_the_lines_are_shown(init, project):
    init({"a.json": [{"prompt": ONE}]})
    result, settings = init({"a.json": [{"question": ONE}]})

    assert settings.columns == ["prompt"]
    assert yaml.safe_load(result.stdout.splitlines()[1]) == {"columns": ["question"]}
