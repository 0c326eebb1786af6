"""`pack: row`, `inline: visible`, the names of a row's code, tool arguments and comments."""

import json

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate as ja

pytestmark = pytest.mark.slow
ONE, TWO, THREE, FOUR = sentences(4)
DIVIDER = "\n\n=====\n\n"


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant") * 9, texts, strict=False)]


def earlier_turns(project, text):
    (request,) = (one for one in project.server.events("request") if one["text"] == text)
    return [message["content"] for message in request["body"]["messages"][1:-1]]


@pytest.fixture
def by_row(project):
    project.set(columns=["question", "answer"], draft={"pack": "row"})
    return project


def test_a_question_and_its_answer_share_a_request_and_an_edit_sees_the_translation(by_row):
    by_row.shard("a.parquet", question=[ONE], answer=[f"{TWO}\n{THREE}"])
    assert ask(by_row, "plan")["stages"]["draft"]["requests"] == 1
    by_row.run()
    assert by_row.server.asked() == [f"{ONE}{DIVIDER}{TWO}\n{THREE}"]
    assert by_row.column("answer_ja") == [f"{ja(TWO)}\n{ja(THREE)}"]
    by_row.shard("a.parquet", question=[ONE], answer=[FOUR])

    by_row.run()

    assert by_row.server.asked()[1:] == [FOUR] and earlier_turns(by_row, FOUR) == [ONE, ja(ONE)]


@pytest.mark.parametrize("has_prompt_column", [True, False])
def test_both_sides_of_a_pair_see_the_one_translated_prompt_and_never_each_other(by_row, has_prompt_column):
    sides = {"chosen": [chat(ONE, TWO)], "rejected": [chat(ONE, THREE)]}
    columns = {"prompt": [ONE], "chosen": [TWO], "rejected": [THREE]} if has_prompt_column else sides
    by_row.set(columns=list(columns))
    by_row.server.script({"contains": ONE, "delay": 0.2})
    by_row.shard("a.parquet", **columns)

    assert by_row.run().rows.ok == 1

    assert sorted(by_row.server.asked()) == sorted([ONE, TWO, THREE])
    assert earlier_turns(by_row, TWO) == earlier_turns(by_row, THREE) == [ONE, ja(ONE)]


@pytest.mark.parametrize(
    "reply",
    [
        ja(ONE),
        f"{ja(ONE)}{DIVIDER}{ja('It was red. We know. That is all. Week 1 saw it.')}",
        f"{ja(ONE)}{DIVIDER}{ja(THREE)}",
    ],
    ids=["the answer is left out", "its own answer", "another number"],
)
def test_a_refused_reply_falls_back_to_texts_in_turn(by_row, reply):
    by_row.server.script({"contains": "=====", "reply": reply})
    by_row.shard("a.parquet", question=[ONE], answer=[TWO])

    by_row.run()

    assert by_row.column("answer_ja") == [ja(TWO)] and earlier_turns(by_row, TWO) == [ONE, ja(ONE)]


def test_a_long_chat_goes_in_requests_that_fit_and_follow_each_other(by_row):
    by_row.set(columns=["messages"], draft={"segment_chars": 200})
    by_row.shard("a.parquet", messages=[chat(ONE, TWO, THREE, FOUR)])

    assert ask(by_row, "plan")["stages"]["draft"]["requests"] == by_row.run().stages["draft"].requests == 2
    assert earlier_turns(by_row, f"{THREE}{DIVIDER}{FOUR}") == [ONE, ja(ONE), TWO, ja(TWO)]


@pytest.mark.parametrize("pack", [False, "row"])
def test_visible_math_is_restored_byte_for_byte_with_its_words_translated(project, pack):
    source = r"So $x+1$ divides `n`, and we get $7 \text{ apples}$ from it."
    reply = r"つまり $ x + 1 $ は `n` を割り切り、そこから $7 \text{ 個のりんご}$ が得られます。"
    project.set(draft={"inline": "visible", "pack": pack})
    project.server.script({"reply": reply})
    project.shard("a.parquet", [source])

    assert project.run().rows.ok == 1

    assert project.server.asked() == [source] and project.column() == [reply.replace("$ x + 1 $", "$x+1$")]


def test_a_changed_formula_is_asked_for_again_with_masks_and_fences_stay_masked(project):
    fence, long = "```\nx = 1\n```", "$" + "x+" * 100 + "1$"
    project.set(draft={"inline": "visible", "pack": True})
    project.shard("a.parquet", [f"So $ab$ divides {long} in the end.\n\n{fence}\n\n{ONE}"])

    project.run()

    assert project.server.asked() == [
        f"So {shown} divides [2] in the end.\n\n[3]\n\n{ONE}" for shown in ("$ab$", "[1]")
    ]
    assert project.column() == [f"{ja('So')}$ab${ja('divides')}{long}{ja('in the end.')}\n\n{fence}\n\n{ja(ONE)}"]


def test_a_refiner_sees_the_math_in_its_draft(project):
    project.set(draft={"inline": "masked"})
    project.add_refiner()
    project.shard("a.parquet", ["So $2+3$ divides the sum."])

    project.run()

    assert project.refiner.asked() == [ja("So $2+3$ divides the sum.")] and "[1]" in project.server.asked()[0]
    assert project.column()[0].endswith("です。") and "$2+3$" in project.column()[0]


def test_what_the_code_and_the_tools_name_stays_in_the_prose_of_their_row_alone(project):
    prompt, unit = 'Return "Even" from get_parity for an even number.', "The unit, such as 'celsius', of the result."
    tools = [{"name": "look", "description": unit, "parameters": {"properties": {"unit": {"enum": ["celsius"]}}}}]
    project.set(columns=["prompt", "tools"])
    codes = ['def f(n):\n    return "Even"', "def f(n):\n    return 0"]
    project.shard("a.parquet", prompt=[prompt] * 2, code=codes, tools=[json.dumps(tools)] * 2)

    assert project.run().rows.ok == 2

    named, other = project.column("prompt_ja")
    assert '"Even"' in named and "Even" not in other and "get_parity" in other and ja("number") in named
    assert "'celsius'" in json.loads(project.column("tools_ja")[0])[0]["description"]


def test_a_class_of_the_rows_code_keeps_its_name_and_a_brand_need_not(project):
    project.shard("a.parquet", ["Write a BankAccount for the shop."] * 2, code=["class BankAccount:\n    f()", "f(1)"])

    assert project.run().rows.ok == 2
    assert ["BankAccount" in text for text in project.column()] == [True, False]


ASKING, TITLE = "Make a note titled Team Meeting Agenda in urgent mode for user_7.", "Team Meeting Agenda"
ARGUMENTS = {"title": TITLE, "mode": "urgent", "owner": "user_7", "body": "Not in the chat"}
CALL, RESULT = {"name": "note", "arguments": ARGUMENTS}, json.dumps({"message": f"{TITLE} was saved", TITLE: 1})
TOOLS = [{"name": "note", "parameters": {"properties": {"mode": {"enum": ["urgent"]}}}}]
FORMS = {
    "OpenAI": [{"role": "assistant", "tool_calls": [{"function": CALL}]}, {"role": "tool", "content": RESULT}],
    "OpenAI, as text": [
        {"role": "assistant", "tool_calls": [{"function": CALL | {"arguments": json.dumps(ARGUMENTS)}}]},
        {"role": "tool", "content": RESULT},
    ],
    "ShareGPT": [{"from": "function_call", "value": json.dumps(CALL)}, {"from": "observation", "value": RESULT}],
    "tags": chat("", f"<tool_call>\n{json.dumps(CALL)}\n</tool_call>", f"<tool_response>\n{RESULT}\n</tool_response>")[
        1:
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_an_argument_that_quotes_the_chat_gets_the_chats_words(project, form):
    first = {"from": "human", "value": ASKING} if form == "ShareGPT" else chat(ASKING)[0]
    (project.input / "a.jsonl").write_text(json.dumps({"messages": [first, *FORMS[form]], "tools": json.dumps(TOOLS)}))
    project.set(columns=["messages"], tool_arguments="keep")
    assert project.run().reasons == {"tool_call": 1}
    project.set(tool_arguments="translate")

    report = project.run()

    asking, call, result = (json.dumps(turn, ensure_ascii=False) for turn in project.column("messages_ja")[0])
    assert (report.rows.ok, report.reasons) == (1, {})
    assert ja(TITLE) in asking and ja(TITLE) in call and ja(f"{TITLE} was saved") in result
    assert TITLE not in asking + call and result.count(TITLE) == 1
    assert all(kept in call for kept in ("urgent", "user_7", ja("Not in the chat"), "note", "title"))


def test_a_path_that_chooses_nothing_is_an_error(project):
    (project.input / "a.jsonl").write_text(json.dumps({"messages": [*chat(ASKING), *FORMS["ShareGPT"]]}))
    project.set(columns=["messages.content", "messages.value"])

    with pytest.raises(SettingsError, match=r"messages\.value chooses no text"):
        project.run()


PROGRAM = '''def half(n):  # type: ignore
    """{0}

    Args:
        n: {1}

    >>> half(4)
    2
    """
    # print(n)
    return n // 2  # {2}
'''


@pytest.mark.parametrize("fenced", ["{}", "```python\n{}```"])
def test_comments_and_docstrings_are_translated_and_every_other_token_stays(project, fenced):
    wrapped, others = "Divide the number\n    by two.", ("the number to divide", "round it down")
    project.shard("a.parquet", [source := fenced.format(PROGRAM.format(wrapped, *others))])
    (warning,) = project.run().warnings
    assert project.column() == [source] and "set code_comments: translate" in warning
    project.set(code_comments="translate")

    assert project.run().rows.ok == 1

    assert project.column() == [fenced.format(PROGRAM.format(ja("Divide the number by two."), *map(ja, others)))]


def test_a_translated_comment_cannot_end_its_comment(project):
    project.set(code_comments="translate", max_flagged_share=1)
    project.server.script({"reply": "数を足す */ exit(); /*"})
    project.shard("a.parquet", ["```c\n/* Add the numbers */\nint x = 1;\n```"])

    project.run()

    assert project.column()[0].count("*/") == 1 and "数を足す" in project.column()[0]
