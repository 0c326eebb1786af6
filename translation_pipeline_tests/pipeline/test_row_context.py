import json

import pytest

from translation_pipeline_tests.scripted.pseudo_japanese import translate

PIANO, ANSWER, HEAVY = "Can you move a grand piano alone?", "You need two helpers and `a trolley`.", "Is it heavy?"


def chat(*contents):
    return [{"role": ("user", "assistant")[number % 2], "content": one} for number, one in enumerate(contents)]


def shown(server, text):
    """All that the model sees beside the text, for each request about it."""
    bodies = [event["body"] for event in server.events("request") if event["text"] == text]
    return [body.get("prompt") or json.dumps(body["messages"][:-1], ensure_ascii=False) for body in bodies]


@pytest.fixture(autouse=True)
def _with_context(project):
    project.set(draft={"row_context": True, "pack": False, "inline": "masked"})


@pytest.mark.parametrize("draft", [{}, {"prompt": "few-shot", "template": None}], ids=["chat", "few-shot"])
def test_a_turn_comes_with_its_role_and_the_earlier_turns_but_not_their_code(project, draft):
    project.set(columns="messages", draft=draft)
    project.shard("a.parquet", messages=[chat(PIANO, ANSWER, HEAVY, "It weighs as much as a horse.")])

    project.run()

    (context,) = shown(project.server, HEAVY)
    assert PIANO in context and "You need two helpers" in context and "user" in context
    assert "trolley" not in context and "horse" not in context
    assert project.column("translation_status") == ["ok"]


def test_choices_see_their_question_and_not_each_other_whatever_the_order_of_columns(project):
    project.set(columns=["output", "question", "choices.text"])
    choices = {"text": ["A bank of the river", "A lender of money"]}
    project.shard("a.parquet", question=["Where do otters live?"], choices=[choices], output=["They live by water."])

    project.run()

    (second,), (output,) = shown(project.server, "A lender of money"), shown(project.server, "They live by water.")
    assert "otters" in second and "river" not in second and "water" not in second
    assert "otters" in output


def test_a_shared_prompt_has_one_translation_and_neither_side_sees_the_other(project):
    project.set(columns=["chosen", "rejected", "prompt"])
    good, bad = "Hire a firm of movers.", "Throw it from the window."
    project.shard("a.parquet", prompt=[PIANO], chosen=[chat(PIANO, good)], rejected=[chat(PIANO, bad)])

    project.run()

    assert sorted(project.server.asked()) == sorted([PIANO, good, bad])
    assert all(
        PIANO in one and other not in one
        for text, other in ((good, bad), (bad, good))
        for one in shown(project.server, text)
    )


def test_the_context_is_bounded(project):
    project.set(columns="messages")
    project.shard("a.parquet", messages=[chat(*(f"Turn {number} goes on. " * 40 for number in range(12)), HEAVY)])
    project.set(max_failed_share=1, max_flagged_share=1)

    project.run()

    (context,) = shown(project.server, HEAVY)
    assert "Turn 11" in context and len(context) < 1600


def test_a_refiner_sees_the_neighbouring_drafts(project):
    project.add_refiner(row_context=True, pack=False)
    blocks = ["The harbour lies behind the market.", "A lantern marks its gate.", "Boats leave every morning."]
    project.shard("a.parquet", ["\n\n".join(blocks)])

    project.run()

    (context,) = shown(project.refiner, translate(blocks[1]))
    assert translate(blocks[0]) in context and translate(blocks[2]) in context


def test_a_reply_that_repeats_the_translation_of_its_context_is_caught(project):
    project.set(columns="messages", max_flagged_share=1)
    first, second = (
        "My grandmother keeps honey bees behind the chapel.",
        "Which bus goes from the airport to the stadium",
    )
    project.server.script({"contains": "airport", "reply": translate(first)})
    project.shard("a.parquet", messages=[chat(first, second + " today.")])

    project.run()

    assert project.column("translation_notes") == [["repeat: the reply repeats the translation of a nearby text"]]
