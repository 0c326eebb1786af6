"""The README's GPU commands as they are written, with a scripted Podman and server in the GPU's place."""

import re
import sys

import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.project import SCRIPTED

pytestmark = pytest.mark.browser
EDITOR = """#!{python}
import pathlib, sys, yaml
file = pathlib.Path(sys.argv[1])
values = yaml.safe_load(file.read_text())
for stage in ("draft", "score"):
    values[stage]["model"] = {weights!r}
    values[stage]["server"] |= {server!r}
values["score"]["server"]["gpu_memory_gib"] = None
file.write_text(yaml.safe_dump(values))
"""


def test_the_gpu_commands_and_the_one_for_ci_run_as_written(project, containers, tmp_path, pytestconfig):
    section = (pytestconfig.rootpath / "README.md").read_text().partition("## On a GPU")[2]
    commands = [re.search(pattern, section, re.S)[1] for pattern in ("```sh\n(.*?)```", "From CI: `(.*?)`")]
    for name in ("checkout", "weights", "image"):
        (tmp_path / name).mkdir()
    (tmp_path / "checkout/.venv").symlink_to(sys.prefix)
    env = {"SCRIPT": str(project.server.path), "PATH": str(tmp_path / "image")}
    server = {"image": "example/vllm:1", "env": env, "gpu_memory_utilization": 0.001}
    programs = {
        tmp_path / "image/vllm": f'#!/bin/sh\nexec "{sys.executable}" "{SCRIPTED / "server.py"}" "$@"\n',
        tmp_path / "editor": EDITOR.format(python=sys.executable, weights=str(tmp_path / "weights"), server=server),
    }
    for path, text in programs.items():
        path.write_text(text)
        path.chmod(0o755)
    env = {"EDITOR": str(tmp_path / "editor"), "TRANSLATION_CONFIG": ""}

    code, printed = project.call("bash", "-e", "-c", "".join(commands), cwd=tmp_path / "checkout", env=env)

    assert code == 0, printed
    assert "No obstacle was found." in printed and "5 rows tried" in printed and "RUN_SUCCESS" in printed
    exported = pq.read_table(tmp_path / "japanese/dataset/data").column("text").to_pylist()
    assert exported and not any(text.isascii() for text in exported)
    assert [call[0] for call in containers()].count("run") == 4 and not project.server.living()
