"""Calls the command line in this process, and a corpus with a row of each status."""

import json

from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline_tests.project import sentences

FLAGGED = "The parrot near the window repeats whatever the teacher says to it."
FAILED = "The silent monk near the bridge has nothing at all to say today."


def call(project, *words):
    return CliRunner().invoke(app, [*map(str, words)], env={"TRANSLATION_CONFIG": str(project.file)})


def ask(project, *words, code=0):
    result = call(project, *words, "--json")
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


def mixed_texts(project):
    """Four that will be ok, then one flagged and one failed."""
    project.server.script({"contains": "parrot", "reply": "{text}"}, {"contains": "monk", "reply": ""})
    project.set(max_failed_share=1, max_flagged_share=1)
    return [*sentences(4), FLAGGED, FAILED]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
