"""The memory's SQLite file."""

import json
import sqlite3
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from translation_pipeline import quality
from translation_pipeline.errors import FormatVersionError, StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import files, parts
from translation_pipeline.memory.candidate import MAX_TRIES, NO_RUN, PIECEWISE, Candidate
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings

log = get_logger(__name__)
FORMAT_VERSION = 1
_COMMIT_SECONDS, _LONGEST_COMMIT_SECONDS, _COMMIT_SHARE = 0.05, 5, 0.02
_EXCERPT_CHARS = 300
_SCHEMA = f"""
BEGIN;
CREATE TABLE outcomes (
    key BLOB NOT NULL UNIQUE, stage TEXT NOT NULL, status TEXT NOT NULL, text TEXT, reasons TEXT NOT NULL,
    tries INTEGER NOT NULL, checks_version INTEGER NOT NULL, run TEXT NOT NULL, excerpt TEXT, stored_at REAL NOT NULL
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_REASONS = TypeAdapter(tuple[str, ...])
_OUTCOME = "status, text, reasons, tries, checks_version, run"
_REST = "stage, excerpt, stored_at"
_GET = f"SELECT {_OUTCOME} FROM outcomes WHERE key = ?1 AND stored_at >= ?2"
# Its writer may be changing it, so the key is compared again in the row itself.
_GET_OTHER = (
    f"SELECT {_OUTCOME}, {_REST} FROM outcomes WHERE rowid = (SELECT rowid FROM outcomes WHERE key = ?1) AND +key = ?1"
    " AND stored_at >= ?2"
)


class Memory:
    """One writer, who holds the run's lock. A reader sees what has been committed, and its changes are dropped."""

    def __init__(self, settings: Settings, run: str | None = None) -> None:
        """`run` is the writer's id."""
        self.path = settings.memory_folder / parts.FILE
        self.run = run or "reader"
        self._writable = writable = run is not None
        self._retry_failed = settings.retry_failed
        self._commit_due, self._output = 0.0, settings.output
        self._commit_costs = deque([0.0], 3)  # one slow commit may be chance
        try:
            opener = files.open_to_write if writable else files.open_to_read
            stored = opener(self.path) if writable or self.path.exists() else sqlite3.connect("")
            (version,) = stored.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise FormatVersionError(self.path, version, FORMAT_VERSION)
            self._database = stored if writable else sqlite3.connect("")
            self._database.executescript(_SCHEMA * (not (version and writable)) + parts.OTHER_TABLES)
            self._database.text_factory = bytes
            for file in parts.part_memories(settings) if writable and not settings.part else ():
                parts.take_over(file, self._database)
            self._others = [] if writable else [stored]
            for file in parts.other_memories(settings):
                with suppress(sqlite3.Error):  # a whole run has just taken it over
                    self._others.append(files.open_to_read(file, with_locks=not writable))
        except sqlite3.Error as error:
            raise self._failure(error) from None
        if run:
            self.write("INSERT OR IGNORE INTO runs VALUES (?, ?)", (run, self._output))
        runs = self.everywhere("SELECT run FROM runs WHERE output = ?", (self._output,))
        self._own_runs = {name for (name,) in runs}

    def has(self, mark: str) -> bool:
        return bool(self.everywhere("SELECT 1 FROM marks WHERE name = ?", (mark,)))

    def note(self, mark: str) -> None:
        self.write("INSERT OR IGNORE INTO marks VALUES (?)", (mark,))

    def forget(self, kind: str) -> None:
        """The marks that begin with this word."""
        self._execute("DELETE FROM marks WHERE name LIKE ?", (f"{kind} %",))

    @property
    def is_shared(self) -> bool:
        return bool(self.select("SELECT 1 FROM runs WHERE output != ? LIMIT 1", (self._output,)))

    def get(self, key: bytes, since: float = 0) -> Candidate | None:
        rows = self.select(_GET, (key, since))
        if self._others and not rows and (found := self._select_in_others(_GET_OTHER, (key, since))):
            best = min(found, key=lambda row: (row[0] != b"ok", -row[3]))
            if self._writable:  # the best is copied, so that the later steps of this run find the same
                values = [_shown(value) if isinstance(value, bytes) else value for value in best]
                self.write(
                    f"INSERT OR REPLACE INTO outcomes (key, {_OUTCOME}, {_REST}) VALUES (?{', ?' * 9})", (key, *values)
                )
            rows = [best[:6]]
        if rows and self._writable and rows[0][5] not in self._own_runs:
            self.write("INSERT OR IGNORE INTO borrowed VALUES (?, ?)", (key, self._output))
        return _outcome(rows[0]) if rows else None

    def look_up(
        self, key: bytes, review: Callable[[str], tuple[Finding, ...]], since: float = 0
    ) -> tuple[Candidate | None, bool]:
        """The outcome, and whether the key is new. A text from before today's checks is reviewed again.

        A new finding counts as no outcome. An old one has been through repair already. Only its sentence is stored, so
        the checks give it again, and one that they cannot see in the text is a doubt.
        """
        stored = self.get(key, since)
        if not stored or stored.text is None or (stored.checks_version == quality.VERSION and not stored.findings):
            return stored, stored is None
        findings, known = review(stored.text), {finding.check for finding in stored.findings}
        if stored.checks_version == quality.VERSION:
            unseen = (one for one in stored.findings if all(one.check != each.check for each in findings))
            return stored._replace(findings=(*findings, *unseen)), False
        if any(finding.unusable or (finding.severity and finding.check not in known) for finding in findings):
            return None, False
        findings += tuple(finding for finding in stored.findings if finding.check == PIECEWISE)
        outcome = stored._replace(
            status="flagged" if any(one.severity for one in findings) else "ok", findings=findings
        )
        self.update(key, outcome._replace(checks_version=quality.VERSION))
        return outcome, False

    def must_ask(self, outcome: Candidate | None) -> bool:
        if outcome is None:
            return True
        may_retry = outcome.tries < MAX_TRIES or self._retry_failed
        return outcome.is_worth_retrying and outcome.run != self.run and may_retry

    def holding(self, stage: str, text: str) -> list[tuple[bytes, Candidate]]:
        """The keys and outcomes in whose translation `text` stands. It reads the whole memory."""
        rows = self.select(f"SELECT key, {_OUTCOME} FROM outcomes WHERE stage = ? AND instr(text, ?)", (stage, text))
        return [(key, outcome) for key, *row in rows if (outcome := _outcome(row))]

    def put(self, key: bytes, stage: str, source: str, outcome: Candidate) -> None:
        # The source is kept only where somebody may want to look into it.
        excerpt = None if outcome.status == "ok" else source[:_EXCERPT_CHARS]
        self.write(
            f"INSERT OR REPLACE INTO outcomes (key, stage, excerpt, stored_at, {_OUTCOME}) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (key, stage, excerpt, time.time(), *_values(outcome)),
        )

    def update(self, key: bytes, outcome: Candidate) -> None:
        self.write(f"UPDATE outcomes SET ({_OUTCOME}) = (?, ?, ?, ?, ?, ?) WHERE key = ?", (*_values(outcome), key))

    def forget_bad(self, stage: str) -> None:
        """Of this run."""
        query = "DELETE FROM outcomes WHERE stage = ? AND run IN (?, ?) AND status != 'ok'"
        self._execute(query, (stage, self.run, NO_RUN))

    def commit(self) -> None:
        if self._database.in_transaction:
            self._execute("COMMIT")

    def commit_if_due(self) -> None:
        """A slow disk gets fewer commits, and a reader's long query puts one off. Neither holds up the requests."""
        if (began := time.monotonic()) < self._commit_due:
            return
        self._execute("PRAGMA busy_timeout = 20")
        try:
            self._database.commit()
            self._commit_costs.append(time.monotonic() - began)
            pause = min(min(self._commit_costs) / _COMMIT_SHARE, _LONGEST_COMMIT_SECONDS)
        except sqlite3.Error as error:
            if not files.is_busy(error):
                raise self._failure(error) from None
            pause = 1
        self._commit_due = time.monotonic() + max(_COMMIT_SECONDS, pause)
        self._database.execute(f"PRAGMA busy_timeout = {files.WAIT_SECONDS * 1000}")

    def counts(self) -> list[tuple[str, str, int]]:
        """Stage, status and how many."""
        counts = Counter[tuple[str, str]]()
        for stage, status, count in self.everywhere(
            "SELECT stage, status, count(*) FROM outcomes WHERE tries OR reasons != '' GROUP BY 1, 2"
        ):
            counts[_shown(stage), _shown(status)] += count
        return [(*kind, count) for kind, count in sorted(counts.items())]

    def newest(self, status: str, limit: int) -> Iterator[tuple[str, str | None, Candidate]]:
        """Stage, the source's beginning and the outcome."""
        query = f"SELECT stage, excerpt, {_OUTCOME} FROM outcomes WHERE status = ? ORDER BY stored_at DESC LIMIT ?"
        for stage, excerpt, *row in self.everywhere(query, (status, limit))[:limit]:
            if outcome := _outcome(row):
                yield _shown(stage), excerpt and _shown(excerpt), outcome

    def prune(
        self, statuses: Sequence[str], stored_before: float | None, needed: Iterable[bytes] | None, runs: Iterable[str]
    ) -> int:
        """Deletes the entries that meet every condition given, and returns how many.

        With `needed`, only those that no other output has stored or used. `runs` are known to be this output's.
        """
        own = [*map(_shown, self._own_runs), *runs]
        if self.path.is_relative_to(self._output):  # then a run that named no output was of this one
            own += [_shown(run) for (run,) in self.select("SELECT run FROM outcomes EXCEPT SELECT run FROM runs")]
        self._execute("CREATE TEMP TABLE needed (key BLOB PRIMARY KEY) WITHOUT ROWID")
        for key in needed or ():
            self._execute("INSERT OR IGNORE INTO needed VALUES (?)", (key,))
        deleted = self._execute(
            "DELETE FROM outcomes WHERE (?1 IS NULL OR stored_at < ?1)"
            " AND (?2 = '[]' OR status IN (SELECT value FROM json_each(?2)))"
            " AND (?3 OR run IN (SELECT value FROM json_each(?4)) AND key NOT IN needed"
            " AND key NOT IN (SELECT key FROM borrowed WHERE output != ?5))",
            (
                stored_before,
                json.dumps(list(statuses)),
                needed is None,
                json.dumps(own),
                self._output,
            ),
        ).rowcount
        self._execute("DELETE FROM borrowed WHERE key NOT IN (SELECT key FROM outcomes)")
        self._execute("DROP TABLE needed")
        self.vacuum()
        return deleted

    def vacuum(self) -> None:
        self.commit()
        self._execute("VACUUM")

    @property
    def used_bytes(self) -> int:
        pages, free, size = (
            self.select(f"PRAGMA {one}")[0][0] for one in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * size)

    def close(self) -> None:
        with suppress(StorageError):  # whoever needed the commit has asked for it, and heard of the failure
            self.commit()
        for database in (self._database, *self._others):
            database.close()

    def write(self, statement: str, values: Sequence[Any]) -> None:
        self._execute(statement, values)
        self.commit_if_due()

    def everywhere(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        """From this memory, and then from those of the other parts."""
        return [*self.select(query, values), *self._select_in_others(query, values)]

    def _execute(self, statement: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def select(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        try:
            if not self._database.in_transaction:  # or each query would take a lock, which is slow on a network
                self._database.execute("BEGIN")
            return self._database.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def _select_in_others(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        rows = []
        for database in self._others:
            with suppress(sqlite3.Error):  # its writer is changing it
                rows += database.execute(query, values).fetchall()
        return rows

    def _failure(self, error: sqlite3.Error) -> StorageError:
        if files.is_busy(error):
            advice = "Another program has kept it locked. Try again when that has ended."
        elif isinstance(error, sqlite3.OperationalError):
            advice = "Check that its disk has space and can be written. What was stored before is kept."
        else:
            advice = "Move it away to begin a new one; finished shards are not translated again."
        return StorageError(f"Cannot use the translation memory {self.path}: {error}. {advice}")


def _values(outcome: Candidate) -> tuple[Any, ...]:
    notes = json.dumps([str(finding) for finding in outcome.findings]) if outcome.findings else ""
    return outcome.status, outcome.text, notes, outcome.tries, outcome.checks_version, outcome.run


def _outcome(row: Sequence[Any]) -> Candidate | None:
    status, text, reasons, tries, checks_version, run = row
    if text is None and not reasons:  # it says nothing
        return None
    try:
        severity = Severity.FAIL if text is None else Severity.DOUBT
        notes = _REASONS.validate_json(reasons) if reasons else ()
        found = tuple(Finding(check, detail, severity) for check, _, detail in (one.partition(": ") for one in notes))
        return Candidate(
            None if text is None else text.decode(),
            found,
            status=status.decode(),
            tries=tries,
            checks_version=checks_version,
            run=run.decode(),
        )
    except ValueError:
        log.warning("An entry of the translation memory is damaged, and counts as missing.")
        return None


def _shown(value: bytes) -> str:
    return value.decode(errors="replace")
