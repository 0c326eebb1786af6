import os
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import yaml

from translation_pipeline_tests.project import BIN

pytestmark = [pytest.mark.browser, pytest.mark.timeout(900)]


def call(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path, pytestconfig):
    """A repository of what git would take from this working tree."""
    root, copy = pytestconfig.rootpath, tmp_path / "source"
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=root).splitlines():
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*who, "commit", "--no-verify", "--message", "Test"]):
        call("git", *words, cwd=copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_translates_the_sample_in_an_empty_folder(origin, source, tmp_path):
    address = f"git+{source.as_uri()}"
    if origin == "wheel":
        call(BIN / "uv", "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path / "dist", cwd=source)
        address = next((tmp_path / "dist").glob("*.whl")).as_uri()
    call(BIN / "uv", "venv", "--python", sys.executable, "env", cwd=tmp_path)
    wanted = ["--constraint", source / "constraints.txt", f"translation-pipeline[cpu] @ {address}"]
    call(BIN / "uv", "pip", "install", "--python", tmp_path / "env/bin/python", *wanted, cwd=tmp_path)
    workflow = yaml.safe_load((source / "examples" / "github-workflow.yml").read_text())["jobs"]["translate"]
    shutil.rmtree(source)
    (folder := tmp_path / "empty").mkdir()
    env = os.environ | {"PATH": f"{tmp_path / 'env/bin'}{os.pathsep}{os.defpath}"}

    call("translation-pipeline", "init", cwd=folder, env=env)
    printed = call("translation-pipeline", "run", cwd=folder, env=env)

    assert printed.startswith("12 rows:")
    assert "Bibliothek" in pq.read_table(folder / "translated").column("text_de")[0].as_py()
    assert "<svg" in next((folder / "translated/_runs").glob("*.html")).read_text()
    if origin == "git":  # as the sample workflow installs it
        steps = {step.get("name"): step.get("run") for step in workflow["steps"]}
        shutil.rmtree(folder / "translated")
        (folder / ".venv").symlink_to(tmp_path / "env")
        for name in ("Plan", "Translate", "Export"):
            call("bash", "-e", "-c", steps[name], cwd=folder, env=env | workflow["env"])
        assert pq.read_table(folder / "dataset/data").num_rows > 0
