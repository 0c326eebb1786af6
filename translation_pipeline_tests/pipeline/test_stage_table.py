"""A further stage is one class and one entry in the table."""

import json

import pytest
from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline.memory import Candidate
from translation_pipeline.orchestration.assets import build_assets
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.pipeline.rows.select import select
from translation_pipeline.pipeline.stages import STAGES
from translation_pipeline.pipeline.stages.refine import Refine
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.text import Segment
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate


class Proofread(Refine):
    """A third model reads what is best so far, where the source speaks of week 1."""

    name = asset = title = "proofread"

    @classmethod
    def section(cls, settings):
        return settings.refine.model_copy(update={"model": "test/proofreader"})

    def question(self, segment, earlier):
        return super().question(segment, earlier) if "week 1 " in segment.text else None


@pytest.fixture
def three_stages(project):
    STAGES.append(Proofread)
    project.add_refiner()
    project.shard("a.parquet", sentences(3))
    yield project
    STAGES.remove(Proofread)


def test_a_third_stage_is_planned_run_selected_and_reported(three_stages):
    project, drafts = three_stages, [translate(text) for text in sentences(3)]
    plan = json.loads(CliRunner().invoke(app, ["plan", "--json", "--config", str(project.file)]).stdout)

    report = project.run()

    assert {name: stage["to_translate"] for name, stage in plan["stages"].items()} == {
        "draft": 3,
        "refine": 3,
        "proofread": 1,
    }
    assert [asset.key.path[0] for asset in build_assets(Corpus(project.file))][2:] == [
        "refined",
        "proofread",
        "translations",
    ]
    assert project.column() == [polish(drafts[0]), polish(polish(drafts[1])), polish(drafts[2])]
    assert project.column("text_ja_draft") == drafts
    assert report.stages["proofread"].outcomes["changed"] == 1
    assert 'stage="proofread"} 1.0' in (project.output / "_metrics.prom").read_text()
    assert "test/proofreader" in (project.output / f"_runs/{report.run_id}.html").read_text()


def outcome(text, findings=0):
    return Candidate(text, (Finding("length", "too short", Severity.FLAG),) * findings, "draft", Segment("source"))


@pytest.mark.parametrize(
    ("candidates", "selected"),
    [
        ([outcome("a"), outcome("b")], 1),
        ([outcome("a", 1), outcome("b", 2)], 0),
        ([outcome("a", 2), outcome(None)], 0),
        ([outcome(None, 1), outcome("b", 3)], 1),
        ([outcome("a", 1), outcome("a")], 0),
        ([outcome(None, 1), outcome(None)], 0),
    ],
    ids=["later", "fewer findings", "usable", "the only usable", "unchanged", "none usable"],
)
def test_selection(candidates, selected):
    assert select(candidates) is candidates[selected]
