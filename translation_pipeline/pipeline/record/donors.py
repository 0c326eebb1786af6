"""The written texts from which a text may take its translation."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from translation_pipeline.corpus.output.notes import checks_of, flags_of, is_unanswered
from translation_pipeline.pipeline.record.history import FLAGS_OF_A_TEXT, UNSEEN_FLAGS
from translation_pipeline.pipeline.record.standing import Found, RecordedRow, RecordedText, Standing
from translation_pipeline.pipeline.record.store import RowStore, pieces
from translation_pipeline.pipeline.rows.row import Row

_RELATED_ROWS = 3
_SHORT_CHARS = 24


class Donor(NamedTuple):
    """A written text, with its row and what stands of that."""

    standing: Standing
    row: RecordedRow
    text: RecordedText
    is_own: bool  # its row is the very one that is being opened

    @property
    def draft(self) -> str | None:
        """Where none is known, the final text takes its place, but only while its translator stands."""
        text = self.text
        is_known = text.draft is not None and (text.existing is None or text.draft != text.final)
        return text.draft if is_known else None if self.standing.has_lost_translator else text.final

    @property
    def final(self) -> str | None:
        """That of the translators that stand."""
        return self.draft if self.standing.has_lost_translator else self.text.final

    @property
    def checks(self) -> set[str]:
        return checks_of(self.row.notes)

    @property
    def is_accounted_for(self) -> bool:
        """Whether its flags will be kept even if no check finds them again."""
        return self.is_own or not flags_of(self.row.notes) & FLAGS_OF_A_TEXT

    @property
    def is_retried(self) -> bool:
        """Whether the server refused a refinement in its row, and may be asked again."""
        return self.standing.retries and is_unanswered(note for note in self.row.notes if note.startswith("reverted"))

    @property
    def is_settled(self) -> bool:
        return self.standing.is_settled and self.text.final is not None and not self.is_retried


class Donors:
    """For the texts of one row."""

    def __init__(self, row: Row, own: Found | None, store: RowStore, has_styles: bool) -> None:
        self._row, self._store, self._has_styles = row, store, has_styles
        self.own: list[Donor | None] = [None] * len(row.texts)
        if own:  # a stored row may have its columns in another order
            supplies = {name: iter([one for one in own[1].texts if one.column == name]) for name in row.source.cells}
            failed = {one.column for one in own[1].texts if one.has_failed}
            values = {one.source: one for one in own[1].texts if not one.column}
            for at, source in enumerate(one.source for one in row.texts):
                unwritten = RecordedText("", None, source.value, None, None, None, source.column in failed)
                text = values.get(source.value, unwritten) if source.is_value else next(supplies[source.column])
                self.own[at] = Donor(*own, text, True)

    def of(self, index: int) -> Iterator[Donor]:
        """The best first."""
        source, own = self._row.texts[index].source, self.own[index]
        if own and own.standing.translators and own.draft is not None:
            yield own
        for standing, row in self._store.rows(self._names[index]) if self._store.has_rows else ():
            if not standing.translators or standing.is_redone(row.values) or checks_of(row.notes) & UNSEEN_FLAGS:
                continue
            place, lines = ("" if source.is_value else source.column, source.role), pieces(source.value)
            alike = [one for one in row.texts if not self._has_styles or (one.column, one.role) == place]
            equal = [one for one in alike if one.source == source.value][:1]
            shared = [(count, one) for one in equal or alike if (count := len(lines & pieces(one.source)))]
            if shared and (donor := Donor(standing, row, max(shared, key=lambda one: one[0])[1], False)).draft:
                yield donor

    @cached_property
    def _names(self) -> list[list[bytes]]:
        """Of stored rows, for each text: first those to which the row's other texts lead, as after an edit.

        A short text, such as "Right.", takes its meaning from its row, and so takes no translation from any other.
        """
        texts, shape = self._row.texts, self._row.shape
        found = [self._store.similar(one.source.value) for one in texts]
        votes = {
            at: found[at][:1] for at, one in enumerate(texts) if one.source.role != "system" and not shape.is_tool(at)
        }
        related = Counter(name for own in votes.values() for name in own).most_common(_RELATED_ROWS)
        names = []
        for at, one in enumerate(texts):
            needs_row = at in votes and len(votes) > 1 and len(one.source.value) <= _SHORT_CHARS
            first = [name for name, count in related if count > (name in votes.get(at, ()))]
            names.append(list(dict.fromkeys(first if needs_row else first + found[at])))
        return names
