"""Changes after which a written text, flag or verdict could be taken for more than it is."""

import pytest

from translation_pipeline import quality
from translation_pipeline_tests.pipeline.test_record import NEW, fresh, rerun, turns, write
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate
from translation_pipeline_tests.scripted.server import verdict

pytestmark = pytest.mark.slow
ONE, TWO, THREE = sentences(3)
FIRST = "The harbour near the old garden was painted by the teacher."
OTHER = "Many people walk along that quiet river during a cold winter."


@pytest.fixture(autouse=True)
def _flags_stop_nothing(project):
    project.set(max_flagged_share=1)


def test_a_skipped_row_that_moves_is_not_taken_for_an_empty_one(project):
    project.set(skip=[{"column": "lang", "equals": ["de"]}])
    for name in "ab":
        write(project, **{name: [{"text": None, "lang": "en"}, {"text": ONE, "lang": "de"}]})
        project.run()

    assert project.column("translation_status") == ["ok", "skipped"] * 2


@pytest.mark.parametrize("change", [{"refine": None}, {"columns": ["question"]}])
def test_a_verdict_is_not_handed_on_to_other_texts(project, change):
    project.set(columns=["question", "answer"])
    project.add_refiner()
    project.add_judge({"contains": polish(translate(TWO)), "reply": verdict(5)})
    project.shard("a.parquet", question=[ONE], answer=[TWO])
    assert project.run().rows.flagged == 1
    project.set(**change)

    assert [len(own) for own in rerun(project)] == [0, 0, 0, 1] and project.rows() == fresh(project)


def test_a_row_that_is_no_longer_skipped_gets_a_verdict(project):
    project.add_judge()
    project.set(skip=[{"column": "lang", "equals": ["de"]}])
    write(project, a=[{"text": ONE, "lang": "en"}, {"text": ONE, "lang": "de"}])
    project.run()
    project.set(skip=[])

    assert not any(rerun(project)) and project.rows() == fresh(project)


def test_a_repeat_stays_flagged_when_another_turn_is_edited(project):
    project.set(columns=["messages"], draft={"pack": False, "row_context": True})
    project.server.script({"contains": OTHER, "reply": translate(FIRST)})
    for last in (TWO, NEW):
        write(project, a=[{"messages": turns(FIRST, OTHER, last)}])
        assert project.run().rows.flagged == 1


@pytest.mark.parametrize("change", ["judge", "checks"])
def test_a_flag_stays_on_a_text_whose_segments_cannot_be_told_apart(project, change, monkeypatch):
    project.set(draft={"segment_chars": 100, "pack": False})
    project.server.script({"contains": TWO, "reply": translate(f"{TWO} {NEW} {OTHER} {FIRST}")})
    project.shard("a.parquet", [" ".join(sentences(8))])
    assert project.run().rows.flagged == 1
    before = project.rows()[0]
    project.add_judge() if change == "judge" else monkeypatch.setattr(quality, "VERSION", quality.VERSION + 1)

    assert not rerun(project)[0] and project.rows()[0].items() >= before.items()


def test_an_escape_that_assembling_added_is_no_finding(project, monkeypatch):
    text = "In 2024 the harbour near the bridge was painted."
    project.server.script({"reply": "2024. " + translate(text[8:])})
    project.shard("a.parquet", [text])
    assert project.run().rows.ok == 1 and project.column()[0].startswith("2024\\.")
    monkeypatch.setattr(quality, "VERSION", quality.VERSION + 1)

    assert not any(rerun(project)) and project.column("translation_status") == ["ok"]


def test_a_term_counts_in_prose_and_nowhere_else(project):
    project.add_judge()
    texts = ["We use a _vector database_ here.", "> We use a vector\n> database there.", "Run `vector database` now."]
    project.shard("a.parquet", texts)
    project.run()
    (project.folder / "terms.csv").write_text("en,ja\nvector database,ベクトルDB\n")
    project.set(glossary="terms.csv")

    assert not any("Run" in one for own in rerun(project) for one in own)
    assert project.column("translation_status") == ["flagged", "flagged", "ok"]


def test_a_short_turn_keeps_its_own_rows_meaning_and_takes_no_others(project):
    project.set(columns=["messages"], draft={"pack": False, "row_context": True})
    rows = []
    for prompt, reply in ((ONE, "右。"), (TWO, "そうです。"), (THREE, "正解。")):
        project.server.script({"contains": "Right.", "reply": reply})
        rows.append({"messages": turns(prompt, "Right.")})
        write(project, a=rows)
        rerun(project) if len(rows) > 1 else project.run()
    write(project, a=[{"messages": [*row["messages"], *turns(NEW)]} for row in rows])

    assert set(rerun(project)[0]) == {NEW}
    assert [chat[1]["content"] for chat in project.column("messages_ja")] == ["右。", "そうです。", "正解。"]


def test_a_refiner_gets_only_the_mended_part_and_never_another_refiners_text(project):
    project.set(existing={"columns": {"text": "old"}})
    project.shard("a.parquet", [f"{ONE}\n\n{TWO}"], old=[f"{translate(ONE)}\n\n{translate(TWO).replace('1', '8')}"])
    project.run()

    project.add_refiner()
    assert rerun(project) == [[], [], [translate(TWO)], []]
    project.set(refine={"model": "test/other"})
    assert rerun(project)[2] == [translate(TWO)]


def test_translated_comments_are_found_in_their_program(project):
    def program(last):
        return f'{FIRST}\n\n```python\ndef f():\n    """{ONE}\n\n    {TWO}\n    """\n    return 1  # {last}\n```'

    project.set(code_comments="translate")
    project.shard("a.parquet", [program(THREE)])
    project.run()

    project.shard("a.parquet", [program(NEW)])
    assert rerun(project)[0] == [NEW]
    project.add_refiner()
    assert not rerun(project)[0] and project.rows() == fresh(project)


def test_a_refined_text_is_not_checked_against_the_drafts_style(project, monkeypatch):
    project.set(draft={"style": "だ・である"})
    project.add_refiner()
    project.shard("a.parquet", [ONE])
    assert project.run().rows.ok == 1
    monkeypatch.setattr(quality, "VERSION", quality.VERSION + 1)

    assert not any(rerun(project)) and project.column("translation_notes") == [[]]
