"""Finished work, kept in SQLite beside the output until that is whole.

A batch is recorded in one transaction, so a kill or a full disk loses only unfinished work. Results
are filed under their items' keys: those of another model, option or input are never looked up.
"""

import glob
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from pgm_pages.collection.batches import Outcome
from pgm_pages.collection.job import Report
from pgm_pages.errors import OutputError, SettingError

_TABLES = """
CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY, schema BLOB, rows BLOB);
CREATE TABLE IF NOT EXISTS items (
    key TEXT PRIMARY KEY, part INTEGER, first INTEGER, pages INTEGER, failed INTEGER, report TEXT
);
CREATE TEMP TABLE plan (position INTEGER PRIMARY KEY, key TEXT, volume TEXT);
"""
_PLANNED = "plan CROSS JOIN items USING (key)"


class Checkpoint:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.is_spent = False
        """Set once the output is whole and nothing is left to retry."""

    def plan(self, key: str, volume: str) -> int | None:
        """Make an item the next part of the output. If it is already done, count its pages."""
        self._database.execute("INSERT INTO plan (key, volume) VALUES (?, ?)", (key, volume))
        query = "SELECT pages FROM items WHERE key = ? AND NOT failed"
        found = self._database.execute(query, (key,)).fetchone()
        return int(found[0]) if found else None

    def unplan(self, volume: str) -> None:
        self._database.execute("DELETE FROM plan WHERE volume = ?", (volume,))

    def record(self, keys: Sequence[str], outcome: Outcome) -> None:
        sink, rows = pa.BufferOutputStream(), outcome.rows
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
            writer.write_table(rows)
        values = rows.schema.serialize(), sink.getvalue()
        with self._database as database:
            part = database.execute("INSERT INTO batches VALUES (NULL, ?, ?)", values).lastrowid
            first = 0
            for key, report in zip(keys, outcome.reports, strict=True):
                failed = bool(report.failures)
                database.execute(
                    "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?)",
                    (key, part, first, report.pages, failed, json.dumps(vars(report))),
                )
                first += report.pages

    def reports(self) -> Iterator[tuple[str, Report]]:
        """Each planned item's volume and report, in order."""
        query = f"SELECT volume, report FROM {_PLANNED} ORDER BY position"
        for volume, report in self._database.execute(query):
            yield volume, Report(**json.loads(report))

    def divided_documents(self) -> set[str]:
        """The documents that have pages in more than one item."""
        query = (
            f"SELECT name.value FROM {_PLANNED}, json_each(report, '$.documents') AS name "
            "GROUP BY name.value HAVING count(*) > 1"
        )
        return {name for (name,) in self._database.execute(query)}

    def schemas(self) -> list[pa.Schema]:
        query = (
            f"SELECT schema FROM {_PLANNED} JOIN batches ON id = part WHERE pages "
            "GROUP BY schema ORDER BY min(position)"
        )
        return [pa.ipc.read_schema(pa.py_buffer(s)) for (s,) in self._database.execute(query)]

    def rows(self, volume: str, inside: bool) -> Iterator[pa.Table]:
        """The results of one volume, or of all the others, in order and a batch at a time."""

        @lru_cache(maxsize=2)
        def read(part: int) -> pa.Table:
            query = "SELECT rows FROM batches WHERE id = ?"
            return pa.ipc.open_stream(
                self._database.execute(query, (part,)).fetchone()[0]
            ).read_all()

        query = (
            f"SELECT part, first, pages FROM {_PLANNED} WHERE pages AND (volume = ?) = ? "
            "ORDER BY position"
        )
        places = self._database.execute(query, (volume, inside))
        for part, run in groupby(places, key=lambda place: place[0]):
            slices = [read(part).slice(first, pages) for _, first, pages in run]
            yield pa.concat_tables(slices).combine_chunks()

    def holds_results(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM items WHERE pages LIMIT 1").fetchone())


def checkpoint_file(output: Path) -> Path:
    final = output.resolve()
    return final.with_name(f".{final.name[:100]}.resume")


@contextmanager
def checkpoint_for(output: Path | None) -> Iterator[Checkpoint]:
    """The output's checkpoint, locked against other runs; with no output, a temporary one."""
    path = checkpoint_file(output) if output else None
    is_new = not (path and path.exists())
    if output and path and output.exists():
        path.touch(0o600)
        path.chmod(output.stat().st_mode & 0o666 | 0o600)  # as private as what it will become
    try:
        with closing(_connect(path)) as database:
            checkpoint = Checkpoint(database)
            if output:
                _remove_drafts(output.resolve())
            try:
                yield checkpoint
            except SettingError:
                checkpoint.is_spent = is_new  # the corrected command will share no result with it
                raise
            finally:
                worthless = checkpoint.is_spent or not checkpoint.holds_results()
                database.rollback()
                database.close()
                if path and worthless:
                    path.unlink(missing_ok=True)
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise OutputError(f"another run is writing {output}: let it finish first") from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise OutputError(f"{path} is damaged: delete it to start afresh") from error
        if path is None:
            raise OutputError(f"cannot keep results in the temporary folder: {error}") from error
        raise OutputError(
            f"cannot write {output}: {error}. With room on the disk, the same command resumes"
        ) from error


def _remove_drafts(output: Path) -> None:
    """A kill leaves the draft of `atomic.writing` behind, and it may be as large as the output."""
    for draft in output.parent.glob(f".{glob.escape(output.name)}.{'[0-9a-f]' * 8}.part"):
        draft.unlink(missing_ok=True)


def _connect(path: Path | None) -> sqlite3.Connection:
    database = sqlite3.connect(path or "", timeout=0)
    try:
        # The lock is the operating system's, so it lasts just as long as this process does.
        database.executescript(
            f"PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; {_TABLES} COMMIT"
        )
    except sqlite3.Error:
        database.close()
        raise
    return database
