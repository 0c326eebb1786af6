import os

import pytest

from translation_pipeline_tests.project import BIN, sentences, wait_for
from translation_pipeline_tests.real_engines.slurm_cluster import NODES, jobs, slurm
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = [pytest.mark.engines, pytest.mark.usefixtures("on_slurm"), pytest.mark.timeout(900)]


def test_the_example_array_translates_on_two_nodes_and_a_killed_part_is_rerun_alone(project, pytestconfig, monkeypatch):
    def submit(array):
        flags = [f"--array={array}", "--gres=none", f"--output={project.folder}/part-%a.log", "--parsable"]
        return slurm("sbatch", *flags, pytestconfig.rootpath / "examples/slurm-array.sbatch", project.file, "2")

    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(project.folder))
    project.set_server(launcher="process", slurm=None)
    texts = sentences(12)
    project.shard("large.parquet", texts[:10])
    project.shard("small.parquet", texts[10:])
    project.server.script({"contains": texts[11], "do": "hang"}, {"contains": texts[0], "delay": 10})
    job = submit("0-1")
    wait_for(lambda: {texts[0], texts[11]} <= set(project.server.asked()), 200)
    assert sorted(jobs("%N")) == sorted(NODES)

    slurm("scancel", "--signal=KILL", f"{job}_1")

    wait_for(lambda: not (jobs() or project.server.living()), 200)
    assert project.column("text") == texts[:10]
    project.server.script()
    submit("1")
    wait_for(lambda: not jobs(), 200)
    assert project.column() == list(map(translate, texts)) and project.server.asked().count(texts[0]) == 1
    assert project.run().shards.written == 0
