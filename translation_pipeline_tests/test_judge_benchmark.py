import json

import pytest

from benchmarks import judge
from benchmarks.parallel_texts import public_rows
from translation_pipeline_tests.project import wait_for
from translation_pipeline_tests.scripted.server import verdict


def test_auc_counts_a_tie_half():
    assert judge.auc(bad=[1, 2], good=[2, 3]) == 3.5 / 4


@pytest.mark.integration
def test_a_judge_that_finds_half_of_the_bad_replies_is_measured_so(project, free_port, capsys):
    bad = judge.sample(public_rows("wmt24-ja/errors.jsonl"), 8)[:2]
    rules = ({"contains": json.dumps(row["translation"], ensure_ascii=False), "reply": verdict(1)} for row in bad)
    project.judge.script(*rules, judge=True)
    server = project.judge.settings()
    project.start(*server["command"], "--port", str(free_port), env=server["env"])
    wait_for(lambda: project.judge.events("start"))

    judge.main([f"http://127.0.0.1:{free_port}", "--model", "translator", "--replies", "8", "--no-score"])

    assert "| the judge | 4 | 4 | 50.0% | 0.0% | 0.75 |" in capsys.readouterr().out
