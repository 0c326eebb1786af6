"""After any series of edits and runs, the output is that of a fresh run, and only new text has been requested."""

import json
import random
import shutil
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

from translation_pipeline.pipeline.pruning import prune_memory
from translation_pipeline.settings.part import Part
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import run_steps

pytestmark = pytest.mark.slow
RELEASES = Path(__file__).parents[1] / "release"
STARTS = {
    "nothing": None,
    "b36fb5d": "b36fb5d/translation.yaml",
    "911721e": "911721e/translation.yaml",
    "dccf7b0": "dccf7b0/short.yaml",
}
_FIRST = 100  # the releases' own sentences and ids have lower numbers


class Corpus:
    """Each step is a method. A release's rows are moved like the others, and must keep what that release wrote."""

    def __init__(self, project, chance, start):
        self.project, self.chance, self.numbers = project, chance, count(_FIRST)
        self.shards, self.released, self.corrections, self.old_lines = {"a": []}, {}, {}, ""
        self.paid = set()  # sentences that must not be requested again
        project.set(columns=["messages"], max_flagged_share=1, max_failed_share=1, draft={"server": {"gpus": []}})
        project.server.script({"contains": "parrot", "reply": "{text}"}, {"contains": "gardener", "reply": ""})
        if start:
            self._take_over(RELEASES / start)
        self.add()
        self.add()

    def _take_over(self, file):
        project, settings = self.project, yaml.safe_load(file.read_text())
        shutil.copytree(file.parent / settings["output"], project.output, copy_function=shutil.copy)
        for name in ("glossary.csv", "corrections.jsonl"):
            if (file.parent / name).exists():
                shutil.copy(file.parent / name, project.folder)
                self.old_lines = (file.parent / name).read_text() * (name != "glossary.csv")
        project.refiner.script(polish=True)
        project.judge.script(judge=True)
        for stage, server in zip(("draft", "score", "refine", "judge"), project.servers, strict=True):
            if stage in settings:
                settings[stage]["server"] = server.settings(gpus=[])
        project.set(**settings | {"output": "translated"})
        self.shards["chats"] = list(map(json.loads, (file.parent / "corpus/chats.jsonl").read_text().splitlines()))
        self.released = {row["id"]: self._texts(row) for row in project.rows("chats.parquet")}

    def _sentence(self):
        return sentences(1, next(self.numbers))[0]

    def _text(self):
        one = self._sentence()
        return self.chance.choice([one, one, one.replace("old", "parrot"), f"{one}\n\n- {self._sentence()}"])

    def _own_turn(self):
        rows = [row for own in self.shards.values() for row in own if row["id"] >= _FIRST]
        return self.chance.choice(self.chance.choice(rows)["messages"])

    def _place(self, row):
        rows = self.shards.setdefault(self.chance.choice("abc"), [])
        rows.insert(self.chance.randint(0, len(rows)), row)

    @staticmethod
    def _texts(row):
        if "corrected" in row["translation_notes"]:  # it has no draft to compare once a refiner is added
            return row["translation_status"]
        turns = row.get("messages_ja_draft") or row["messages_ja"] or ()
        return [turn["content"] for turn in turns]

    def add(self):
        turns = [{"role": role, "content": self._text()} for role in ("user", "assistant")]
        self._place({"id": next(self.numbers), "title": self._sentence(), "messages": turns})

    def edit(self):
        if (turn := self._own_turn())["content"] not in self.corrections:
            turn["content"] = "\n\n".join([self._sentence(), *turn["content"].split("\n\n")[1:]])

    def move(self):
        rows = self.chance.choice([own for own in self.shards.values() if own])
        self._place(rows.pop(self.chance.randrange(len(rows))))

    def rename(self):
        self.shards[f"shard-{next(self.numbers)}"] = self.shards.pop(self.chance.choice(list(self.shards)))

    def correct(self):
        turn = self._own_turn()
        self.corrections[turn["content"]] = f"私の訳{next(self.numbers)}です。"

    def withdraw(self):
        for text in self.corrections:  # the output has only the person's text
            self.paid = {one for one in self.paid if one not in text}
        self.corrections = {}

    def lose_the_memory(self):
        shutil.rmtree(self.project.output / "_memory", ignore_errors=True)

    def prune(self):
        if list(self.project.input.iterdir()):
            prune_memory(self.project.settings(), False, ["ok", "flagged"], None)

    def change_the_packing(self):
        self.project.set(draft={"pack": self.chance.choice([None, True, False])})

    def add_a_stage(self):
        project = self.project
        stages = {"score": project.add_scorer, "refine": project.add_refiner, "judge": project.add_judge}
        if absent := [add for name, add in stages.items() if name not in project.values]:
            self.chance.choice(absent)()

    def run(self):
        project, parts = self.project, self.chance.choice([0, 0, 2])
        shards = {name: rows for name, rows in self.shards.items() if rows}
        files = {f"{name}.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows) for name, rows in shards.items()}
        for file in project.input.iterdir():
            if files.get(file.name) != file.read_text():
                file.unlink()
        for name in files.keys() - {file.name for file in project.input.iterdir()}:
            (project.input / name).write_text(files[name])
        lines = (json.dumps({"source": text, "translation": own}) for text, own in self.corrections.items())
        (project.folder / "corrections.jsonl").write_text(self.old_lines + "\n".join(lines))
        before = len(project.server.asked())

        for part in [Part(index, parts) for index in range(parts)] or [None]:
            run_steps(project.settings().for_part(part))

        asked = "\n".join(project.server.asked()[before:])
        assert not [one for one in self.paid if one in asked]
        written = [row for name in shards for row in project.rows(f"{name}.parquet")]
        assert {row["id"]: self._texts(row) for row in written if row["id"] < _FIRST} == self.released
        turns = [
            turn["content"] for row in written if row["messages_ja"] for turn in row["messages"] if turn["content"]
        ]
        uncorrected = (text for text in turns if text not in self.corrections)
        self.paid = {one.strip("- ") for text in uncorrected for one in text.split("\n\n") if " week " in one}
        return [row for row in written if row["id"] >= _FIRST]

    def compare_with_a_fresh_run(self):
        def outcomes(rows):
            return {
                row["id"]: ([turn["content"] for turn in row["messages_ja"]], row["translation_status"])
                for row in rows
                if row["id"] >= _FIRST
            }

        written, fresh = self.run(), self.project.folder / "fresh"
        run_steps(self.project.settings().model_copy(update={"output": str(fresh)}))
        assert outcomes(written) == outcomes(
            row for file in fresh.glob("*.parquet") for row in pq.read_table(file).to_pylist()
        )


STEPS = [
    *[Corpus.run] * 4,
    *[Corpus.move, Corpus.edit, Corpus.lose_the_memory] * 2,
    *[Corpus.add, Corpus.rename, Corpus.correct, Corpus.withdraw, Corpus.prune],
    *[Corpus.change_the_packing, Corpus.add_a_stage],
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("start", STARTS)
def test_any_series_of_edits_and_runs(project, start, seed):
    chance = random.Random(f"{start} {seed}")
    corpus = Corpus(project, chance, STARTS[start])
    corpus.run()

    for step in chance.choices(STEPS, k=25):
        print(step.__name__)
        step(corpus)

    corpus.compare_with_a_fresh_run()
