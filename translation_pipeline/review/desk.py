"""What the review page asks for: a list of rows, one row in full, and the effect of a decision."""

from collections import Counter
from contextlib import closing
from itertools import groupby
from typing import Any

from translation_pipeline.corpus.corrections import Correction, occurrences
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.corrections import loss, objection
from translation_pipeline.review import doubts
from translation_pipeline.review.decisions import Change, Decision, Decisions
from translation_pipeline.review.index import Index, Place
from translation_pipeline.review.lists import Lists, Query
from translation_pipeline.review.rows import ShownRow, shown_rows
from translation_pipeline.settings import Settings

PAGE_ROWS = 20


class Desk:
    def __init__(self, settings: Settings, seed: int) -> None:
        self._settings = settings
        self._pipeline = Pipeline(settings, needs_weights=False)
        self._index = Index(settings)
        self._decisions = Decisions(settings)
        self._lists = Lists(self._index, self._decisions, seed)

    def overview(self) -> dict[str, Any]:
        self._index.refresh()
        counts = {name: one.footer.rows.flagged + one.footer.rows.failed for name, one in self._index.shards.items()}
        return {
            "source_lang": self._settings.source_lang,
            "target_lang": self._settings.target_lang,
            "file": str(self._decisions.path),
            "rows": sum(shard.footer.rows.total for shard in self._index.shards.values()),
            "reasons": self._index.reasons().most_common(),
            "shards": [[name, count] for name, count in counts.items() if count],
        }

    def page(self, query: Query) -> dict[str, Any]:
        self._index.refresh()
        total, places = self._lists.page(query, PAGE_ROWS)
        rows: dict[Place, ShownRow] = {}
        for name, own in groupby(sorted(places, key=lambda one: (one.shard, one.row)), lambda one: one.shard):
            numbers = [place.row for place in own]
            rows |= {Place(name, row.row): row for row in shown_rows(self._index.shards[name], numbers, self._settings)}
        with closing(Memory(self._settings)) as memory:
            shown = [self._shown(rows[place], memory) for place in places]
        signatures = [shard.footer.signature for shard in self._index.shards.values()]
        rate = self._decisions.error_rate(signatures)
        return {
            "total": total,
            "rows": shown,
            "decided": len({one.row for one in self._decisions.corrections if one.row}),
            "error_rate": rate and rate.model_dump(),
        }

    def decide(self, decision: Decision) -> dict[str, Any]:
        lines, change = self._decisions.add(decision)
        warnings = [why for line in lines for why in (loss(line), objection(line, self._pipeline.options)) if why]
        return {"warnings": warnings, "change": change.model_dump()}

    def withdraw(self, digest: str) -> dict[str, Any]:
        return {"change": self._decisions.withdraw(digest).model_dump()}

    def apply(self, change: Change) -> dict[str, Any]:
        return {"change": self._decisions.apply(change).model_dump()}

    def _shown(self, row: ShownRow, memory: Memory) -> dict[str, Any]:
        corrections = self._decisions.corrections.of_texts(row.source)
        numbers = {place: number for place, _, number in occurrences(row.source)}
        places = [(column, index) for column, cell in row.source.cells.items() for index in range(len(cell.texts))]
        copies, marked = Counter(text.source for text in row.texts), doubts.marked_texts(row, self._pipeline, memory)
        texts = [
            text.model_dump()
            | {
                "column": place[0] if len(row.source.cells) > 1 else None,
                "occurrence": numbers[place] if copies[text.source] > 1 else None,
                "source_pieces": pieces[0],
                "translation_pieces": pieces[1],
                "correction": (one := corrections.get(place)) and one.translation,
            }
            for text, place, pieces in zip(row.texts, places, marked, strict=True)
        ]
        # A row that a person has written tells nothing of the model.
        is_sampled = all(one.row for one in corrections.values())
        return row.model_dump() | {
            "texts": texts,
            "reasons": [reason.model_dump() for reason in doubts.reasons(row)],
            "decision": _decision(list(corrections.values())),
            "signature": self._index.shards[row.shard].footer.signature if is_sampled else None,
        }


def _decision(corrections: list[Correction]) -> str | None:
    if any(one.drop for one in corrections):
        return "dropped"
    return (max(corrections, key=lambda one: one.line).decision or "corrected") if corrections else None
