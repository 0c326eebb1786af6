import json

import pytest
from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline.inspection.tuning import Step, Sweep
from translation_pipeline_tests.project import sentences

pytestmark = pytest.mark.slow


def tune(project, *words):
    return CliRunner().invoke(app, ["tune", "--config", str(project.file), "--seconds", "0.2", *words])


def test_it_climbs_on_one_server_for_each_mode_and_stores_nothing(project):
    project.server.script(delay=0.05)
    project.shard("a.parquet", sentences(500))

    result = tune(project, "--up-to", "6", "--compare-prefix-caching", "--json")

    off, on = json.loads(result.stdout)["sweeps"]
    assert [step["concurrency"] for step in off["steps"]] == [1, 2, 4, 6]
    assert (off["prefix_caching"], on["prefix_caching"], on["repeated_segments"]) == (False, True, False)
    first, second = (" ".join(start["argv"]) for start in project.server.events("start"))
    assert (
        "--max-num-seqs 6" in first and "--no-enable-prefix-caching" in first and " --enable-prefix-caching" in second
    )
    assert max(request["in_flight"] for request in project.server.events("request")) == 6
    assert not project.server.living() and not list(project.output.rglob("memory.sqlite"))


def test_the_least_concurrency_near_the_best_speed_is_recommended():
    rest = {"requests": 1, "requests_per_second": 1, "latency_median_seconds": 1, "latency_most_seconds": 1}
    speeds = {8: 200, 16: 380, 32: 930, 64: 1000, 128: 700}
    steps = [Step(concurrency=count, generation_tokens_per_second=speed, **rest) for count, speed in speeds.items()]

    assert Sweep(prefix_caching=False, steps=steps, repeated_segments=False).max_num_seqs == 32


def test_people_get_a_table_and_the_settings_to_write(project):
    project.shard("a.parquet", sentences(5))

    printed = tune(project, "--up-to", "1").stdout

    assert "tokens/s" in printed and "  max_num_seqs: 1\n" in printed and "try a higher --up-to" in printed


@pytest.mark.parametrize(("words", "message"), [(["--stage", "refine"], "needs drafts"), ([], "failed a request")])
def test_what_cannot_be_measured_is_said(project, words, message):
    project.add_refiner()
    project.server.script({"status": 500})
    project.shard("a.parquet", sentences(5))

    result = tune(project, *words)

    assert result.exit_code != 0 and message in result.output
    assert not project.server.living()
