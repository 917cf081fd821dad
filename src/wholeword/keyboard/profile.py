"""Where learned words are kept: a SQLite file that only its owner can read, or memory."""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wholeword.errors import WholewordError

PROFILE_VERSION = 1

Entry = tuple[str, int, int]  # a word, how often it was typed, and when last: as a count of learned words

_APPLICATION_ID = int.from_bytes(b"wwlw")
_OWNER_ONLY = 0o600
_DAMAGED = "database disk image is malformed"  # in SQLite's words
_TABLE = "CREATE TABLE words (word TEXT PRIMARY KEY, count INTEGER NOT NULL, last INTEGER NOT NULL) WITHOUT ROWID"
_CHANGE = """INSERT INTO words VALUES (?, ?, ?)
    ON CONFLICT (word) DO UPDATE SET count = count + excluded.count, last = max(last, excluded.last)"""
_MISTYPED = "SELECT count(*) FROM words WHERE typeof(word) || typeof(count) || typeof(last) != 'textintegerinteger'"


class Profile:
    """Each change is one transaction, so several sessions and processes may share a file."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._name = "the profile" if path is None else os.fspath(path)
        file = None if path is None else Path(path).absolute()
        with self._explained():
            if file and not file.exists():
                os.close(os.open(file, os.O_CREAT | os.O_WRONLY, _OWNER_ONLY))  # SQLite's journal takes these too
            self._database = sqlite3.connect(file or ":memory:", isolation_level=None, check_same_thread=False)
            try:
                self._prepare(file)
            except Exception:
                self.close()
                raise
        self._version: int | None = None
        self._is_shared = file is not None

    def has_changed(self) -> bool:
        """Whether another session wrote since the last call."""
        if not self._is_shared:
            return False
        with self._explained():
            before, self._version = self._version, self._value("PRAGMA data_version")
        return before != self._version

    def entries(self) -> list[Entry]:
        """Sorted by word."""
        with self._explained():
            return self._database.execute("SELECT word, count, last FROM words ORDER BY word").fetchall()

    def change(self, changes: Collection[Entry]) -> None:
        """Add each count, which may be negative, to its word's."""
        with self._transaction():
            self._database.executemany(_CHANGE, changes)
            lessened = [[word] for word, count, _ in changes if count < 1]
            self._database.executemany("DELETE FROM words WHERE word = ? AND count < 1", lessened)

    def forget(self, words: Iterable[str]) -> None:
        with self._transaction():
            self._database.executemany("DELETE FROM words WHERE word = ?", [[word] for word in words])
        with self._explained():
            self._database.execute("VACUUM")  # moving rows between pages leaves copies, which only this clears
            if self._value("PRAGMA wal_checkpoint(TRUNCATE)"):  # any program may have given the file a write-ahead log
                raise sqlite3.OperationalError("another program is reading its log")

    def close(self) -> None:
        self._database.close()

    def _prepare(self, file: Path | None) -> None:
        self._database.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
        # SQLite takes a file of one byte for an empty one.
        if not self._value("PRAGMA page_count") and not (file and file.stat().st_size == 1):
            with self._transaction():
                if not self._value("SELECT count(*) FROM sqlite_master"):  # or another session came first
                    self._database.execute(_TABLE)
                    self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    self._database.execute(f"PRAGMA user_version = {PROFILE_VERSION}")
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise WholewordError(f"{self._name} exists and is not a wholeword profile; choose another path")
        if (version := self._value("PRAGMA user_version")) > PROFILE_VERSION:
            raise WholewordError(
                f"{self._name} has format {version}, and this release reads {PROFILE_VERSION}; upgrade wholeword"
            )
        is_cut_short = file and file.stat().st_size % self._value("PRAGMA page_size")
        if (
            is_cut_short
            or self._database.execute("PRAGMA quick_check").fetchall() != [("ok",)]
            or self._value(_MISTYPED)
        ):
            raise sqlite3.DatabaseError(_DAMAGED)
        if file and file.stat().st_mode & 0o077:
            file.chmod(_OWNER_ONLY)

    def _value(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if str(error) == _DAMAGED:
                raise WholewordError(f"{self._name} is damaged or cut short; restore a copy, or move it") from error
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise WholewordError(f"cannot use {self._name} as a profile: {reason}; check the path and disk") from error
