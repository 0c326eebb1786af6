import json

import pytest
import yaml

from translation_pipeline.settings import load_settings
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.scripted.pseudo_japanese import translate

ONE, TWO = sentences(2)


@pytest.fixture
def init(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.inspection.starting.writing.find_spec", lambda _: None)  # no LaBSE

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


def test_a_file_in_this_folder_is_named_so_that_the_folder_can_move(init, project):
    _, settings = init({"b.txt": b"", "../a.jsonl": {"text": ONE}}, path="a.jsonl")

    assert (
        settings.columns == ["text"] and "\ninput: a.jsonl\n" in (project.folder / "new/translation.yaml").read_text()
    )


@pytest.mark.parametrize(
    ("fields", "columns"),
    [
        ({"reward_model": {"ground_truth": "Wednesday", "style": "rule"}}, ["reward_model.ground_truth"]),
        ({"final_answer": "east", "answer_type": "word"}, ["final_answer"]),
        ({"answer": "2/3", "kwargs": [{"end_phrase": TWO}]}, []),
        ({"correct_answer": TWO, "incorrect_answers": ["Oslo"], "hint1": TWO, "hint2": "north"}, None),
    ],
)
def test_word_answers_and_siblings_go_with_their_question(init, fields, columns):
    _, settings = init({"a.json": [{"question": ONE, **fields}]})

    assert set(settings.columns) == {"question", *(fields if columns is None else columns)}


def run_what_init_wrote(project, settings):
    project.set(**settings.model_dump(include={"input", "columns", "keep", "include", "json", "code_comments"}))
    return project.run()


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ({"canary": ONE, "tags": [1], "examples": [{"input": ONE}, {"input": TWO}]}, "examples"),
        ({"by": [{"name": "A"}], "set": {"data": [{"input": ONE}, {"input": TWO}]}, "version": 2}, "set.data"),
    ],
)
def test_rows_that_are_wrapped_in_an_object_are_found_and_read(init, project, content, field):
    _, settings = init({"a.json": content})

    assert (settings.json.field, settings.columns) == (field, ["input"])
    assert run_what_init_wrote(project, settings).rows.ok == 2
    project.set(json={"field": "rows"})
    assert "a.json has no array 'rows'; it has " in project.run().error


def test_a_wrapped_file_that_is_cut_off_is_refused(project):
    project.set(json={"field": "data"})
    (project.input / "a.json").write_text(json.dumps({"data": [{"text": ONE}], "version": "1.1"})[:-4])

    assert "a.json cannot be read: it is cut off" in project.run().error


def test_tools_are_known_by_their_shape(init, project):
    _, settings = init({"a.json": public("bfcl/BFCL_v4_live_simple.json").read_bytes()})

    assert settings.columns == ["question", "function"]
    assert run_what_init_wrote(project, settings).rows.ok > 117
    (tool,), (translated,) = (project.rows()[0][name] for name in ("function", "function_ja"))
    assert (translated["name"], translated["description"]) == (tool["name"], translate(tool["description"]))
    assert translated["parameters"]["properties"]["special"]["default"] == "none"


def test_code_and_tests_are_kept_and_a_docstring_is_the_task(init, project):
    row = {
        "prompt": f'def paint(week):\n    """{ONE}\n    {TWO}\n    """\n',
        "canonical_solution": "    # it is the same week\n    return week\n",
        "test": "def check(f):\n    assert f(1) == 1, 'this is the first case'\n",
    }
    _, settings = init({"a.jsonl": row})

    assert (settings.columns, settings.code_comments) == (["prompt"], "translate")
    assert settings.keep.fields == ["canonical_solution", "test"]
    run_what_init_wrote(project, settings)
    assert ask(project, "export", project.folder / "dataset")["splits"] == {"train": 1}


def test_prose_that_only_some_files_have_is_kept(init):
    _, settings = init({"train.jsonl": {"question": ONE, "hint": TWO}, "test.jsonl": {"question": ONE}})

    assert (settings.columns, settings.keep.fields) == (["question"], ["hint"])


def test_options_of_one_word_are_chosen_and_many_keys_become_a_wildcard(init):
    notes = {f"by{number}": {"comment": TWO} for number in range(8)}
    _, settings = init({"a.jsonl": {"question": ONE, "A": "Red", "B": "Blue", "answer": "A", "notes": notes}})

    assert set(settings.columns) == {"question", "A", "B", "notes.*.comment"}


@pytest.mark.parametrize(("source", "held"), [("instruction", "instruction_ja"), ("en", "ja"), ("q_en", "q_jp")])
def test_a_translation_beside_its_source_is_checked_without_a_model(init, project, source, held):
    _, settings = init({"a.jsonl": {source: ONE, held: translate(ONE), "user_id": "u1", "user": "me"}})

    assert (settings.source_lang, settings.target_lang, settings.draft) == ("en", "ja", None)
    assert (settings.columns, settings.existing.columns) == ([source], {source: held})
    assert ask(project, "run", "--config", "translation.yaml")["rows"]["ok"] == 1
