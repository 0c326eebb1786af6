"""A user's folder, with scripted servers in place of models."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from translation_pipeline.orchestration.in_process import materialize
from translation_pipeline.report.recording import run_all
from translation_pipeline.serving.supervision.record import is_live
from translation_pipeline.settings import load_settings
from translation_pipeline_tests.scripted.in_process import RUNNING

SCRIPTED = Path(__file__).parent / "scripted"
BIN = Path(sys.executable).parent
MATERIALIZE = [BIN / "dagster", "asset", "materialize", "-m", "translation_pipeline.definitions", "--select", "*"]
CLI = [BIN / "translation-pipeline"]
_WORDS = "harbour garden window teacher river market letter winter station bridge orchard lantern meadow kitchen"


def sentences(count, first=0):
    """Different sentences, the same ones each time."""
    made = []
    for number in range(first, first + count):
        one, two, three = random.Random(number).sample(_WORDS.split(), 3)
        made.append(f"The {one} near the {two} was painted in week {number} with the old {three}.")
    return made


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return result


def living(pids):
    return [process.pid for process in psutil.process_iter() if process.pid in pids and is_live(process)]


class ScriptedServer:
    def __init__(self, path):
        self.path = path
        self.script()

    def script(self, *rules, **script):
        self.path.write_text(json.dumps(script | {"rules": rules}))

    def settings(self, **more):
        return {"command": [sys.executable, str(SCRIPTED / "server.py")], "env": {"SCRIPT": str(self.path)}} | more

    def events(self, kind):
        journal = self.path.with_suffix(".journal")
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def asked(self, life=None):
        return [event["text"] for event in self.events("request") if life in (None, event["life"])]

    def living(self):
        return [*self._processes(), *self._threads()]

    def kill(self):
        for pid in self._processes():
            psutil.Process(pid).kill()
        for thread in self._threads():
            thread.stop()

    def _processes(self):
        pids = {pid for start in self.events("start") for pid in start["pids"]}
        return living(pids) if pids else []

    def _threads(self):
        return [thread for thread in RUNNING if thread.path == self.path]


class Project:
    def __init__(self, folder, has_dagster=False):
        self.folder, self.has_dagster = folder, has_dagster
        self.input, self.output, self.file = folder / "corpus", folder / "translated", folder / "translation.yaml"
        self.input.mkdir(parents=True)
        self.server = ScriptedServer(folder / "draft.json")
        self.refiner = ScriptedServer(folder / "refine.json")
        self.scorer = ScriptedServer(folder / "score.json")
        self.judge = ScriptedServer(folder / "judge.json")
        self.servers = [self.server, self.scorer, self.refiner, self.judge]
        self.processes = []
        self.values = {"input": "corpus", "output": "translated", "source_lang": "en", "target_lang": "ja"}
        self.set(draft={"model": "test/drafter", "template": "{text}", "server": self.server.settings()})

    def set(self, **values):
        """Merges keys into the settings file. None means the default."""
        _merge(self.values, values)
        self.file.write_text(yaml.safe_dump(self.values))

    def set_server(self, **values):
        self.set(draft={"server": values})

    def add_refiner(self, **values):
        self.refiner.script(polish=True)
        self.set(refine={"model": "test/refiner", "template": "{draft}", "server": self.refiner.settings()})
        self.set(refine=values)

    def add_scorer(self, **values):
        self.set(score={"model": "test/scorer", "server": self.scorer.settings(gpu_memory_utilization=0.001)})
        self.set(score=values)

    def remove_score(self):
        """From the file that `init` wrote, for a test that has no need of LaBSE."""
        self.file.write_text(yaml.safe_dump(yaml.safe_load(self.file.read_text()) | {"score": None}))

    def add_judge(self, *rules, **values):
        self.judge.script(*rules, judge=True)
        self.set(judge={"model": "test/judge", "server": self.judge.settings(gpu_memory_utilization=0.001)})
        self.set(judge=values)

    def shard(self, name, texts=None, **columns):
        path = self.input / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns if texts is None else {"text": texts, **columns}), path)
        return path

    def settings(self):
        return load_settings(self.file)

    def run(self, overrides=None):
        """Returns the report. Dagster would take most of a small run's time, so only its own tests have it."""
        if self.has_dagster:
            return materialize(self.file, overrides or {})
        return run_all(load_settings(self.file, overrides))

    def start(self, *command, **options):
        """Starts a command as a user would. What it prints is in `printed`."""
        env = os.environ | {"TRANSLATION_CONFIG": str(self.file)} | options.pop("env", {})
        log = self.folder / f"printed-{len(self.processes)}.log"
        with log.open("w") as output:
            options = {"cwd": self.folder, "start_new_session": True} | options
            process = subprocess.Popen(command, env=env, stdout=output, stderr=output, **options)
        process.printed = log.read_text
        self.processes.append(process)
        return process

    def call(self, *command, **options):
        process = self.start(*command, **options)
        return process.wait(), process.printed()

    def rows(self, name=None):
        files = [self.output / name] if name else sorted(self.output.glob("[!_]*.parquet"))
        return [row for file in files for row in pq.read_table(file).to_pylist()]

    def column(self, name="text_ja"):
        return [row[name] for row in self.rows()]

    def reports(self):
        files = sorted((self.output / "_runs").glob("*.json"), key=lambda file: file.stat().st_mtime_ns)
        return [json.loads(file.read_text()) for file in files]

    def clean_up(self):
        for process in self.processes:
            process.kill()
            process.wait()
        for server in self.servers:
            server.kill()


def _merge(into, values):
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value
