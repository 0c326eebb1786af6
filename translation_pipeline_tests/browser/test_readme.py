"""The README's three ways in, as they are written. A scripted server stands in for the model."""

import json
import os
import re
import shlex
import sys

import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.project import BIN, SCRIPTED, sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.browser
TEXTS = sentences(6)


@pytest.fixture
def follow(project, pytestconfig):
    def run(heading, rows, example="", own=""):
        section = (pytestconfig.rootpath / "README.md").read_text().partition(f"### {heading}")[2]
        commands = re.search("```sh\n(.*?)```", section, re.S)[1].replace(example, own)
        # The score's server comes last in the file, and a scripted one takes the place of LaBSE.
        scripted = "".join(f"    {key}: {json.dumps(value)}\n" for key, value in project.scorer.settings().items())
        commands = commands.replace("\n", f"\nprintf %s {shlex.quote(scripted)} >> translation.yaml\n", 1)
        project.file.unlink()
        (project.folder / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
        env = {"PATH": os.pathsep.join([str(project.folder), str(BIN), os.defpath]), "SCRIPT": str(project.server.path)}
        code, printed = project.call("bash", "-e", "-c", commands, env=env)
        assert code == 0 and project.column("translation_status") == ["ok"] * len(TEXTS), printed
        assert "Every ok row was read by the score" in " ".join(printed.split())

    # `init` writes no template, so the request begins with an instruction.
    project.server.script(*({"contains": text, "reply": translate(text)} for text in TEXTS))
    return run


def test_checking(project, follow):
    follow("Check a", [{"question": text, "question_ja": translate(text)} for text in TEXTS])

    assert pq.read_table(project.folder / "dataset/data")["question"].to_pylist() == list(map(translate, TEXTS))


def test_with_a_server(project, follow, resident):
    follow("Translate with a", [{"text": text} for text in TEXTS], "http://127.0.0.1:8000", resident())

    assert len(project.server.asked()) == len(TEXTS)


def test_with_a_model(project, follow):
    (vllm := project.folder / "vllm").write_text(
        f'#!/bin/sh\nexec "{sys.executable}" "{SCRIPTED / "server.py"}" "$@"\n'
    )
    vllm.chmod(0o755)

    follow("Translate on a", [{"text": text} for text in TEXTS], "Qwen/Qwen3-8B", "HuggingFaceTB/SmolLM2-135M-Instruct")

    assert len(project.server.events("start")) == 1 and not project.server.living()
