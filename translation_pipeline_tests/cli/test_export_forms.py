"""What an export gives a trainer: exact values, OpenAI's chats, LLaMA-Factory's description and pairs."""

import json

import pytest

from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

ONE, TWO, THREE = sentences(3)
MINE = "古い台所のそばの橋は、2週目に古い手紙と一緒に塗られました。"


def write(project, name, rows):
    (project.input / name).write_text("\n".join(map(json.dumps, rows)))


def exported(project, *flags):
    folder = project.folder / "-".join(["dataset", *flags])
    ask(project, "export", folder, "--format", "jsonl", *flags)
    return [json.loads(line) for file in sorted(folder.glob("data/*")) for line in file.read_text().splitlines()]


def test_a_column_that_is_passed_through_fails_no_row_and_keeps_its_values(project):
    rows = [{"id": f"r{at}", "n": at, "text": text, "tags": ["a"], "by": "me"} for at, text in enumerate(sentences(4))]
    rows[1] |= {"id": 7, "n": "many", "tags": [4, 7, "Plant"], "by": {"name": "you"}}
    rows[2] |= {"text": 42}
    write(project, "a.jsonl", rows)
    write(project, "b.jsonl", others := [rows[0] | {"id": 9}])

    assert project.run().rows.ok == 5
    assert exported(project) == [row | {"text": translate(str(row["text"]))} for row in rows + others]


def test_sharegpt_turns_become_openais(project):
    tool, asked = {"name": "look", "description": "Looks.", "parameters": {}}, {"name": "look", "arguments": {"at": 1}}
    turns = [("human", ONE), ("function_call", json.dumps(asked)), ("observation", "22"), ("gpt", TWO)]
    conversation = [{"from": role, "value": text} for role, text in turns]
    write(project, "a.jsonl", [{"conversations": conversation, "system": THREE, "tools": json.dumps([tool])}])
    project.set(columns=["conversations", "system"])
    project.run()

    (row,) = exported(project, "--chat-format", "openai")

    assert row.pop("tools") == [{"type": "function", "function": tool}]
    assert row == {
        "messages": [
            {"role": "system", "content": translate(THREE)},
            {"role": "user", "content": translate(ONE)},
            {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": asked}]},
            {"role": "tool", "content": "22"},
            {"role": "assistant", "content": translate(TWO)},
        ]
    }


def test_keep_source_keeps_a_chat_with_its_exact_turns(project):
    chat = [{"role": "user", "content": ONE}, {"role": "assistant", "content": TWO, "weight": 1}]
    write(project, "a.jsonl", [{"messages": chat}])
    project.set(columns=["messages"])
    project.run()

    translated = [turn | {"content": translate(turn["content"])} for turn in chat]
    assert exported(project, "--keep-source") == [{"messages": translated, "messages_en": chat}]


@pytest.mark.parametrize("pack", [False, "row"])
def test_sft_pairs_are_the_drafts_requests_with_the_checked_translations(project, pack):
    project.server.script({"contains": "parrot", "reply": "{text}"})
    project.set(draft={"pack": pack, "inline": "visible"}, columns=["question", "answer"], max_flagged_share=1)
    project.shard("a.parquet", question=[ONE, "The parrot repeats what it hears."], answer=[f"{TWO} Run `ls`.", THREE])
    project.run()

    rows = exported(project, "--pairs", "sft")

    sent = [event["body"]["messages"] for event in project.server.events("request")]
    assert len(rows) == (1 if pack else 2) and all(row["messages"][:-1] in sent for row in rows)
    replies = "".join(row["messages"][-1]["content"] for row in rows)
    assert translate(ONE) in replies and translate(TWO) in replies and "`ls`" in replies


def test_dpo_pairs_prefer_a_refinement_and_a_correction(project):
    project.shard("a.parquet", [ONE, THREE])
    project.run()
    assert "no pair to export" in " ".join(
        call(project, "export", project.folder / "x", "--pairs", "dpo").stderr.split()
    )
    project.add_refiner()
    (project.folder / "corrections.jsonl").write_text(json.dumps({"source": THREE, "translation": MINE}))
    project.run()

    rows = exported(project, "--pairs", "dpo")

    assert [[row[side][-1]["content"] for side in ("prompt", "chosen", "rejected")] for row in rows] == [
        [ONE, polish(translate(ONE)), translate(ONE)],
        [THREE, MINE, translate(THREE)],
    ]


def test_llama_factory_gets_a_dataset_for_each_split(project):
    for split in ("train", "test"):
        project.shard(f"{split}.parquet", instruction=[ONE], output=[TWO])
    project.set(columns=["instruction", "output"])
    project.run()

    ask(project, "export", folder := project.folder / "dataset")

    described = json.loads((folder / "dataset_info.json").read_text())
    assert {name: entry["file_name"] for name, entry in described.items()} == {
        split: f"data/{split}-00000-of-00001.parquet" for split in ("train", "test")
    }
