"""A score that has no GPU: it reads the first replies, and then a sample."""

import shutil

import pytest

from translation_pipeline.errors import QualityError
from translation_pipeline.pipeline.stages import score
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.slow
ON_THE_CPU = {"server": {"gpus": [], "gpu_memory_utilization": None}}


def scored(project):
    return {row["text"] for row in project.rows() if row["translation_score"] is not None}


def off_the_subject(project, texts):
    """Fluent, of the right length and with the right number."""
    project.server.script(dictionary={one: translate(one.swapcase()) for one in texts}, delay=0.05, slots=4)
    project.shard("a.parquet", texts)


@pytest.mark.parametrize("rows", [25, 1000])
def test_a_model_that_cannot_translate_is_stopped_at_its_first_replies(project, rows):
    project.add_scorer(**ON_THE_CPU)
    off_the_subject(project, sentences(rows))

    with pytest.raises(QualityError, match="mean score") as stopped:
        project.run()

    assert str(stopped.value).count("source: 'The ") == 3 and not project.rows()
    assert len(project.server.events("reply")) < 900 and not (project.server.living() or project.scorer.living())


def test_with_max_flagged_share_at_1_it_goes_on(project):
    project.add_scorer(**ON_THE_CPU)
    project.set(max_flagged_share=1)
    off_the_subject(project, sentences(25))

    assert project.run().rows.flagged == 25


def test_a_good_model_goes_on_and_no_reply_is_scored_twice(project):
    project.add_scorer(**ON_THE_CPU)
    project.shard("a.parquet", sentences(30))

    report = project.run()

    assert (report.rows.ok, len(scored(project)), report.stages["score"].server_starts) == (30, 30, 1)
    assert len(project.scorer.asked()) == 30 and report.meaning.summary.startswith("Every ok row")


@pytest.mark.parametrize(("settings", "least", "most"), [({}, 100, 100), ({"share": 0.5}, 35, 65), (ON_THE_CPU, 8, 35)])
def test_the_sample(project, monkeypatch, tmp_path, settings, least, most):
    monkeypatch.setattr(score, "_CPU_CHARS", 1500)  # 20 of these rows
    project.add_scorer(**settings)
    project.shard("a.parquet", sentences(100))
    planned = ask(project, "plan")["stages"]["score"]["to_translate"]

    report, sample = project.run(), scored(project)

    assert least <= len(sample) == planned == report.meaning.readings[0].rows <= most and report.rows.ok == 100
    assert call(project, "export", tmp_path / "data", "--min-score", "0.5").exit_code == (0 if least == 100 else 2)


def test_init_turns_the_score_on_and_plan_says_what_must_be_downloaded(project, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("translation_pipeline.serving.model_files.ModelFiles._size", lambda *_: None)  # no network
    monkeypatch.chdir(project.folder)
    project.file.unlink()
    project.shard("a.parquet", question=sentences(3), question_ja=list(map(translate, sentences(3))))

    call(project, "init", "--input", "corpus")

    assert ask(project, "plan")["stages"]["score"]["download"].startswith("sentence-transformers/LaBSE")


def test_a_written_score_stays_when_the_corpus_grows(project, monkeypatch):
    monkeypatch.setattr(score, "_CPU_CHARS", 1500)
    project.add_scorer(**ON_THE_CPU)
    project.shard("a.parquet", sentences(10))
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.shard("a.parquet", sentences(200))
    project.set(score={"min_score": 0.4})

    project.run()

    assert set(sentences(10)) < scored(project) and len(scored(project)) < 50
