"""What an export gives a trainer: exact values, OpenAI's chats, LLaMA-Factory's description and pairs."""

import json

import pytest

from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate
from translation_pipeline_tests.trainers.shapes import SHAPES, answer, chat, sharegpt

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
    project.set(columns=["conversations", "system"], keep={"fields": ["tools"]})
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


def run_rows(project, *rows, columns=None):
    write(project, "a.jsonl", rows)
    project.set(columns=columns or list(rows[0]), draft={"pack": "row", "inline": "visible"})
    assert project.run().rows.ok == len(rows)


@pytest.mark.parametrize("keys", [("role", "content"), ("from", "value")])
@pytest.mark.parametrize("roles", [("Human", "Assistant"), ("human", "gpt"), ("user", "bing")])
def test_an_openai_turn_has_openais_role_and_its_other_keys(project, keys, roles):
    asked, answered = chat(ONE, TWO, roles=roles, keys=keys)
    run_rows(project, {"conversations": [asked, answered | {"weight": 0, "reasoning_content": THREE}]})

    asked, answered = chat(translate(ONE), translate(TWO))
    answered |= {"weight": 0, "reasoning_content": translate(THREE)}
    assert exported(project, "--chat-format", "openai") == [{"messages": [asked, answered]}]


def test_a_role_that_cannot_be_told_is_refused_with_its_row(project):
    run_rows(project, {"messages": chat(ONE, TWO)}, {"messages": chat(ONE, TWO, roles=("Ann", "Bob"))})

    refused = call(project, "export", project.folder / "dataset", "--chat-format", "openai")

    assert refused.exit_code == 1 and not (project.folder / "dataset").exists()
    assert "row 2 of a.jsonl, nothing tells whether the role 'ann'" in " ".join(refused.stderr.split())


def test_llama_factorys_copy_ends_with_the_completion(project):
    run_rows(project, {"prompt": chat(ONE), "completion": answer(TWO)})

    ask(project, "export", folder := project.folder / "dataset")

    entry = json.loads((folder / "dataset_info.json").read_text())["train"]
    row = json.loads((folder / entry["file_name"]).read_text())
    assert row[entry["columns"]["messages"]] == sharegpt(translate(ONE), translate(TWO))


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ([{"text": ONE}], "not chats, prompts with answers, or preference pairs"),
        ([{"question": ONE, "hint": TWO, "answer": THREE}], "row 1 of a.jsonl, a text of hint would be lost"),
        ([{"messages": chat(ONE, TWO)}, {"messages": chat(ONE)}], "row 2 of a.jsonl, it does not end with an answer"),
        ([{"messages": answer(ONE) + chat(TWO, THREE)}], "do not alternate"),
        ([{"chosen": chat(ONE, TWO), "rejected": chat(THREE, TWO)}], "differ before their last turn"),
        ([SHAPES["ultrafeedback"] | {"messages": chat(ONE, sentences(1, 9)[0]), "score_chosen": "8"}], "would be lost"),
        ([{"messages": chat([{"type": "image"}, {"type": "text", "text": ONE}], TWO)}], "of the type 'image'"),
    ],
)
def test_rows_that_llama_factory_would_not_get_whole_have_no_description(project, rows, why):
    run_rows(project, *rows)

    result = call(project, "export", folder := project.folder / "dataset")

    assert result.exit_code == 0 and why in " ".join(result.stdout.split())
    assert {path.name for path in folder.iterdir()} == {"README.md", "data"}


def test_keep_source_keeps_a_chat_with_its_exact_turns(project):
    turns = [{"role": "user", "content": ONE}, {"role": "assistant", "content": TWO, "weight": 1}]
    write(project, "a.jsonl", [{"messages": turns}])
    project.set(columns=["messages"])
    project.run()

    translated = [turn | {"content": translate(turn["content"])} for turn in turns]
    assert exported(project, "--keep-source") == [{"messages": translated, "messages_en": turns}]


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
