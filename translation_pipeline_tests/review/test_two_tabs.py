"""Two tabs, runs and edits of the corpus in any order. The page, the file and the export must tell one story."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import pyarrow.parquet as pq
import pytest

from translation_pipeline.review.desk import Conflict, Desk
from translation_pipeline.review.lists import Query
from translation_pipeline_tests.cli.commands import FAILED, FLAGGED, ask, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.review.tabs import decide, undo
from translation_pipeline_tests.runs import run_steps
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.slow
ASKED, GOOD, BAD, OTHER = sentences(4)
SIDES = ("chosen", "rejected")
# Each row's prompt and two answers, and the existing translation of its chosen answer.
ROWS = [
    (ASKED, GOOD, BAD, polish(translate(GOOD))),
    (ASKED, GOOD, BAD, f"{translate(GOOD)[:-1]}でした。"),
    (OTHER, GOOD, BAD, GOOD),  # is mended
    (ASKED, FLAGGED, BAD, FLAGGED),
    (OTHER, FAILED, GOOD, ""),
]
UNDECIDED = [
    ("ok", [translate(ASKED), ROWS[0][3], translate(BAD)]),
    ("ok", [translate(ASKED), ROWS[1][3], translate(BAD)]),
    ("ok", [translate(OTHER), translate(GOOD), translate(BAD)]),
    ("flagged", [translate(ASKED), FLAGGED, translate(BAD)]),
    ("failed", [translate(OTHER), None, translate(GOOD)]),
]


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=True)]


@dataclass
class Tab:
    desk: Desk
    seen: dict = field(default_factory=dict)  # by the row's id: as it was shown, and its decisions then
    steps: dict = field(default_factory=lambda: {"undo": [], "redo": []})


class Review:
    """The model is each row's decisions: a number that tells them apart, a label, and the three texts or None."""

    def __init__(self, project, seed):
        self.project, self.random, self.numbers = project, random.Random(seed), count()
        self.decisions, self.happened = [()] * len(ROWS), Counter()
        mixed_texts(project)
        project.set(columns=list(SIDES), existing={"columns": {side: f"old_{side}" for side in SIDES}})
        project.set(draft={"pack": "row", "inline": "visible"})
        self.move_rows()
        self.tabs = [Tab(Desk(project.settings, 0)) for _ in range(2)]
        for tab in self.tabs:
            self.look(tab)

    def expected(self, row):
        """Its label, status and texts."""
        status, texts = UNDECIDED[row]
        if not (own := self.decisions[row]):
            return None, status, texts
        texts = next((one for _, _, one in reversed(own) if one), texts)
        return own[-1][1], "skipped" if not own[-1][2] else "flagged" if texts[1] == texts[2] else "ok", texts

    def move_rows(self, _=None):
        self.order = self.random.sample(range(len(ROWS)), len(ROWS))
        rows = [ROWS[row] for row in self.order]
        self.project.shard(
            "a.parquet",
            id=self.order,
            chosen=[chat(asked, good) for asked, good, _, _ in rows],
            rejected=[chat(asked, bad) for asked, _, bad, _ in rows],
            old_chosen=[chat(translate(asked), old) for asked, _, _, old in rows],
            old_rejected=[chat(translate(asked), translate(bad)) for asked, _, bad, _ in rows],
        )
        self.run()

    def run(self, _=None):
        run_steps(self.project.settings())
        assert self.project.column("translation_status") == [self.expected(row)[1] for row in self.order]

    def export(self, _=None):
        self.run()
        ask(self.project, "export", folder := self.project.folder / f"export-{next(self.numbers)}")
        exported = pq.read_table(folder / "data").to_pylist()
        wanted = {row: texts for row in self.order for _, status, texts in [self.expected(row)] if status == "ok"}
        assert {one["id"]: (one["chosen"], one["rejected"]) for one in exported} == {
            row: (chat(asked, good), chat(asked, bad)) for row, (asked, good, bad) in wanted.items()
        }

    def look(self, tab):
        rows = self.shown(tab.desk)
        tab.seen = {row: (rows[row], self.decisions[row]) for row in rows}

    def shown(self, desk):
        return dict(zip(self.order, desk.page(Query(search="the"))["rows"], strict=True))

    def decide(self, tab):
        row, kind = self.random.randrange(len(ROWS)), self.random.choice(["keep", "keep", "drop", "withdraw"])
        (shown, seen), before, (label, _, texts) = tab.seen[row], self.decisions[row], self.expected(row)
        number, edits = next(self.numbers), {}
        if kind == "keep" and (None in texts or self.random.random() < 0.6):
            at = 1 if None in texts else self.random.randrange(4)
            edits[at] = texts[2] if at == 1 and self.random.random() < 0.4 else f"私の訳、その{number}です。"
        if seen != before:
            return self.is_refused(tab, lambda: decide(tab.desk, shown, kind, edits=edits))
        answer = decide(tab.desk, shown, kind, edits=edits)
        new = [edits.get(0, edits.get(2, texts[0])), edits.get(1, texts[1]), edits.get(3, texts[2])]
        if kind == "withdraw":
            self.decisions[row] = ()
        elif kind == "drop" and label != "dropped":
            self.decisions[row] += ((number, "dropped", None),)
        elif kind == "keep" and (new != texts or label in (None, "dropped")):
            is_edited = new != texts or any(one[1] == "edited" for one in before)
            self.decisions[row] += ((number, "edited" if is_edited else "approved", new),)
        assert bool(answer["change"]) == (before != self.decisions[row])
        if answer["change"]:
            tab.steps = {"undo": [*tab.steps["undo"], (answer["change"], row, before, self.decisions[row])], "redo": []}
        tab.seen[row] = answer["row"], self.decisions[row]
        return None

    def reverse(self, tab):
        one, other = ("redo", "undo") if tab.steps["redo"] and self.random.random() < 0.5 else ("undo", "redo")
        if not tab.steps[one]:
            return
        change, row, before, after = tab.steps[one].pop()
        if self.decisions[row] != after:
            self.is_refused(tab, lambda: undo(tab.desk, change))
            return
        answer, self.decisions[row] = undo(tab.desk, change), before
        tab.steps[other].append((answer["change"], row, after, before))
        assert self.order[answer["row"]["row"]] == row
        self.look(tab)
        self.happened[one] += 1

    def is_refused(self, tab, write):
        with pytest.raises(Conflict):
            write()
        self.happened["conflict"] += 1
        self.look(tab)

    def check(self, desk):
        rows, file = self.shown(desk), self.project.folder / "corrections.jsonl"
        lines = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
        for row, shown in rows.items():
            label, status, (asked, good, bad) = self.expected(row)
            assert (shown["decision"], shown["status"]) == (label, status)
            assert [text["translation"] for text in shown["texts"]] == [asked, good, asked, bad]
            assert Counter(line.get("translation") for line in lines if line["row"] == shown["digest"]) == Counter(
                text for _, _, texts in self.decisions[row] for text in texts or [None]
            )
        page = desk.page(Query())
        listed, overview = {self.order[one["row"]] for one in page["rows"]}, page["overview"]
        assert listed >= {row for row in rows if not self.decisions[row] and UNDECIDED[row][0] != "ok"}
        assert overview["decided"] == sum(map(bool, self.decisions))
        assert sum(number for _, number in overview["shards"]) == page["total"]


@pytest.mark.parametrize("seed", range(2))
def test_the_page_the_file_and_the_export_agree(project, seed):
    review = Review(project, seed)
    steps = [review.decide] * 36 + [review.reverse] * 16 + [review.look] * 6 + [review.run] * 4
    steps += [review.move_rows] * 2 + [review.export]

    for step in review.random.sample(steps, len(steps)):
        step(tab := review.random.choice(review.tabs))
        review.check(tab.desk)
    review.export()

    assert review.happened["conflict"] and review.happened["undo"]
