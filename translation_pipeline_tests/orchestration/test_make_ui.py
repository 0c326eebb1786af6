import os
import shutil
import signal
import sys

import pytest
import requests

from translation_pipeline_tests.browser.services import wait_until_up
from translation_pipeline_tests.project import wait_for

pytestmark = pytest.mark.integration


def test_make_ui_uses_dagster_yaml_and_relative_settings_files_without_a_warning(project, pytestconfig, free_port):
    for name in ("Makefile", "dagster.yaml", "workspace.yaml"):
        shutil.copy(pytestconfig.rootpath / name, project.folder)
    (project.folder / ".venv").symlink_to(sys.prefix)
    project.set(sensor={"settle_seconds": 3600})
    query = '{ sensorOrError(sensorSelector: {%s, sensorName: "new_shards"}) { ... on Sensor { %s } } }' % (  # noqa: UP031
        'repositoryName: "__repository__", repositoryLocationName: "translation_pipeline.definitions"',
        "sensorState { ticks(limit: 1, statuses: [SKIPPED, FAILURE]) { skipReason } }",
    )

    def ticks():
        answer = requests.post(f"http://127.0.0.1:{free_port}/graphql", json={"query": query}, timeout=60).json()
        return answer["data"]["sensorOrError"].get("sensorState", {}).get("ticks")

    words = ["make", "ui", "INSTALLED=", f"UI_FLAGS=--host 127.0.0.1 --port {free_port}"]
    ui = project.start(*words, env={"TRANSLATION_CONFIG": "translation.yaml"})
    try:
        wait_until_up(ui, f"http://127.0.0.1:{free_port}/server_info")
        assert wait_for(ticks, 90) == [{"skipReason": "No shard has landed or changed."}]
    finally:
        os.killpg(ui.pid, signal.SIGINT)
        ui.wait(60)

    assert "will not be used" not in ui.printed() and "RunCoordinatorDaemon" in ui.printed()
    assert "EventLogConsumerDaemon" in ui.printed()  # it runs only where dagster.yaml enables retries
