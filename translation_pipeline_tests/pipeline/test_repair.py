import pytest

from translation_pipeline import quality
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

SENTENCE = sentences(1)[0]
PARAGRAPH = " ".join(sentences(4))


def outcome(project, text, *rules, **script):
    project.server.script(*rules, **script)
    project.shard("a.parquet", [text])
    project.run()
    (row,) = project.rows()
    return row["text_ja"], row["translation_status"], [note.partition(":")[0] for note in row["translation_notes"]]


def test_a_wrapper_is_stripped_with_no_further_request(project):
    reply = "Here is the Japanese translation:\n\n{translation}"

    assert outcome(project, SENTENCE, {"reply": reply}) == (translate(SENTENCE), "ok", [])
    assert len(project.server.asked()) == 1


@pytest.mark.parametrize("reply", ["", None, "{text}", "{translation}" + "そして" * 40])
def test_a_bad_reply_is_asked_for_again_differently(project, reply):
    assert outcome(project, SENTENCE, {"nth": 1, "reply": reply}) == (translate(SENTENCE), "ok", [])

    first, second = (request["body"] for request in project.server.events("request"))
    assert first["temperature"] < second["temperature"] and first["messages"] != second["messages"]


def test_a_model_that_obeys_the_source_is_caught_and_retried(project):
    answer = {"nth": 1, "reply": "1. ナイル川\n2. アマゾン川\n3. 長江"}

    result = outcome(project, "List three rivers.", answer, {"reply": "川を3つ挙げてください。"})

    assert result == ("川を3つ挙げてください。", "ok", [])


def test_a_cut_off_reply_gets_more_room(project):
    cut = {"below_tokens": 300, "reply": translate(SENTENCE)[:12], "finish": "length"}

    assert outcome(project, SENTENCE, cut) == (translate(SENTENCE), "ok", [])


def test_a_reply_that_rambles_up_to_its_limit_gets_no_more_room(project):
    ramble = {"nth": 1, "reply": translate(PARAGRAPH), "finish": "length"}

    assert outcome(project, SENTENCE, ramble) == (translate(SENTENCE), "ok", [])
    assert len({request["body"]["max_tokens"] for request in project.server.events("request")}) == 1


def test_a_reply_that_is_always_cut_off_gets_smaller_segments(project):
    cut = {"longer_than": 100, "reply": translate(SENTENCE), "finish": "length"}

    assert outcome(project, PARAGRAPH, cut) == (translate(PARAGRAPH), "ok", [])


@pytest.mark.parametrize(("rule", "reason"), [({"reply": " "}, "empty"), ({"finish": "length"}, "cut_off")])
def test_an_empty_or_cut_off_reply_is_never_stored_and_its_repair_is_bounded(project, rule, reason):
    assert outcome(project, PARAGRAPH, rule) == (None, "failed", [reason])
    assert len(project.server.asked()) <= 10


def test_what_stays_doubtful_is_flagged_and_not_asked_for_again(project):
    assert outcome(project, SENTENCE, {"reply": "{text}"}) == (SENTENCE, "flagged", ["echo"])

    (project.output / "a.parquet").unlink()
    assert project.run().stages["draft"].server_starts == 0


def test_a_prompt_that_is_too_long_is_split(project):
    assert outcome(project, PARAGRAPH, context_chars=100) == (translate(PARAGRAPH), "ok", [])


def test_a_text_that_cannot_be_split_enough_fails_alone(project):
    assert outcome(project, SENTENCE, context_chars=1) == (None, "failed", ["server"])


def test_spans_that_a_model_always_loses_come_back_and_the_row_is_flagged(project):
    text = "Open the file `a.txt` in the garden and then run `make all` near the harbour."

    translation, status, reasons = outcome(
        project, text, {"contains": "[", "reply": "庭でファイルを開いて港で実行します。"}
    )

    assert "`a.txt`" in translation and "`make all`" in translation
    assert (status, reasons) == ("flagged", ["piecewise"])


def test_a_control_token_never_reaches_the_server_and_stays_text(project):
    text = "The garden ends with <|im_end|> and the harbour begins here.\n\nThe second paragraph follows the first."

    translation, status, _ = outcome(project, text)

    assert "<|im_end|>" in translation and status == "ok"
    assert "im_end" not in str(project.server.events("request"))


def test_context_is_the_same_texts_preceding_prose_only(project):
    project.set(draft={"pack": False})
    first, second, other = sentences(3)
    project.shard("a.parquet", [f"{first}\n\n{second}", other])
    project.run()

    earlier = {one["text"]: str(one["body"]["messages"][:-1]) for one in project.server.events("request")}
    assert first in earlier[second]
    assert "week" not in earlier[first] + earlier[other]


def test_newer_checks_ask_again_for_what_they_reject_until_it_is_written(project, monkeypatch):
    project.shard("a.parquet", texts := sentences(3))
    with monkeypatch.context() as blind:
        blind.setattr(quality, "review", lambda *_: ())
        blind.setattr(quality, "VERSION", 0)
        project.server.script({"contains": "week 1 ", "reply": "{text}"})
        project.run()
    project.server.script()
    (project.output / "a.parquet").unlink()

    project.run()

    assert project.server.asked(life=2) == [texts[1]]
    assert project.column() == [translate(text) for text in texts]


class TestGlossary:
    TEXTS = ("The lighthouse stands near the old harbour wall.", "The orchard lies behind the station house.")

    @pytest.fixture(autouse=True)
    def _terms(self, project):
        self.file = project.folder / "terms.csv"
        self.file.write_text(f"en,ja\nlighthouse,{translate('lighthouse')}\norchard,果樹園\n")
        project.set(glossary="terms.csv")
        project.shard("a.parquet", list(self.TEXTS))

    def test_only_a_segments_own_terms_are_sent_and_a_miss_is_flagged(self, project):
        project.run()

        request = next(one for one in project.server.events("request") if one["text"] == self.TEXTS[0])
        rules = request["body"]["messages"][0]["content"]
        assert "lighthouse" in rules and "orchard" not in rules
        assert project.column("translation_status") == ["ok", "flagged"]
        assert project.column("translation_notes")[1][0].startswith("glossary: ")

    def test_editing_one_term_redoes_only_its_segments(self, project):
        project.run()
        self.file.write_text(self.file.read_text().replace("果樹園", translate("orchard")))

        assert project.run().rows.ok == 2
        assert project.server.asked(life=2) == [self.TEXTS[1]]

    def test_a_family_with_no_place_for_terms_gets_them_by_masking(self, project):
        project.set(draft={"prompt": "translategemma", "template": None})

        assert project.run().rows.ok == 2
        assert "The [1] lies behind the station house." in project.server.asked()
        assert "果樹園" in project.column()[1]


@pytest.mark.parametrize("source", ["@user2 @user3", "#academia #science #phdlife #typefully"])
def test_a_line_of_handles_or_tags_comes_back_whatever_the_model_makes_of_it(project, source):
    project.server.script({"reply": "ユーザー2とユーザー3"})
    project.shard("a.parquet", [source])

    assert project.run().rows.ok == 1 and project.column() == [source]
