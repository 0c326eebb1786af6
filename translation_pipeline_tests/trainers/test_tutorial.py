import os
import re
import shutil

import pytest

from translation_pipeline_tests.project import BIN
from translation_pipeline_tests.public_data import public

pytestmark = [pytest.mark.trainers, pytest.mark.timeout(900)]


def test_each_command_prints_what_the_tutorial_shows(project, pytestconfig):
    root = pytestconfig.rootpath
    project.file.unlink()
    for file in (public("translated/dolly.jsonl"), root / "examples/train_one_step.py"):
        shutil.copy(file, project.folder)
    page = (root / "docs/tutorial.md").read_text("utf-8")
    steps = re.findall(r"```sh\n(.*?)```\n\n```text\n(.*?)\n```", page, re.S)
    env = {"PATH": os.pathsep.join([str(root / ".venvs/trl/bin"), str(BIN), os.defpath])}
    assert len(steps) == page.count("```sh")

    for commands, shown in steps:
        code, printed = project.call("bash", "-e", "-c", commands, env=env)

        assert code == 0 and shown in printed, printed
