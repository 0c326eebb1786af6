import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import yaml

from translation_pipeline_tests.browser.services import unused_port, wait_until_up
from translation_pipeline_tests.cli.commands import mixed_texts
from translation_pipeline_tests.project import sentences, wait_for
from translation_pipeline_tests.scripted.nvml import ScriptedNvml

pytestmark = pytest.mark.browser


@pytest.fixture
def prometheus(project, pytestconfig):
    """Prometheus with the shipped scrape config, on other ports and quicker, and a node exporter for the textfile."""
    ports = {"run": unused_port(), "node": unused_port(), "own": unused_port()}
    (textfiles := project.folder / "textfiles").mkdir()
    project.set(monitoring={"port": ports["run"], "textfile": "textfiles/translation.prom"})
    text = (pytestconfig.rootpath / "monitoring" / "prometheus.yml").read_text()
    config = yaml.safe_load(text.replace(":9464", f":{ports['run']}").replace(":9100", f":{ports['node']}"))
    for job in config["scrape_configs"]:
        job["scrape_interval"] = "500ms"
    (project.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    project.start(
        shutil.which("prometheus-node-exporter") or "node_exporter",
        *("--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={textfiles}"),
        f"--web.listen-address=127.0.0.1:{ports['node']}",
    )
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
    process = project.start("prometheus", *flags, f"--web.listen-address=127.0.0.1:{ports['own']}")
    wait_until_up(process, f"http://127.0.0.1:{ports['own']}/-/ready")

    def query(expression):
        filled = expression.replace("$output", ".*").replace("$__rate_interval", "1m")
        answer = requests.get(f"http://127.0.0.1:{ports['own']}/api/v1/query", {"query": filled}, timeout=30).json()
        assert answer["status"] == "success", (expression, answer)
        return [float(one["value"][1]) for one in answer["data"]["result"] if one["value"][1] not in ("NaN", "+Inf")]

    wait_for(lambda: len(query("up")) == 2)
    return query


def test_every_query_of_the_dashboard_returns_data(project, prometheus, pytestconfig, monkeypatch, tmp_path):
    dashboard = json.loads((pytestconfig.rootpath / "monitoring" / "grafana-dashboard.json").read_text())
    queries = {target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])}
    (tmp_path / "claims").mkdir()
    monkeypatch.setattr("translation_pipeline.serving.nvml.pynvml", ScriptedNvml(tmp_path / "claims"))
    project.shard("a.parquet", mixed_texts(project) + sentences(200, first=10))
    project.server.script({"contains": "parrot", "reply": "{text}"}, delay=0.3)

    answered = set()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(project.run)

        def all_answered():
            answered.update(query for query in queries - answered if prometheus(query))
            return run.done() and (run.exception() or prometheus("translation_last_run_rows"))

        wait_for(all_answered, 120)
    all_answered()

    assert len(queries) > 10 and queries - answered == set()
    tokens = run.result().stages["draft"].generation_tokens
    assert prometheus("translation_last_run_generation_tokens") == [tokens]
    assert prometheus("node_textfile_scrape_error") == [0]
    outputs = next(variable["query"] for variable in dashboard["templating"]["list"] if variable["name"] == "output")
    assert prometheus(re.fullmatch(r"label_values\((.*), output\)", outputs)[1])
