import subprocess
import sys
from pathlib import Path

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.settings import load_settings

LEAST = "input: corpus\noutput: out\nsource_lang: en\ntarget_lang: {}\ndraft:\n  model: {}\n"


def load(tmp_path, text):
    (tmp_path / "translation.yaml").write_text(text)
    return load_settings(tmp_path / "translation.yaml")


@pytest.mark.parametrize(
    ("typed", "code"),
    [(typed, "ja") for typed in ("JA", "ja-JP", "ja_JP", "jpn", "Japanese")]
    + [("no", "no"), ("pt_br", "pt-BR"), ("zh-hant", "zh-Hant"), ("de-DE", "de"), ("de-CH", "de-CH")],
)
def test_language_codes_as_typed(tmp_path, typed, code):
    assert load(tmp_path, LEAST.format(typed, "a/b")).target_lang == code


@pytest.mark.parametrize(
    ("model", "prompt", "engine"),
    [
        ("google-t5/t5-small", "t5", "ctranslate2"),
        ("google/translategemma-4b-it", "translategemma", "vllm"),
        ("llm-jp/llm-jp-4-32b-a3b-thinking", "llm-jp-thinking", "vllm"),
        ("llm-jp/llm-jp-4-32b-a3b-base", "few-shot", "vllm"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "chat", "vllm"),
    ],
)
def test_the_model_alone_chooses_prompt_and_engine(tmp_path, model, prompt, engine):
    draft = load(tmp_path, LEAST.format("de", model)).draft

    assert (draft.prompt, draft.server.engine, draft.weights) == (prompt, engine, None)


def test_paths_are_relative_to_the_file_and_blank_keys_mean_defaults(tmp_path):
    settings = load(
        tmp_path, "\ufeff" + LEAST.format("ja", "a/b") + "  server:\nmemory: null\ncolumns: body\nrefine:\n"
    )

    assert (settings.input, settings.memory_folder) == (str(tmp_path / "corpus"), tmp_path / "out/_memory")
    assert (settings.columns, settings.refine, settings.draft.server.folder) == (["body"], None, tmp_path)


def test_flags_in_one_string_are_split_at_any_space(project):
    project.set_server(args="--dtype\u00a0bfloat16\u3000--seed '1 2'")

    assert project.settings().draft.server.args == ["--dtype", "bfloat16", "--seed", "1 2"]


def test_the_manuals_page_is_what_the_models_say():
    root = Path(__file__).parents[1]

    page = subprocess.check_output([sys.executable, root / "scripts/settings_page.py"], encoding="utf-8")

    assert (root / "docs/settings.md").read_text("utf-8") == page


def test_overrides_change_single_keys(project):
    server = load_settings(project.file, {"draft": {"server": {"max_num_seqs": 3}}}).draft.server

    assert (server.max_num_seqs, server.command) == (3, project.server.settings()["command"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"colums": ["a"]}, "colums: unknown key (did you mean 'columns'?)"),
        (
            {"draft": {"server": {"max_num_seq": 1}}},
            "draft.server.max_num_seq: unknown key (did you mean 'max_num_seqs'?)",
        ),
        ({"draft": {"max_num_seqs": 1}}, "it belongs at draft.server.max_num_seqs"),
        ({"draft": {"sampling": {"temprature": 1}}}, "did you mean 'temperature'?"),
        ({"draft": {"server": {"engine": "vlm"}}}, "draft.server.engine: 'vlm' is unknown (did you mean 'vllm'?)"),
        ({"draft": {"server": {"max_num_seqs": 0}}}, "draft.server.max_num_seqs: Input should be greater than 0"),
        ({"draft": {"server": {"gpus": [0, 1, 2], "replicas": 2}}}, "3 gpus cannot be divided evenly"),
        ({"draft": {"server": {"args": ["--api-key=abcdefgh"]}}}, "leave --api-key out"),
        ({"draft": {"server": {"url": "http://me:abcdefgh@localhost"}}}, "keep keys out of the address"),
        ({"draft": {"server": {"image": "a/b"}}}, "draft.server.image: the process launcher has no use for it"),
        ({"draft": {"template": "Translate."}}, "draft.template must hold {text}"),
        ({"draft": {"prompt": "translategemma"}}, "draft.template: the translategemma prompt has no place for it"),
        ({"draft": {"model": "google-t5/t5-small", "template": None}}, "only English into German, French or Romanian"),
        ({"refine": {"model": "a/b", "prompt": "few-shot"}}, "few-shot follows no instructions"),
        ({"refine": {"model": "a/b", "columns": ["body"]}}, "refine.columns names body"),
        ({"target_lang": "jp"}, "target_lang: 'jp' is a country; did you mean 'ja'?"),
        ({"target_lang": "EN"}, "both en"),
        ({"target_lang": None}, "target_lang: this key is required"),
        ({"output": "corpus"}, "keep them apart"),
        ({"memory": "translated/memory"}, "must start with _"),
        ({"glossary": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_bad_setting_gets_one_clear_message(project, values, message):
    project.set(**values)

    with pytest.raises(SettingsError) as refused:
        Pipeline(project.settings())
    assert message in str(refused.value) and "abcdefgh" not in str(refused.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input: a\ninput: b\n", "'input' is given twice .* line 2"),
        ("a: [1\nb: 2", "not valid YAML"),
        ("", "must hold"),
    ],
)
def test_a_file_that_is_not_settings_is_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=f"translation.yaml .*{message}"):
        load(tmp_path, text)


def test_only_keys_that_are_not_the_default_shape_the_output(tmp_path):
    least = LEAST.format("ja", "a/b")
    stated = "json: {field: examples}\nexisting: {input: old, key: id}\ntool_arguments: Translate\n"

    assert load(tmp_path, least + "json:\ncode_comments: keep\n").shaping == {}
    assert load(tmp_path, least + stated).shaping == {
        "json": {"field": "examples"},
        "existing": {"key": "id"},
        "tool_arguments": "translate",
    }


@pytest.mark.parametrize(
    ("existing", "message"),
    [("{}", "give columns"), ("{key: id}", "name them in input"), ("{columns: {text: text}}", "its own translation")],
)
def test_existing_must_say_where_the_translation_is(tmp_path, existing, message):
    with pytest.raises(SettingsError, match=f"existing: .*{message}"):
        load(tmp_path, LEAST.format("ja", "a/b") + f"existing: {existing}\n")
