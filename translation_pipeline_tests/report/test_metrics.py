import socket

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from translation_pipeline.report.recording import recorded
from translation_pipeline_tests.cli.commands import mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import unopened_run


def samples(text, output):
    found = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert {sample.labels.pop("output") for sample in found} == {str(output)}
    return {(sample.name.removeprefix("translation_"), *sample.labels.values()): sample.value for sample in found}


def listening():
    return {tuple(one.laddr) for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN}


def test_the_endpoint_serves_a_live_runs_figures_on_loopback_and_ends_with_it(project, free_port):
    project.set(monitoring={"port": free_port})
    project.shard("a.parquet", sentences(3))
    before = listening()
    with unopened_run(project) as run, recorded(run):
        run.run_stage(run.pipeline.stages[0])
        assert listening() - before == {("127.0.0.1", free_port)}
        live = samples(requests.get(f"http://127.0.0.1:{free_port}/metrics", timeout=30).text, project.output)

    tokens = sum(reply["completion_tokens"] for reply in project.server.events("reply"))
    assert (live["generation_tokens_total", "draft"], live["requests_total", "draft"]) == (tokens, 3)
    assert (live["segments_total", "ok", "draft"], live["segments_left", "draft"]) == (3, 0)
    assert listening() == before


def test_nothing_listens_unless_it_is_set(project):
    before = listening()
    with unopened_run(project) as run, recorded(run):
        assert listening() == before


def test_a_taken_port_or_an_unwritable_textfile_is_only_a_warning(project, caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        project.set(monitoring={"port": taken.getsockname()[1], "textfile": "translation.yaml/a.prom"})

        assert project.run().status == "succeeded"

    assert "cannot listen" in caplog.text and "textfile was not written" in caplog.text


@pytest.mark.parametrize("textfile", [None, "collected/run.prom"])
def test_the_textfile_holds_the_last_runs_figures_whatever_the_folders_name(project, textfile):
    output = project.folder / 'odd "name"\\\n} 1'
    project.set(output=str(output), monitoring={"textfile": textfile})
    project.shard("a.parquet", mixed_texts(project))
    report = project.run()

    last = samples((project.folder / textfile if textfile else output / "_metrics.prom").read_text(), output)

    assert [last["last_run_rows", status] for status in ("ok", "flagged", "failed")] == [4, 1, 1]
    assert (last["last_run_status", "succeeded"], last["last_run_status", "failed"]) == (1, 0)
    assert last["last_run_generation_tokens", "draft"] == report.stages["draft"].generation_tokens
    assert last["last_run_noted_rows", "echo"] == 1
