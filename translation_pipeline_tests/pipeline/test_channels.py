"""What a chat template adds to every reply."""

import pytest

from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


def test_a_chat_model_that_answers_in_channels_is_found_out(project):
    project.server.script(channels=True)
    project.set_server(max_num_seqs=1)
    project.shard("a.parquet", texts := [*sentences(11), "The final exam is in the morning."])

    project.run()

    assert project.column() == list(map(translate, texts)) and set(project.column("translation_status")) == {"ok"}


@pytest.mark.parametrize("rows", [1, 3, 300])
@pytest.mark.parametrize("pack", [False, "row"])
def test_a_channels_name_is_taken_off_where_a_server_always_drops_the_markers(project, rows, pack):
    project.server.script({"reply": " final {translation}"})
    project.set(draft={"pack": pack, "inline": "visible"})
    project.shard("a.parquet", texts := [f"At the final, {one}\n\nFinally, {one}" for one in sentences(rows)])

    assert project.run().rows.ok == rows

    assert project.column() == ["\n\n".join(map(translate, text.split("\n\n"))) for text in texts]


@pytest.mark.parametrize("prompt", ["chat", "llm-jp-thinking", "few-shot"])
@pytest.mark.parametrize("prefix", ["", " final ", "analysis Hm. assistant final "])
def test_a_translation_may_itself_begin_with_a_channels_name(project, prompt, prefix):
    right = "final を付けた変数は変更できません。"
    project.server.script({"contains": "variable", "reply": prefix + right}, {"reply": prefix + "{translation}"})
    project.set(draft={"prompt": prompt} | ({"template": None} if prompt == "few-shot" else {}))
    project.shard("a.parquet", ["A final variable cannot be changed."])

    project.run()

    assert project.column() == [right]


@pytest.mark.parametrize("pack", [False, "row"])
@pytest.mark.parametrize("reply", ["<|channel>thought\nBe polite.<channel|>{translation}", "{translation} /no_think"])
def test_thoughts_cost_no_second_request(project, pack, reply):
    project.server.script({"reply": reply})
    project.set(draft={"pack": pack, "inline": "visible"})
    project.shard("a.parquet", ["\n\n".join(texts := sentences(2))])

    assert project.run().rows.ok == 1
    assert project.column() == ["\n\n".join(map(translate, texts))] and len(project.server.asked()) == (
        1 if pack else 2
    )


def test_of_a_list_of_parts_only_the_text_is_the_reply(project):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Be polite."}]}
    parts = [thinking, {"type": "text", "text": "彼は電車に"}, {"type": "text", "text": "傘を忘れました。"}]
    project.server.script({"body": {"choices": [{"message": {"content": parts}, "finish_reason": "stop"}]}})
    project.shard("a.parquet", ["He forgot his umbrella on the train."])

    assert project.run().rows.ok == 1 and project.column() == ["彼は電車に傘を忘れました。"]


@pytest.mark.parametrize("reply", ["応答 {translation}", "{translation} done"])
def test_no_reply_is_ok_if_all_share_words_that_their_sources_do_not_explain(project, reply, caplog):
    project.server.script({"reply": reply})
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", [one[4:].capitalize() for one in sentences(12)])

    assert project.run().rows.ok == 0 and "every reply with" in caplog.text


def test_what_the_sources_share_costs_no_request(project):
    project.shard("a.parquet", [f"Please remember this: {one} Thank you kindly." for one in sentences(30)])

    assert project.run().rows.ok == len(project.server.asked()) == 30


def test_a_request_has_at_most_four_stop_strings_and_all_of_them_apply(project):
    project.server.script({"reply": "{translation}STOP4 and more"})
    project.set(draft={"prompt": "few-shot", "template": None, "sampling": {"stop": [f"STOP{n}" for n in range(1, 5)]}})
    project.shard("a.parquet", texts := sentences(1))

    project.run()

    assert project.server.events("request")[0]["body"]["stop"] == ["\n", "STOP1", "STOP2", "STOP3"]
    assert project.column() == [translate(texts[0])]
