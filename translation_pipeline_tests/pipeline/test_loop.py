"""A judge with `refine.only: doubted`."""

import json
import shutil

import pytest

from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate
from translation_pipeline_tests.scripted.server import verdict

pytestmark = pytest.mark.slow
TEXTS = sentences(4)
GOOD = [translate(one) for one in TEXTS]
WRONG, STIFF = "ちがうヨ", "かたいヨ"


def spoiled(number, mark):
    return GOOD[number].replace("。", f"{mark}。")


@pytest.fixture(autouse=True)
def _a_loop(project):
    """The first draft is good, the second wrong and the third stiff. The refiner makes that one wrong."""
    project.server.script(dictionary={TEXTS[1]: spoiled(1, WRONG), TEXTS[2]: spoiled(2, STIFF)})
    project.add_refiner(only="doubted", template="{text}")
    project.refiner.script(dictionary={TEXTS[2]: spoiled(2, WRONG)})
    errors = [json.loads(verdict(*one))["errors"][0] for one in ((40, "Not so.", WRONG), (95, "Stiff.", STIFF))]
    project.add_judge({"reply": json.dumps({"errors": errors})})
    project.set(max_flagged_share=1)


def starts(project):
    return [len(server.events("start")) for server in (project.server, project.refiner, project.judge)]


@pytest.mark.parametrize("between", [None, "\n\n"], ids=["rows", "one row"])
def test_one_run_mends_the_errors_and_keeps_a_draft_whose_refinement_is_worse(project, between):
    project.shard("a.parquet", [between.join(TEXTS)] if between else TEXTS)

    report, rows = project.run(), project.rows()

    assert "\n\n".join(project.column()) == "\n\n".join([*GOOD[:2], spoiled(2, STIFF), GOOD[3]])
    assert project.column("translation_judge_score") == ([95] if between else [100, 100, 95, 100])
    assert report.rows.ok == len(rows) and starts(project) == [1, 1, 2]
    assert report.stages["judge"].requests == (1 if between else 2)
    told = json.dumps([one["body"] for one in project.refiner.events("request")])
    assert [one in told for one in ("Not so.", "Stiff.", TEXTS[1], TEXTS[2])] == [True] * 4
    assert not {TEXTS[0], TEXTS[3]} & {line for text in project.refiner.asked() for line in text.splitlines()}
    notes = " ".join(note for own in project.column("translation_notes") for note in own)
    assert f'reverted: the draft stands (judge: "{WRONG}"' in notes

    for limit in (71, 72):  # the rows are checked again, the second time without the memory
        project.set(judge={"min_score": limit})
        project.run()
        assert starts(project) == [1, 1, 2]
        assert [row | {"translation_notes": set(row["translation_notes"])} for row in project.rows()] == [
            row | {"translation_notes": set(row["translation_notes"])} for row in rows
        ]
        shutil.rmtree(project.output / "_memory")


def test_with_no_error_the_refiner_and_the_second_judge_never_start(project):
    project.shard("a.parquet", [TEXTS[0], "```\nls\n```"])
    assert ask(project, "plan")["stages"]["draft_judge"]["to_translate"] == 1

    project.run()

    assert starts(project) == [1, 0, 1] and project.column("translation_judge_score") == [100, None]


def test_an_error_that_the_refiner_leaves_flags_its_row(project):
    project.refiner.script(dictionary={TEXTS[1]: spoiled(1, WRONG)})
    project.shard("a.parquet", TEXTS[1:2])

    project.run()

    assert project.column("translation_notes") == [[f'judge: "{WRONG}" (major) Not so.']]
    assert starts(project) == [1, 1, 1] and project.column("translation_status") == ["flagged"]


@pytest.mark.parametrize("added", ["judge", "refine"])
def test_either_may_be_added_to_a_finished_corpus(project, added):
    section = project.values[added]
    project.set(**{added: None})
    project.shard("a.parquet", TEXTS[:2])
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.set(**{added: section})

    report = project.run()

    assert project.column() == GOOD[:2] and (report.rows.ok, report.stages["draft"].requests) == (2, 0)


@pytest.mark.parametrize("has_draft", [False, True])
def test_it_mends_an_existing_translation(project, has_draft):
    project.set(existing={"columns": {"text": "old"}}, **({} if has_draft else {"draft": None}))
    project.shard("a.parquet", TEXTS[:3], old=[GOOD[0], spoiled(1, WRONG), spoiled(2, STIFF)])

    report = project.run()

    assert project.column() == [*GOOD[:2], spoiled(2, STIFF)] and report.rows.ok == 3


def test_mending_a_sample_does_not_flatter_the_rows_that_were_not_read(project):
    texts = sentences(30)
    project.server.script(dictionary={one: translate(one).replace("。", f"{WRONG}。") for one in texts})
    project.set(judge={"share": 0.3}, max_flagged_share=0.25)
    project.shard("a.parquet", texts)

    report = project.run()

    (reading,) = report.meaning.readings
    assert reading.bad == reading.rows > 0 and report.status == "failed"


def test_the_refiner_is_told_what_the_checks_found(project):
    project.set(judge=None)
    project.server.script({"reply": GOOD[1].replace("1", "7")})
    project.shard("a.parquet", TEXTS[1:2])

    project.run()

    assert "> numbers: " in project.refiner.events("request")[0]["body"]["messages"][0]["content"]
