"""After any series of edits and runs, the output is that of a fresh run, and only new text has been asked for."""

import json
import shutil
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from translation_pipeline.pipeline.pruning import prune_memory
from translation_pipeline.serving.launchers import LAUNCHERS
from translation_pipeline.settings.part import Part
from translation_pipeline_tests.cli.commands import FLAGGED
from translation_pipeline_tests.project import Project, sentences
from translation_pipeline_tests.runs import run_steps
from translation_pipeline_tests.scripted.in_process import InProcess

pytestmark = pytest.mark.slow
PLAIN = sentences(6)
TEXTS = [*PLAIN[:4], f"{PLAIN[4]}\n\n- Run `ls` and **wait** for {PLAIN[5][4:]}", FLAGGED]
texts, names = st.sampled_from(TEXTS), st.sampled_from("abc")


class Corpus(RuleBasedStateMachine):
    @initialize(has_score=st.booleans(), rows=st.lists(st.tuples(texts, texts), min_size=1, max_size=3))
    def begin(self, has_score, rows):
        self.project = project = Project(Path(tempfile.mkdtemp()))
        project.server.script({"contains": "parrot", "reply": "{text}"})
        project.set(columns=["question", "answer"], max_flagged_share=1, draft={"server": {"gpus": []}})
        if has_score:
            project.add_scorer()
        self.shards, self.corrections, self.known = {"a": rows}, {}, set()
        self.run(0)

    @rule(name=names, place=st.integers(0, 3), row=st.none() | st.tuples(texts, texts))
    def edit(self, name, place, row):
        self.shards.setdefault(name, [])[place : place + 1] = [row] if row else []

    @rule(old=names, new=names)
    def rename(self, old, new):
        if old in self.shards and new not in self.shards:
            self.shards[new] = self.shards.pop(old)

    @rule(text=texts, action=st.sampled_from(["translation", "drop", None]))
    def correct_or_withdraw(self, text, action):
        self.corrections[text] = {"translation": {"translation": "私の訳です。"}, "drop": {"drop": True}, None: None}[
            action
        ]

    @rule()
    def lose_the_memory(self):
        shutil.rmtree(self.project.output / "_memory", ignore_errors=True)
        self.known &= self.written

    @rule()
    def prune(self):
        prune_memory(self.project.settings(), False, ["flagged"], None)
        self.known.discard(FLAGGED)

    @rule(parts=st.integers(0, 3))
    def run(self, parts):
        project = self.project
        shutil.rmtree(project.input)
        for name, rows in self.shards.items():
            project.shard(f"{name}.parquet", question=[row[0] for row in rows], answer=[row[1] for row in rows])
        lines = [json.dumps({"source": text} | own) for text, own in self.corrections.items() if own]
        (project.folder / "corrections.jsonl").write_text("\n".join(lines))
        before = len(project.server.asked())

        for part in [Part(index, parts) for index in range(parts)] or [None]:
            run_steps(project.settings().for_part(part))

        asked = {text for text in TEXTS if any(one in text for one in project.server.asked()[before:])}
        assert not asked & self.known
        fresh = project.folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        run_steps(project.settings().model_copy(update={"output": str(fresh)}))
        rows = {name: project.rows(f"{name}.parquet") for name in self.shards}
        assert rows == {name: pq.read_table(fresh / f"{name}.parquet").to_pylist() for name in self.shards}
        cells = (
            (row[column], row[f"{column}_ja"])
            for own in rows.values()
            for row in own
            for column in ("question", "answer")
        )
        self.written = {source for source, text in cells if text and not self.corrections.get(source)}
        self.known |= self.written

    def teardown(self):
        if project := getattr(self, "project", None):
            try:
                self.run(0)
            finally:
                project.clean_up()
                shutil.rmtree(project.folder)


def test_any_series_of_edits_and_runs(monkeypatch):
    monkeypatch.setitem(LAUNCHERS, "process", InProcess)
    quick = settings(
        max_examples=15,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Corpus, settings=quick)
