"""A value that a row has in two places is one value."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from translation_pipeline import quality
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate as ja

pytestmark = pytest.mark.slow
ONE, TWO = sentences(2)
TITLE, THOUGHT = "Team Meeting Agenda", "The user wants a note, so I should write one now."
SNIPPET = "The harbour is open to visitors on most days."


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def calling(name, **arguments):
    return turn("assistant", None, tool_calls=[{"function": {"name": name, "arguments": json.dumps(arguments)}}])


def arguments_of(messages):
    calls = (call for one in messages for call in one.get("tool_calls") or ())
    return [json.loads(call["function"]["arguments"]) for call in calls]


def write(project, *rows, name="a"):
    for old in project.input.iterdir():
        old.unlink()
    (project.input / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def run(project, columns, *rows, **settings):
    """The first row as `export` would write it, with its status and notes."""
    write(project, *rows)
    project.set(columns=columns, max_flagged_share=1, **settings)
    project.run()
    row = project.rows()[0]
    return row | {name.removesuffix("_ja"): row[name] for name in row if name.endswith("_ja")}


def correct(project, source, translation):
    (project.folder / "corrections.jsonl").write_text(json.dumps({"source": source, "translation": translation}))


PROBLEM = 'No two roads cross. Print "Yes" for a path. Otherwise print Impossible.\n\nInput\n\nred fox\n\nOutput\n\nYes'
TESTS = json.dumps({"inputs": ["red fox\n", "a\n", "b\n"], "outputs": ["Yes\n", "Impossible\n", "No\n"]})
FORM = "Solve the task. End with a line of the form Answer: $Answer where $Answer is the result."
KWARGS = [{"keywords": ["river", "old bridge"], "relation": "at least"}]
SPANS = {"text": ["the river bank", "river"], "answer_start": [32, 36]}
AGENT = [
    turn("user", f'Make a note called "{TITLE}" and book economy for Mia.'),
    calling("think", thought=THOUGHT),
    calling("note", title=TITLE, cabin="economy", first_name="Mia", expression="2 + 3", day="May 20, 2024"),
    turn("tool", json.dumps({"message": f"{TITLE} was saved for you.", "hits": [{"snippet": SNIPPET, "id": "a_1"}]})),
    calling("final_answer", answer="Paris"),
]
# The columns, the row, and what must hold of its translation.
ROWS = {
    "tests": (
        ["question"],
        {"question": PROBLEM, "input_output": TESTS},
        lambda row: all(one in row["question"] for one in ('"Yes"', "Impossible", "\nred fox\n", "\nYes", ja("No"))),
    ),
    "box": (
        ["problem", "solution", "answer"],
        {"problem": ONE, "solution": r"She walks east, so it is $\boxed{east}$ now.", "answer": "east"},
        lambda row: row["answer"] == ja("east") and rf"\boxed{{{ja('east')}}}" in row["solution"],
    ),
    "box with text": (
        ["solution", "answer"],
        {"solution": "It is the same as before.\n\\[ \\boxed{\\text{even}} \\]", "answer": r"\text{even}"},
        lambda row: row["answer"] == rf"\text{{{ja('even')}}}" and row["answer"] in row["solution"],
    ),
    "kept answer": (
        ["solution"],
        {"solution": f"{ONE}\n\nThe answer is north.", "answer": "north"},
        lambda row: "north" in row["solution"],
    ),
    "marker": (
        ["prompt", "response"],
        {"prompt": FORM, "response": f"{ONE}\n\nAnswer: 7"},
        lambda row: "Answer: $Answer" in row["prompt"] and row["response"] == f"{ja(ONE)}\n\nAnswer: 7",
    ),
    "marker with a letter": (
        ["prompt", "response"],
        {"prompt": 'Think, and finish with "The answer is (X)".', "response": f"{ONE} The answer is (B)."},
        lambda row: "The answer is (X)" in row["prompt"] and "The answer is (B)" in row["response"],
    ),
    "keywords": (
        ["prompt", "response"],
        {"prompt": "Mention river and old bridge at least once.", "response": "A River runs here.", "kwargs": KWARGS},
        lambda row: "old bridge" in row["prompt"] and "least" not in row["prompt"] and "River" in row["response"],
    ),
    "offsets": (
        ["context", "answers.text"],
        {"context": "After a day the boat stopped at the river bank.", "answers": SPANS},
        lambda row: all(
            row["context"].startswith(words, start) and not words.isascii()
            for words, start in zip(*row["answers"].values(), strict=True)
        ),
    ),
    "choice": (
        ["question", "choices", "answer"],
        {"question": ONE, "choices": ["a tall crane", "a small duck"], "answer": "A tall crane."},
        lambda row: row["answer"] == row["choices"][0] == ja("a tall crane"),
    ),
    "agent": (
        ["messages"],
        {"messages": AGENT},
        lambda row: (
            arguments_of(row["messages"])
            == [{"thought": ja(THOUGHT)}, arguments_of(AGENT)[1] | {"title": ja(TITLE)}, {"answer": ja("Paris")}]
            and all(ja(TITLE) in row["messages"][at]["content"] for at in (0, 3))
            and json.loads(row["messages"][3]["content"])["hits"] == [{"snippet": ja(SNIPPET), "id": "a_1"}]
        ),
    ),
}


@pytest.mark.parametrize("name", ROWS)
def test_a_row_still_verifies_and_stands_when_it_moves_or_is_checked_again(project, name, monkeypatch):
    columns, source, holds = ROWS[name]
    row = run(project, columns, source, keep={"fields": ["answer"] * (name == "kept answer")})
    assert (row["translation_status"], row["translation_notes"]) == ("ok", []) and holds(row), row
    before, asked = project.rows(), project.server.asked()

    for shard, version in (("b", quality.VERSION), ("c", quality.VERSION + 1)):
        write(project, source, name=shard)
        monkeypatch.setattr(quality, "VERSION", version)
        shutil.rmtree(project.output / "_memory")
        project.run()
        assert (project.rows(f"{shard}.parquet"), project.server.asked()) == (before, asked)


@pytest.mark.parametrize(
    ("columns", "source", "note"),
    [
        (["prompt"], {"prompt": ONE, "reward_model": {"ground_truth": "Wednesday"}}, "link: the answer 'Wednesday'"),
        (["context"], {"context": ONE, "spans": [{"start": 1, "end": 3}]}, "link: the offsets in spans.start"),
        (["prompt"], {"prompt": f"{ONE} Repeat it.", "kwargs": [{"prompt_to_repeat": ONE}]}, "names:"),
        (["completions.text"], {"completions": [{"text": "stingy"}, {"text": "miserly"}]}, "pair: 'stingy' and"),
        (
            ["distractor1", "distractor2", "correct_answer"],
            {"distractor1": "stingy", "distractor2": "kind", "correct_answer": "miserly"},
            "choices:",
        ),
    ],
    ids=["truth", "token offsets", "a whole prompt", "ranks", "distractors"],
)
def test_what_cannot_be_done_flags_the_row(project, columns, source, note):
    project.server.script(*({"contains": word, "reply": "けちな"} for word in ("stingy", "miserly")))

    row = run(project, columns, source, draft={"pack": False})

    assert row["translation_status"] == "flagged" and any(one.startswith(note) for one in row["translation_notes"])


@pytest.mark.parametrize(
    ("name", "source", "translation", "follows"),
    [
        ("agent", AGENT[0]["content"], "「会議の議題」というメモを作って。", lambda row: row["messages"][2:4]),
        ("agent", AGENT[0]["content"], "会議の議題のメモを作って。", None),
        ("box", "east", "会議の議題", lambda row: [row["solution"]]),
        ("choice", "a tall crane", "会議の議題", lambda row: [row["answer"]]),
        ("tests", PROBLEM, "道があれば「はい」と出力せよ。", None),
    ],
    ids=["quoted", "not quoted", "answer", "choice", "literal"],
)
def test_a_correction_reaches_the_other_places_or_flags_the_row(project, name, source, translation, follows):
    run(project, *ROWS[name][:2])
    correct(project, source, translation)
    asked = project.server.asked()

    row = run(project, *ROWS[name][:2])

    assert (row["translation_status"], project.server.asked()) == ("ok" if follows else "flagged", asked)
    assert not follows or all("会議の議題" in str(one) for one in follows(row))


@pytest.mark.parametrize(
    ("title", "status"), [("パンを買う", "ok"), ("Buy bread", "flagged"), ("牛乳を買う", "flagged")]
)
def test_an_existing_chat_keeps_its_calls_and_must_agree_with_them(project, title, status):
    messages = [turn("user", "Make a note called Buy bread."), calling("note", title="Buy bread")]
    old = [turn("user", "パンを買うというメモを作ってください。"), calling("note", title=title)]

    row = run(
        project, ["messages"], {"messages": messages, "old": old}, existing={"columns": {"messages": "old"}}, draft=None
    )

    assert (row["translation_status"], arguments_of(row["messages"])) == (status, [{"title": title}])


def test_a_fields_values_in_the_shard_tell_a_code_from_free_text_and_a_path_overrides_that(project):
    dishes = ["pizza", "soup", "salad", "curry", "bread", "steak"]
    rows = [
        {
            "messages": [
                turn("user", f"Order {one} in Premium Economy."),
                calling("order", dish=one, seat="Premium Economy"),
            ]
        }
        for one in dishes
    ]
    row = run(project, ["messages"], *rows)
    assert arguments_of(row["messages"]) == [{"dish": ja("pizza"), "seat": "Premium Economy"}]
    assert project.column("translation_notes") == [[]] * 6 and "Premium" not in row["messages"][0]["content"]

    paths = ["messages", "messages.tool_calls.function.arguments.seat"]
    row = run(project, paths, *rows, keep={"fields": ["order.dish"]})

    assert arguments_of(row["messages"]) == [{"dish": "pizza", "seat": ja("Premium Economy")}]


def test_keep_leaves_the_calls_and_notes_the_one_that_quotes_the_chat(project):
    row = run(project, ["messages"], {"messages": AGENT}, tool_arguments="keep")

    assert arguments_of(row["messages"]) == arguments_of(AGENT) and row["messages"][3]["content"] == AGENT[3]["content"]
    assert row["translation_status"] == "ok" and row["translation_notes"][0].startswith("tool_call: the argument")
    assert ROWS["agent"][2](run(project, ["messages"], {"messages": AGENT}, tool_arguments=None))


def test_offsets_in_columns_of_their_own_are_exported_anew(project):
    source = {"context": "We met at the river bank.", "answer": "river bank", "answer_start": 14, "answer_end": 24}
    assert run(project, ["context", "answer"], source)["translation_status"] == "ok"

    summary = ask(project, "export", project.folder / "dataset")

    (row,) = pq.read_table(project.folder / "dataset/data").to_pylist()
    assert row["context"][row["answer_start"] : row["answer_end"]] == row["answer"] == ja("river bank")
    assert summary["offset_fields"] == ["answer_start", "answer_end"]


SHELL = "<function=execute_bash>\n<parameter=command>grep the old notes</parameter>\n</function>"
THINK = "<function=think>\n<parameter=thought>{}</parameter>\n</function>"


@pytest.mark.parametrize(
    "turns",
    [
        ["{0}", "Thought: {1}\nAction: search\nAction Input: old harbour", "Observation: {0}", "Final Answer: {1}"],
        ["{0}", "Thought: {1}\nAction: bash\nAction Input: cat notes", "Observation: the file is not there"],
        ["{0}", f"{{1}}\n\n{SHELL}", "OBSERVATION:\nthe file is not there", THINK.format("{0}")],
        ["{0}", "{1}\n\n```bash\nls\n```", "<returncode>1</returncode>\n<output>\nthe file is not there\n</output>"],
    ],
    ids=["ReAct", "ReAct with a shell", "function tags", "a terminal"],
)
def test_calls_written_as_text_keep_their_syntax_in_every_turn(project, turns):
    messages = [turn(("user", "assistant")[at % 2], one.format(ONE, TWO)) for at, one in enumerate(turns)]

    row = run(project, ["messages"], {"messages": messages})

    assert [one["content"] for one in row["messages"]] == [one.format(ja(ONE), ja(TWO)) for one in turns]
    assert row["translation_status"] == "ok"
