import json

import pytest

from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

RHYME = 'Which word rhymes with "cat"?'


def chat(*turns):
    return [{"role": ("user", "assistant")[number % 2], "content": turn} for number, turn in enumerate(turns)]


@pytest.fixture
def bound(project):
    rows = [chat(RHYME, "A hat does."), chat("The bird is grey.", "A word rhymes with heron."), chat(*sentences(2))]
    project.shard("a.parquet", messages=rows)
    project.set(columns=["messages"], max_flagged_share=0)
    return project


def test_a_language_bound_row_is_flagged_without_repair_and_outside_the_share(bound):
    report = bound.run()

    assert bound.column("translation_status") == ["flagged", "ok", "ok"]
    assert bound.rows()[0]["translation_notes"] == ["language_bound: the task depends on rhyme or wordplay"]
    assert (report.status, str(bound.server.asked()).count(RHYME)) == ("succeeded", 1)


def test_a_language_bound_row_with_another_finding_counts_in_the_share(bound):
    bound.server.script({"contains": "A hat", "reply": "帽子が7つです。"})
    assert "1 row (33.33%) is flagged" in bound.run().error


def test_skipping_language_bound_rows_sends_none_of_their_texts(bound):
    bound.set(language_bound="skip")
    bound.run()

    assert bound.column("translation_status") == ["skipped", "ok", "ok"]
    assert bound.rows()[0]["translation_notes"][0].startswith("language_bound")
    assert not {RHYME, "A hat does."} & set(bound.server.asked())


def test_ignoring_them_afterwards_needs_no_server(bound):
    bound.run()
    bound.set(language_bound="ignore")
    bound.run()

    assert (bound.column("translation_status"), len(bound.server.events("start"))) == (["ok"] * 3, 1)


@pytest.mark.parametrize(
    ("column", "text", "status"),
    [
        ("instruction", RHYME, "flagged"),
        ("text", RHYME, "flagged"),
        ("output", RHYME, "ok"),
        ("chosen", f"\n\nHuman: {RHYME}\n\nAssistant: A hat.", "flagged"),
        ("chosen", f"\n\nHuman: Ask me something.\n\nAssistant: {RHYME}", "ok"),
        ("text", "\n\n".join([*sentences(40), "The poem does not rhyme."]), "ok"),
    ],
    ids=["prompt", "unnamed", "answer", "user's turn", "assistant's turn", "document"],
)
def test_only_prompts_can_be_language_bound(project, column, text, status):
    project.shard("a.parquet", **{column: [text]})
    project.set(columns=[column])
    project.run()
    assert project.column("translation_status") == [status]


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ({"choices": ["stingy", "miserly", "generous"]}, ["choices"]),
        ({"choices": {"text": ["stingy", "miserly"], "label": ["A", "B"]}}, ["choices.text"]),
        ({"A": "stingy", "B": "generous", "C": "miserly"}, ["A", "B", "C"]),
    ],
    ids=["list", "nested", "columns"],
)
def test_choices_that_became_equal_are_flagged(project, row, columns):
    other = json.loads(json.dumps(row).replace("miserly", "careless"))
    (project.input / "a.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(other)}\n")
    project.server.script(*({"contains": word, "reply": "けちな"} for word in ("stingy", "miserly")))
    project.set(columns=columns, max_flagged_share=1)
    project.run()

    assert project.column("translation_status") == ["flagged", "ok"]
    assert project.rows()[0]["translation_notes"][0].startswith("choices: 'stingy' and 'miserly'")


@pytest.mark.parametrize(
    "call",
    [
        {"role": "assistant", "tool_calls": [{"function": {"name": "find", "arguments": '{"dish": "apple pie"}'}}]},
        {"role": "function_call", "content": '{"name": "find", "arguments": {"dish": "apple pie"}}'},
    ],
    ids=["OpenAI", "ShareGPT"],
)
def test_a_tool_call_that_quotes_translated_words_gets_a_note(project, call):
    rows = [{"messages": [*chat(f"Please find a recipe for {dish}."), call]} for dish in ("apple pie", "a cake")]
    (project.input / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project.set(columns=["messages"], tool_arguments="keep")
    project.run()

    assert project.column("translation_status") == ["ok", "ok"]
    assert [[note.split(":")[0] for note in notes] for notes in project.column("translation_notes")] == [
        ["tool_call"],
        [],
    ]


def styles_sent(project, life=None):
    requests = [event for event in project.server.events("request") if life in (None, event["life"])]
    return {one["text"]: one["body"]["messages"][0]["content"].partition("this style: ")[2] for one in requests}


def test_each_role_has_its_style_and_a_change_asks_again_only_for_that_role(project):
    question, answer, title = sentences(3)
    project.shard("a.parquet", prompt=[question], messages=[chat(question, answer)], title=[title])
    project.set(columns=["prompt", "messages", "title"])
    project.set(draft={"style": {"Human": "casual", "assistant": "formal", "default": "terse"}})
    project.run()
    project.run({"draft": {"style": {"assistant": "warm"}}})

    assert len(project.server.asked(1)) == 3
    assert styles_sent(project, 1) == {question: "casual", answer: "formal", title: "terse"}
    assert styles_sent(project, 2) == {answer: "warm"}


def test_the_register_is_checked_against_the_style_of_the_role(project):
    project.shard("a.parquet", messages=[chat("It is a bird.", "It is a bird.")])
    project.server.script({"reply": "それは鳥だ。"})
    project.set(columns=["messages"], max_flagged_share=1)
    project.set(draft={"style": {"user": "だ・である", "assistant": "です・ます"}})
    project.run()

    assert project.rows()[0]["translation_notes"] == [
        "register: a sentence is in だ・である, and style asks for です・ます"
    ]
    assert len(project.server.asked()) == 3  # only the assistant's turn is asked for again


def test_a_kept_pattern_never_reaches_the_model(project):
    project.shard("a.parquet", ["Your parcel order no. 12 has left the harbour."])
    project.set(keep={"patterns": [r"order no\. \d+"]})
    project.run()

    assert project.server.asked() == ["Your parcel [1] has left the harbour."]
    assert "order no. 12" in project.column()[0]


@pytest.mark.parametrize(
    "names", [("Chosen", "Rejected"), ("opa", "opb"), ("sol1", "sol2"), ("distractor1", "distractor2")]
)
def test_alternatives_never_see_each_other_and_must_not_become_equal(project, names):
    question, *sides = sentences(3)
    project.server.script(*({"contains": side, "reply": translate(sides[0])[:-8] + "。"} for side in sides))
    project.set(columns=["question", *names], max_flagged_share=1, draft={"row_context": True})
    project.shard("a.parquet", question=[question], **{name: [side] for name, side in zip(names, sides, strict=True)})

    project.run()

    assert not any(all(side in str(one["body"]) for side in sides) for one in project.server.events("request"))
    assert project.column("translation_notes")[0][-1].startswith("pair:" if names[0] == "Chosen" else "choices:")
