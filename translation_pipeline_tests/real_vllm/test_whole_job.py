import json
import os
import signal
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest
import yaml

from translation_pipeline_tests.project import MATERIALIZE, living, wait_for
from translation_pipeline_tests.real_vllm.environment import MODEL, SERVER

pytestmark = [pytest.mark.vllm, pytest.mark.timeout(1800)]
TEXTS = ["The house is small.", "We bought 12 books.", "The train leaves at noon.", "She reads a book every week."]


class Watched:
    """The main job as CI types it, and every process that it has ever had."""

    def __init__(self, project):
        self.run, self.pids = project.start(*MATERIALIZE), set()

    def until(self, condition):
        def look():
            with suppress(psutil.Error):
                self.pids |= {child.pid for child in psutil.Process(self.run.pid).children(recursive=True)}
            ended = self.run.poll() is not None
            assert condition() or not ended, self.run.printed()
            return condition()

        wait_for(look, 1500)

    def until_ready(self, times):
        self.until(lambda: self.run.printed().count("server is ready") >= times)

    def engine(self):
        (found,) = (pid for pid in living(self.pids) if "EngineCor" in psutil.Process(pid).name())
        return found

    def server(self):
        return psutil.Process(self.engine()).parent()


def assert_that_work_needs_the_key(server):
    words = server.cmdline()
    key = yaml.safe_load(Path(words[words.index("--config") + 1]).read_text())["api-key"]

    def ask(path, key=None, body=None):
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        url = f"http://127.0.0.1:{words[words.index('--port') + 1]}{path}"
        try:
            with urlopen(Request(url, body and json.dumps(body).encode(), headers)) as answer:
                return answer.status, answer.read()
        except HTTPError as error:
            return error.code, b""

    body = {"model": "translator", "prompt": "Hi", "max_tokens": 1}
    routes = [path for path, verbs in json.loads(ask("/openapi.json", key)[1])["paths"].items() if "post" in verbs]
    assert {"/invocations", "/tokenize"} < set(routes)
    assert {ask(path, wrong, body)[0] for path in routes for wrong in (None, "wrong")} == {401}
    assert [ask("/invocations", key, body)[0], ask("/health")[0], ask("/metrics")[0]] == [200] * 3


def test_ctranslate2_drafts_vllm_refines_the_guard_keeps_the_drafts_and_no_process_is_left(project):
    refine = {"model": MODEL, "server": SERVER}
    del project.values["draft"]
    project.set(target_lang="de", draft={"model": "google-t5/t5-small"}, refine=refine)
    project.shard("a.parquet", TEXTS)
    job = Watched(project)

    job.until(lambda: job.run.poll() == 0)

    assert len(job.pids) >= 5 and not living(job.pids)
    stages = project.reports()[0]["stages"]
    assert (stages["draft"]["server_starts"], stages["refine"]["server_starts"]) == (1, 1)
    assert stages["refine"]["generation_tokens"] > 0 and stages["refine"]["outcomes"]["reverted"] > 0
    assert project.column("text_de_draft")[0] == "Das Haus ist klein."
    kept = [row for row in project.rows() if "reverted" in "".join(row["translation_notes"])]
    assert len(kept) == stages["refine"]["outcomes"]["reverted"]
    assert all(row["text_de"] == row["text_de_draft"] for row in kept)


def test_a_crashed_engine_is_restarted_a_killed_run_leaves_nothing_and_the_next_run_finishes(project):
    project.set_server(max_num_seqs=2)
    project.shard("a.parquet", TEXTS)
    job = Watched(project)
    job.until_ready(1)
    assert_that_work_needs_the_key(job.server())

    os.kill(job.engine(), signal.SIGKILL)
    job.until_ready(2)
    assert job.engine()
    os.killpg(job.run.pid, signal.SIGKILL)

    wait_for(lambda: not living(job.pids), 15)
    project.set_server(max_num_seqs=16)
    job = Watched(project)
    job.until(lambda: job.run.poll() == 0)
    assert project.column("text") == TEXTS
    assert project.reports()[-1]["stages"]["draft"]["generation_tokens"] > 0
    assert not living(job.pids)
