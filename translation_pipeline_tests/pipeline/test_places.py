"""Each translation of a pack stands in its own place, and a long text's requests follow each other."""

import pytest

from benchmarks.order import PACKS, rates
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.slow
KNOWN = {
    "Where should we keep the spare key?": "予備の鍵はどこに置いておけばよいですか？",
    "Leave it under the blue flower pot.": "青い植木鉢の下に置いておいてください。",
    "Good morning! I have lost my library card.": "おはようございます！図書館のカードをなくしてしまいました。",
    "Good morning! We can print a new one today.": "おはようございます！本日、新しいものを発行できます。",
}
QUESTION, ANSWER, *GREETINGS = KNOWN


@pytest.fixture(autouse=True)
def _by_row(project):
    project.set(draft={"pack": "row", "inline": "visible"})


@pytest.mark.parametrize("gap", ["\n\n", "\n\n=====\n\n"], ids=["paragraphs", "texts"])
def test_exchanged_blocks_are_asked_for_in_smaller_parts(project, gap):
    project.server.script({"contains": "\n", "reply": KNOWN[ANSWER] + gap + KNOWN[QUESTION]}, dictionary=KNOWN)
    project.shard("a.parquet", [[QUESTION, ANSWER] if "=" in gap else [QUESTION + gap + ANSWER]])

    assert project.run().rows.ok == 1
    assert "\n\n".join(project.column()[0]) == f"{KNOWN[QUESTION]}\n\n{KNOWN[ANSWER]}"
    assert sorted(project.server.asked()) == sorted([QUESTION + gap + ANSWER, QUESTION, ANSWER])


@pytest.mark.parametrize("name", PACKS)
def test_most_exchanges_are_seen_and_few_good_packs_are_refused(name):
    _, refused, seen = rates(PACKS[name](False), 3)

    assert refused < 0.05 and seen > 0.8


def test_a_greeting_in_two_turns_is_no_repeat(project):
    project.server.script(dictionary=KNOWN)
    project.shard("a.parquet", [GREETINGS])

    assert project.run().stages["draft"].requests == 1
    assert project.column("translation_notes") == [[]]


def test_texts_that_are_as_hard_alone_do_not_stop_the_packing(project, caplog):
    questions, answers = sentences(60), sentences(60, first=100)
    project.server.script(dictionary={one: translate(one).replace("1", "7") for one in answers})
    project.set(columns=["question", "answer"], max_flagged_share=1, draft={"server": {"max_num_seqs": 2}})
    project.shard("a.parquet", question=questions, answer=answers)

    assert project.run().rows.flagged == 60
    assert sum("=====" in one for one in project.server.asked()) == 60 and "single blocks" not in caplog.text


@pytest.mark.parametrize(("texts", "slots", "following"), [(4, 2, 22), (1, 8, 0)])
def test_a_long_text_sees_its_own_japanese_unless_slots_would_be_idle(project, texts, slots, following):
    paragraphs = [sentences(8, first=10 * number) for number in range(texts)]
    project.set(draft={"segment_chars": 100, "server": {"max_num_seqs": slots}})
    project.server.script(delay=0.5 / texts**2)
    project.shard("a.parquet", ["\n\n".join(own) for own in paragraphs])

    assert project.run().rows.ok == texts

    requests = {one["text"]: one for one in project.server.events("request")}
    shown = [
        translate(own[at - 1]) in requests[own[at]]["body"]["messages"][-2]["content"]
        for own in paragraphs
        for at in range(1, 8)
    ]
    assert sum(shown) >= following and max(one["in_flight"] for one in requests.values()) >= slots - 1
