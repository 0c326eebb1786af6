"""What the review page asks for: a list of rows, each row in full, and the effect of a decision."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.corrections import Correction, row_digest, winners
from translation_pipeline.corpus.output.shards import STATUS_COLUMN
from translation_pipeline.review.decisions import Change, Decision, Decisions, Refusal, RowName
from translation_pipeline.review.doubted import Doubted
from translation_pipeline.review.index import Index, IndexedShard, Place
from translation_pipeline.review.lists import PLACES, Filter, Lists, Query
from translation_pipeline.review.preview import Previewer
from translation_pipeline.review.rows import StoredRow, stored_rows
from translation_pipeline.review.search import decided_rows, row_with_digest, rows_with_words
from translation_pipeline.review.sheet import Sheet, sheet
from translation_pipeline.settings import Settings


class Conflict(Exception):
    """The row is no longer as the write says, so nothing was written."""

    def __init__(self, row: Sheet) -> None:
        self.row = row


class Desk:
    def __init__(self, load: Callable[[], Settings], seed: int) -> None:
        """The settings are read for each request, since the next run will read them too."""
        self._load, self._seed = load, seed
        self._index = Index(settings := load())
        self._lists = Lists(self._index, self._places)
        self._use(settings)

    def overview(self) -> dict[str, Any]:
        self._refresh()
        return self._overview()

    def page(self, query: Query) -> dict[str, Any]:
        self._refresh()
        window, rows = self._lists.window(query), dict[Place, StoredRow]()
        for name, own in groupby(sorted(window.places, key=lambda one: (one.shard, one.row)), lambda one: one.shard):
            stored = stored_rows(self._index.shards[name], [place.row for place in own], self._settings)
            rows |= {Place(name, row.number): row for row in stored}
        return {
            "total": window.total,
            "at": window.at,
            "start": window.start,
            "rows": [one.model_dump() for one in self._sheets([rows[place] for place in window.places])],
            "overview": self._overview(),
        }

    def decide(self, decision: Decision) -> dict[str, Any]:
        """Raises Conflict or Refusal."""
        self._refresh()
        with self._decisions.locked():
            (shown,) = self._sheets([row := self._row(decision)])
            if shown.version != decision.version:
                raise Conflict(shown)
            # A row that a person has written tells nothing of the model.
            is_sampled = decision.is_in_sample and all(one.row for one in self._decisions.corrections.about(row.source))
            sample = row.shard.footer.signature if is_sampled else None
            return self._write(row, self._decisions.lines_after(decision, row.source, shown, sample))

    def apply(self, change: Change) -> dict[str, Any]:
        """Raises Conflict or Refusal."""
        self._refresh()
        with self._decisions.locked():
            if self._decisions.lines_about((row := self._row(change)).source) != change.before:
                raise Conflict(*self._sheets([row]))
            return self._write(row, change.after)

    def _use(self, settings: Settings) -> None:
        self._previewer, self._decisions = Previewer(settings), Decisions(settings)
        self._doubted = Doubted(self._previewer, self._decisions)
        self._settings, self._used_for = settings, self._signatures()

    def _signatures(self) -> set[str]:
        return {shard.footer.signature for shard in self._index.shards.values()}

    def _refresh(self) -> None:
        self._index.settings = settings = self._load()
        self._index.refresh()
        # A run may have read another glossary, or found out more about the model.
        if (settings, self._signatures()) != (self._settings, self._used_for):
            self._use(settings)
        self._decisions.refresh()

    def _overview(self) -> dict[str, Any]:
        shards, corrections = self._index.shards.values(), self._decisions.corrections
        counts = {shard.name: self._doubted.counts(shard) for shard in shards}
        rates = self._decisions.error_rate(), self._decisions.error_rate(self._used_for)
        sources = [
            self._settings,
            self._settings.shaping,
            self._decisions.stamp,
            *(shard.output.file for shard in shards),
        ]
        return {
            "stamp": hashlib.sha256(repr(sources).encode()).hexdigest(),  # changes when any row may have
            "source_lang": self._settings.source_lang,
            "target_lang": self._settings.target_lang,
            "file": str(self._decisions.path),
            "rows": sum(shard.footer.rows.total for shard in shards),
            "reasons": sum((one.reasons for one in counts.values()), Counter[str]()).most_common(),
            "shards": [[name, one.rows] for name, one in counts.items() if one.rows],
            "decided": len({one.row for one in corrections if one.row}),
            "error_rate": rates[0] and rates[0].model_dump(),
            "error_rate_of_these_settings": rates[1] and rates[1].model_dump(),
        }

    def _sheets(self, rows: Sequence[StoredRow]) -> list[Sheet]:
        sheets = []
        with self._previewer.opened() as preview:
            for row in rows:
                lines = self._decisions.corrections.about(row.source)
                shown = kept = preview(row, applied := winners(row.source, lines))
                if any(one.drop for one in applied.values()):  # it is shown with the texts that approving would keep
                    kept = preview(row, winners(row.source, [one for one in lines if not one.drop]))
                sheets.append(sheet(shown, kept, lines, row.written[STATUS_COLUMN]))
        return sheets

    def _row(self, name: RowName) -> StoredRow:
        shard = self._index.shards.get(name.shard)
        for row in stored_rows(shard, [name.row], self._settings) if shard else ():
            if row_digest(row.source) == name.digest:
                return row
        for shard in sorted(self._index.shards.values(), key=lambda one: one.name != name.shard):
            if (number := row_with_digest(shard, name.digest, self._settings)) is not None:
                return next(stored_rows(shard, [number], self._settings))
        raise Refusal("the output no longer has this row. Its source or the settings have changed.")

    def _write(self, row: StoredRow, after: list[str]) -> dict[str, Any]:
        before = self._decisions.lines_about(row.source)
        self._decisions.replace(row.source, after)
        (shown,) = self._sheets([row])
        change = Change(shard=shown.shard, row=shown.row, digest=shown.digest, before=before, after=after)
        return {
            "row": shown.model_dump(),
            "change": change.model_dump() if before != after else None,
            "warnings": self._previewer.warnings(Correction.model_validate_json(one) for one in after[len(before) :]),
        }

    def _places(self, wanted: Filter) -> pa.Table:
        shards = [shard for name, shard in self._index.shards.items() if wanted.shard in ("", name)]
        if wanted.view == "sample":
            found = [(place.shard, place.row) for place in self._index.sample(self._seed)]
        elif wanted.view == "decided" or wanted.search:
            found = [(shard.name, row) for shard in shards for row in self._found(shard, wanted)]
        else:
            tables = [self._doubted.rows(shard, wanted.reason).drop_columns("notes") for shard in shards]
            return pa.concat_tables(tables).sort_by("score").select(PLACES.names) if tables else PLACES.empty_table()
        return pa.table([[name for name, _ in found], [row for _, row in found]], PLACES)

    def _found(self, shard: IndexedShard, wanted: Filter) -> list[int]:
        corrections, settings = self._decisions.corrections, self._settings
        filters = [rows_with_words(shard, wanted.search, corrections, settings)] if wanted.search else []
        filters += [list(decided_rows(shard, corrections, settings))] if wanted.view == "decided" else []
        filters += [self._doubted.rows(shard, wanted.reason)["row"].to_pylist()] if wanted.reason else []
        return sorted(set(filters[0]).intersection(*filters[1:]))
