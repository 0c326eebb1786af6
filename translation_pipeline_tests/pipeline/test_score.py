"""The score stage, with vectors that fit the scripted translator. `real_vllm` has the real model."""

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.inspection.plan.plan import make_plan
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

SCORE = "translation_score"
THREE = ["Foxes hunt quietly during long winter nights.", "Every baker rises before dawn.", "Copper wires carry power."]
STRANGER = "Violins require careful tuning."


def wrong(source):
    """A fluent reply of the right length with the right number, which no rule can fault."""
    return {
        "contains": source,
        "reply": translate(
            f"Several tired sailors loaded {source.split()[9]} crates aboard before storms reached their island."
        ),
    }


@pytest.fixture(autouse=True)
def _scored(project):
    project.add_scorer()
    project.set(max_flagged_share=1, max_failed_share=1)


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        (THREE, None),
        ([THREE[0].replace(".", ","), *THREE[1:]], None),
        (THREE[:2], f'meaning: the translation lacks "{THREE[2]}"'),
        ([*THREE, STRANGER], f'meaning: the source does not say "{translate(STRANGER)}"'),
        (
            [STRANGER, "Glaciers melt faster than scientists predicted.", "Pilots study maps."],
            "meaning: the translation says",
        ),
    ],
)
def test_the_note_names_the_sentence_that_is_missing_or_has_no_source(project, reply, note):
    project.server.script({"reply": translate(" ".join(reply))})
    project.shard("a.parquet", [" ".join(THREE)])

    project.run()

    (row,) = project.rows()
    meaning = [one for one in row["translation_notes"] if one.startswith("meaning")]
    assert (row[SCORE] < 0.5, len(meaning)) == (bool(note), bool(note))
    assert not note or (meaning[0].startswith(note) and row["translation_status"] == "flagged")
    assert not project.scorer.living()


def test_a_row_has_its_lowest_score_and_a_failed_one_none(project):
    good, bad, failed = sentences(3)
    project.server.script(wrong(bad), {"contains": failed, "status": 400})
    project.shard("a.parquet", [good, bad, f"{good}\n\n{bad}", f"{good}\n\n{failed}", "```\nls\n```"])

    report = project.run()

    high, low, lowest, none, code = project.column(SCORE)
    assert (high > 0.9, low < 0.5, lowest, none, code) == (True, True, low, None, 1)
    assert report.stages["score"].requests == 2
    assert [row.row for row in report.scores["score"].lowest[:2]] == [1, 2]
    assert "translation_score" in (project.output / "_runs" / f"{report.run_id}.html").read_text()


def test_adding_it_translates_nothing_again_and_a_new_limit_needs_no_server(project):
    project.server.script(wrong(sentences(4)[1]))
    project.shard("a.parquet", sentences(4))
    assert project.run({"score": None}).rows.flagged == 0

    assert project.run().reasons == {"meaning": 1}
    project.set(score={"min_score": 0})
    assert project.run().rows.flagged == 0

    assert len(project.server.events("start")) == len(project.scorer.events("start")) == 1


def test_a_segment_without_a_score_is_not_ok_and_is_asked_for_again(project):
    project.scorer.script({"contains": "week 1 ", "status": 400})
    project.shard("a.parquet", sentences(2))

    project.run()

    assert project.column("translation_status") == ["ok", "flagged"] and project.column(SCORE)[1] is None
    project.scorer.script()
    assert project.run().rows.ok == 2


def test_a_refinement_that_lost_meaning_loses_to_its_draft(project):
    texts = sentences(2)
    project.add_refiner(template="{text}")
    project.refiner.script(wrong(texts[1]))
    project.shard("a.parquet", texts)

    report = project.run()

    assert project.column() == [translate(text) for text in texts] and report.rows.ok == 2
    assert project.column("translation_notes")[1][0].startswith("reverted: the draft stands (meaning:")
    assert report.stages["refine_score"].requests == 1


def test_with_a_tenth_of_the_drafts_wrong_only_those_go_to_the_second_model(project):
    texts = sentences(50)
    project.server.script(*map(wrong, texts[::10]))
    project.add_refiner(only="doubted", template="{text}")
    project.refiner.script()
    project.shard("a.parquet", texts)

    report = project.run()

    assert sorted(project.refiner.asked()) == sorted(texts[::10])
    assert project.column() == [translate(text) for text in texts] and report.rows.ok == 50


def test_plan_counts_the_new_stages(project):
    project.add_refiner()
    project.shard("a.parquet", sentences(5))

    planned = make_plan(project.settings(), 1000).stages

    assert {name: one.to_translate for name, one in planned.items()} == dict.fromkeys(
        ["draft", "score", "refine", "refine_score"], 5
    )
    assert call(project, "plan").exit_code == 0


def test_export_drops_the_rows_below_a_score(project, tmp_path):
    project.server.script(wrong(sentences(3)[2]))
    project.set(score={"min_score": 0})
    project.shard("a.parquet", sentences(2))
    project.shard("b.parquet", sentences(3)[2:])
    project.run()

    summary = ask(project, "export", tmp_path / "out", "--min-score", "0.6")

    assert (summary["splits"], summary["below_min_score"]) == ({"train": 2}, 1)
    assert "for a score below 0.6: 1 row" in (tmp_path / "out/README.md").read_text()
    project.set(score=None)
    assert "needs scores" in call(project, "export", tmp_path / "other", "--min-score", "0.6").output


def test_an_unknown_scorer_is_refused_by_name(project):
    project.set(score={"scorer": "similarty"})

    with pytest.raises(SettingsError, match=r"score\.scorer: 'similarty' is unknown"):
        project.run()


def test_a_missing_layer_of_the_embedding_model_is_refused_before_any_start(project):
    (folder := project.folder / "labse/2_Dense").mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    (folder.parent / "modules.json").write_text('[{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]')
    project.add_scorer(model="./labse")
    project.shard("a.parquet", sentences(1))

    with pytest.raises(SettingsError, match=r"lacks 2_Dense/model\.safetensors"):
        project.run()
    assert not project.server.events("start")


def test_a_doubt_that_the_score_clears_stays_as_a_note(project):
    (text,) = sentences(1)
    project.server.script({"reply": translate(text).removesuffix("。") + "、"})
    project.shard("a.parquet", [text])
    assert project.run({"score": None}).rows.flagged == 1

    assert project.run().rows.ok == 1
    assert project.column("translation_notes") == [["cut_off: the reply stops in mid-sentence (cleared by the score)"]]
