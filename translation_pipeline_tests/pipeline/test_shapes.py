import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

ONE, TWO, THREE = sentences(3)


def chats(change):
    """The same values with `change` applied to just the texts that are to be translated."""
    call = '{"name": "weather", "city": "The old harbour"}'
    return {
        "strings": [change(ONE), None, "", change(TWO)],
        "openai": [
            {"role": "system", "content": change(ONE), "name": "The teacher", "tool_calls": None},
            {"role": "assistant", "content": None, "name": None, "tool_calls": [{"arguments": call}]},
            {"role": "tool", "content": change(THREE), "name": None, "tool_calls": None},
            {"role": "assistant", "content": change(TWO), "name": None, "tool_calls": None},
        ],
        "sharegpt": [
            {"from": "human", "value": change(ONE), "weight": 0.0},
            {"from": "function_call", "value": call, "weight": 1.0},
            {"from": "observation", "value": change(THREE), "weight": 0.0},
            {"from": "gpt", "value": f"{change(TWO)}\n\n<tool_call>\n{call}\n</tool_call>", "weight": 1.0},
        ],
        "parts": [
            {"role": "user", "content": [{"type": "image", "text": THREE}, {"type": "text", "text": change(ONE)}]}
        ],
        "message": {"from": "gpt", "value": change(TWO)},
    }


def test_lists_and_chats_keep_shape_roles_other_fields_and_calls(project):
    source, expected = chats(str), chats(translate)
    project.set(columns=list(source))
    project.shard("a.parquet", **{name: [value, None] for name, value in source.items()})
    project.run()

    full, empty = project.rows()
    assert {name: full[f"{name}_ja"] for name in source} == expected
    assert {name: full[name] for name in source} == source
    assert {empty[f"{name}_ja"] for name in source} == {None}
    assert set("\n\n=====\n\n".join(project.server.asked()).split("\n\n=====\n\n")) == {ONE, TWO, THREE}


def test_two_kinds_of_chat_in_one_file_are_both_translated(project):
    chats = [[{"role": "user", "content": ONE}], [{"from": "human", "value": TWO}]]
    project.shard("a.parquet", chats)
    project.run()

    assert [turn["content"] or turn["value"] for (turn,) in project.column()] == [translate(ONE), translate(TWO)]


def test_a_field_of_parquets_json_type_stays_in_its_message(project):
    turns = pa.StructArray.from_arrays([pa.array([ONE]), pa.array(['{"a": 1}'], pa.json_())], ["content", "extra"])
    project.shard("a.parquet", pa.ListArray.from_arrays([0, 1], turns))
    project.run()

    assert project.column() == [[{"content": translate(ONE), "extra": '{"a": 1}'}]]


def test_a_chat_with_a_failed_turn_fails_whole_and_other_columns_stand(project):
    project.server.script({"contains": TWO[:40], "reply": ""})
    project.set(columns=["messages", "title"])
    turns = [{"role": "user", "content": ONE}, {"role": "assistant", "content": TWO}]
    project.shard("a.parquet", messages=[turns], title=[THREE])
    project.run()

    (row,) = project.rows()
    assert (row["messages_ja"], row["title_ja"], row["translation_status"]) == (None, translate(THREE), "failed")
    assert row["translation_notes"][0].endswith(" [messages]")


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_a_text_that_is_not_utf8_fails_alone(project, kind):
    project.shard("a.parquet", pa.array([ONE.encode(), b"caf\xe9 au lait", TWO.encode()]).view(kind))
    project.run()

    table = pq.read_table(project.output, columns=["text_ja", "translation_notes"]).to_pydict()
    assert table["text_ja"] == [translate(ONE), None, translate(TWO)]
    assert table["translation_notes"][1] == ["bad_input: byte 3 is not UTF-8"]


@pytest.mark.parametrize("text", ["word " * 500_000, ">" * 5000 + " Deep down."], ids=["size", "nesting"])
def test_a_text_past_the_limits_fails_alone_and_is_not_retried(project, text):
    project.shard("a.parquet", [ONE, text])
    project.run()

    assert project.column("translation_status") == ["ok", "failed"]
    assert project.column("translation_notes")[1][0].startswith("bad_input: ")
    assert project.run().shards.written == 0


def test_chats_stored_as_json_are_translated_and_one_of_an_unknown_shape_fails_alone(project):
    call = {"role": "assistant", "tool_calls": [{"arguments": {"city": "Paris \ud83d"}}]}
    film = {"type": "video", "path": "the old bridge.mp4"}
    chats = [
        [json.dumps({"role": "user", "content": [{"type": "text", "text": ONE}, film]}), json.dumps(call)],
        None,
        [json.dumps({"type": "question", "prompt": ONE})],
        ['{"role": '],
        ["[" * 40 + "]" * 40],
        ["[" * 100_000],
    ]
    project.set(max_failed_share=1)
    project.shard("a.parquet", pa.array(chats).cast(pa.list_(pa.json_())))

    project.run()

    first, empty, *bad = project.rows()
    assert [json.loads(turn) for turn in first["text_ja"]] == [
        {"role": "user", "content": [{"type": "text", "text": translate(ONE)}, film]},
        call,
    ]
    assert (first["text"], first["translation_status"], empty["translation_status"]) == (chats[0], "ok", "ok")
    for row, cause in zip(
        bad, ("'type', 'prompt'", "not valid JSON", "more than 30 deep", "more than 30 deep"), strict=True
    ):
        assert (row["text_ja"], row["translation_status"]) == (None, "failed") and cause in row["translation_notes"][0]
