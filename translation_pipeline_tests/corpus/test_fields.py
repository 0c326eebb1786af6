"""Which texts and rows are chosen, and what is said of the rest."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.cli.commands import FAILED, ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

ONE, TWO, THREE = sentences(3)


def write(project, *rows, name="a.jsonl"):
    (project.input / name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def output(project, column):
    return without_nulls(cells(pq.read_table(project.output)[column].combine_chunks()))


def tool(t, parameter=None):
    properties = {
        "unit": {"description": (parameter or t)(TWO), "enum": [THREE], "default": {"description": THREE}},
        "description": {"type": "string"},
    }
    return {"name": "look up", "description": t(ONE), "parameters": {"properties": properties}}


def openai_tools(*changes):
    return [{"type": "function", "function": tool(*changes)}]


CASES = {
    "choices.text": lambda t: {"text": [t(ONE), t(TWO)], "label": ["A", THREE]},
    "completions.response": lambda t: [{"model": THREE, "response": t(ONE)}, {"model": "b", "response": t(TWO)}],
    "item.title, item.question": lambda t: {"title": t(ONE), "question": t(TWO), "text": THREE},
    "item, item.title": lambda t: {"title": t(ONE), "question": THREE, "text": t(TWO)},
    "by.*.note": lambda t: {"ann": {"note": t(ONE), "id": THREE}, "bo": {"note": t(TWO)}, "kind": THREE},
    "meta.a.b": lambda t: {"a.b": t(ONE), "a": {"c": THREE}},
    "packed.title": lambda t: json.dumps({"title": t(ONE), "id": THREE}, ensure_ascii=False),
    "chat.content": lambda t: [{"role": "user", "content": t(ONE)}, {"role": "tool", "content": t(TWO)}],
    "reasoning": lambda t: [
        {"role": "assistant", "content": t(ONE), key: t(TWO)} for key in ("reasoning_content", "reasoning", "thinking")
    ],
    "mixed": lambda t: [
        {"role": "system", "content": t(ONE)},
        {"role": "user", "content": [{"type": "text", "text": t(TWO)}, {"type": "image", "url": THREE}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": t(ONE), "signature": THREE}]},
    ],
    "tools": openai_tools,
    "functions": lambda t: json.dumps([tool(t)], ensure_ascii=False),
    "tools.function.description": lambda t: openai_tools(t, str),
}


@pytest.mark.parametrize("paths", CASES)
def test_the_chosen_fields_are_translated_within_the_whole_value(project, paths):
    column = paths.replace(",", ".").partition(".")[0]
    project.set(columns=paths.split(", "))
    write(project, {column: CASES[paths](str)}, {column: None})

    assert project.run().rows.ok == 2

    assert output(project, f"{column}_ja") == [CASES[paths](translate), None]
    assert output(project, column)[0] == CASES[paths](str)
    assert THREE not in project.server.asked()


def test_a_dot_in_a_columns_own_name_and_a_map_are_paths_too(project):
    project.set(columns=["a.b", "by.note"])
    by = pa.array([{"note": TWO, "id": THREE}], pa.map_(pa.string(), pa.string()))
    project.shard("a.parquet", **{"a.b": [ONE], "by": by})
    project.run()

    assert project.column("a.b_ja") == [translate(ONE)]
    assert project.column("by_ja") == [[("note", translate(TWO)), ("id", THREE)]]


def test_texts_come_in_row_order_with_their_column_path_and_role(project):
    project.set(columns=["chat", "choices.text"])
    chat = [{"from": "human", "value": ONE}, {"from": "gpt", "value": TWO}]
    write(project, {"choices": {"text": [THREE]}, "chat": chat})
    (shard,) = list_input(project.settings()).shards
    selection = Selection(shard, project.settings())
    (row,) = selection.rows_of(next(selection.batches()))

    assert [(text.column, text.path, text.role, text.value) for cell in row.cells.values() for text in cell.texts] == [
        ("chat", "chat.value", "user", ONE),
        ("chat", "chat.value", "assistant", TWO),
        ("choices", "choices.text", None, THREE),
    ]


def test_a_wrong_path_names_the_right_ones(project):
    project.set(columns=["choices.txt"])
    write(project, {"choices": {"text": ["1"], "number": [1]}})

    assert "has no text at 'choices.txt'; these paths hold text: choices.text" in project.run().error


def test_no_source_cell_is_nulled_for_its_shape(project):
    project.set(columns=["chat", "text"], max_failed_share=1)
    chats = [[{"role": "user", "content": "1"}], [{"role": "user", "content": [{"text": "2"}]}], "3"]
    metas, texts = [{"a": 1}, [2], {"a": 3}], ["4", "5", ["6"]]
    write(project, *({"chat": c, "meta": m, "text": t} for c, m, t in zip(chats, metas, texts, strict=True)))
    project.run()

    assert (output(project, "chat"), output(project, "meta")) == (chats, metas)
    assert output(project, "chat_ja")[:2] == chats[:2]
    assert project.column("text") == ["4", "5", '["6"]']
    assert project.column("translation_status") == ["ok", "ok", "failed"]


def test_kept_roles_and_fields_cost_no_request_and_no_warning(project):
    def chat(t):
        parts = [{"type": "reasoning", "value": THREE}, {"type": "text", "value": t(TWO)}]
        return [
            {"from": "System", "value": THREE},
            {"from": "human", "value": THREE},
            {"from": "gpt", "value": t(ONE), "reasoning_content": THREE},
            {"role": "assistant", "content": parts},
        ]

    project.set(
        columns="chat", keep={"roles": ["system", "user"], "fields": ["reasoning_content", "reasoning", "note"]}
    )
    write(project, {"chat": chat(str), "note": THREE})
    project.run()

    assert output(project, "chat_ja") == [chat(translate)]
    assert not [warning for warning in ask(project, "plan")["warnings"] if "Not translated" in warning]
    project.set(keep={"roles": "system"})
    project.run()
    assert output(project, "chat_ja")[0][1]["value"] == translate(THREE)


def test_skipped_rows_cost_no_request_count_in_no_share_and_are_not_exported(project):
    mixed_texts(project)
    rules = [{"column": "source", "matches": "^aya"}, {"column": "meta.tags", "equals": [3, True]}]
    project.set(skip=rules, max_failed_share=0.4)
    rows = [
        {"text": ONE, "source": "maya", "meta": {"tags": [1]}},
        {"text": FAILED},
        {"text": TWO, "source": "aya_v2"},
        {"text": THREE, "meta": {"tags": [1, 3]}},
    ]
    write(project, *rows)
    assert ask(project, "plan")["stages"]["draft"]["to_translate"] == 2

    report = project.run()

    assert project.column("translation_status") == ["ok", "failed", "skipped", "skipped"]
    assert project.column("translation_notes")[2:] == [["skip: source matches ^aya"], ["skip: meta.tags equals 3"]]
    assert project.column()[2:] == [None, None] and not {TWO, THREE} & set(project.server.asked())
    assert report.rows.skipped == 2 and "(50.00%) is failed" in report.error
    assert ask(project, "status")["rows"]["skipped"] == 2
    summary = ask(project, "export", project.folder / "dataset", "--include-flagged")
    assert (summary["splits"], summary["dropped"]) == ({"train": 1}, {"failed": 1, "skipped": 2})
    project.set(skip=rules[:1])
    assert project.run().rows.skipped == 1


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"column": "sorce", "equals": "a"}, r"skip: no shard has a column 'sorce' \(did you mean 'source'"),
        ({"column": "source"}, "either matches or equals"),
        ({"column": "source", "matches": "("}, "not a regular expression"),
    ],
)
def test_a_skip_rule_that_cannot_work_stops_the_run(project, rule, cause):
    project.set(skip=[rule])
    write(project, {"text": "1", "source": "a"})

    with pytest.raises(SettingsError, match=cause):
        project.run()


def prose_warnings(project):
    return [warning for warning in ask(project, "plan")["warnings"] if warning.startswith("Not translated")]


def test_prose_that_is_not_chosen_is_named_with_the_line_that_chooses_it(project, caplog):
    row = {
        "text": ONE,
        "item": {"title": "A day at the beach", "question": "Who built the castle?", "id": "a-17"},
        "turns": [{"role": "user", "content": TWO}, {"role": "tool", "content": THREE}],
        "tools": json.dumps([tool(str)]),
        "author": "John Ronald Tolkien",
        "url": "https://example.com/the_old_bridge",
        "japanese": "港の近くの庭は古いランタンで塗られました。",
        "german": "Der Garten am Hafen wurde in dieser Woche mit der alten Laterne gestrichen.",
        "start_time": 5,
    }
    write(project, row)
    line = "columns: [text, item.title, item.question, turns, tools]"

    assert f"`{line}`" in prose_warnings(project)[0]
    project.run()
    assert line in caplog.text
    assert line in prose_warnings(project)[0]
    assert line in " ".join(call(project, "export", project.folder / "dataset").stderr.split())
    project.set(**yaml.safe_load(line))
    assert project.run().rows.ok == 1 and not prose_warnings(project)
    ask(project, "export", project.folder / "dataset")


LINKED = "See [the garden](#the-garden) first.\n\n## The garden\n\nIt was painted."


@pytest.mark.parametrize(
    ("row", "has_anchor"),
    [
        ({"title": ONE, "text": LINKED}, True),
        ({"instruction": ONE, "generation": LINKED}, False),
        ({"data": [{"role": "assistant", "content": LINKED}]}, False),
        ({"text": f"Human: {ONE}\n\nAssistant: {LINKED}"}, False),
    ],
)
def test_only_a_documents_heading_gets_an_anchor(project, row, has_anchor):
    write(project, row)
    project.set(columns=list(row), draft={"pack": "row", "inline": "visible"})

    assert project.run().rows.ok == 1
    assert ("{#the-garden}" in str(project.rows())) == has_anchor


def test_keeping_a_column_keeps_no_field_of_its_name_in_another(project):
    write(project, {"chat": [{"role": "user", "content": ONE}], "content": TWO, "notes": {"a": {"by": THREE}}})
    project.set(columns="chat", keep={"fields": ["content", "notes.*.by"]})

    project.run()

    assert project.column("chat_ja") == [[{"role": "user", "content": translate(ONE)}]] and not prose_warnings(project)


def test_prose_that_begins_after_the_sample_is_named_by_the_run(project, caplog):
    write(project, *[{"text": "1"}] * 1100, {"text": "2", "hint": ONE})
    project.run()

    assert "columns: [text, hint]" in caplog.text
