"""Where a person's words and sentences are kept: a SQLite file that only its owner can read, or memory."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from wholeword.errors import WholewordError

PROFILE_VERSION = 2

Entry = tuple[str, int, int]  # a word, how often it was typed, and when last: as a count of learned words

_APPLICATION_ID = int.from_bytes(b"wwlw")
_OWNER_ONLY = 0o600
_DAMAGED = "database disk image is malformed"  # in SQLite's words
# What each format adds to the one before.
_TABLES = (
    ["CREATE TABLE words (word TEXT PRIMARY KEY, count INTEGER NOT NULL, last INTEGER NOT NULL) WITHOUT ROWID"],
    [
        "CREATE TABLE sentences (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL)",
        "CREATE TABLE blocked (entry TEXT PRIMARY KEY) WITHOUT ROWID",
    ],
)
_REMOVE = "DELETE FROM sentences WHERE id = (SELECT id FROM sentences WHERE text = ? ORDER BY id DESC LIMIT 1)"
_CHANGE = """INSERT INTO words VALUES (?, ?, ?)
    ON CONFLICT (word) DO UPDATE SET count = count + excluded.count, last = max(last, excluded.last)"""
_MISTYPED = "SELECT count(*) FROM words WHERE typeof(word) || typeof(count) || typeof(last) != 'textintegerinteger'"
_MISTYPED_SENTENCES = "SELECT count(*) FROM sentences WHERE typeof(text) != 'text' OR text = ''"


class ProfileError(WholewordError):
    """The file cannot be used."""


class Changes(NamedTuple):
    words: dict[str, Entry]  # each count, which may be negative, is added to its word's
    sentences: list[str]
    removed: list[str]  # the latest copy of each of these sentences


class Profile:
    """Each change is one transaction, so several sessions and processes may share a file."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._is_old = False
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

    def erasures(self) -> int:
        """A number that changes whenever a session erases something, as each VACUUM does."""
        with self._explained():
            return self._value("PRAGMA schema_version")

    def words(self) -> list[Entry]:
        """Sorted by word."""
        with self._explained():
            return self._database.execute("SELECT word, count, last FROM words ORDER BY word").fetchall()

    def sentences(self, after: int = 0) -> list[tuple[int, str]]:
        """Each with its row, oldest first."""
        with self._explained():
            return self._database.execute("SELECT id, text FROM sentences WHERE id > ? ORDER BY id", [after]).fetchall()

    def all_but_last(self, count: int) -> tuple[list[str], int]:
        """The sentences, and the last row of them. As one string they come several times as fast."""
        older = (
            "SELECT id, text FROM sentences WHERE id <= (SELECT id FROM sentences ORDER BY id DESC LIMIT 1 OFFSET ?)"
        )
        with self._explained():
            joined, last = self._database.execute(
                f"SELECT group_concat(text, char(13)), max(id) FROM ({older} ORDER BY id)", [count]
            ).fetchone()
        return joined.split("\r") if joined else [], last or 0

    def count_sentences(self, through: int) -> int:
        with self._explained():
            return self._value("SELECT count(*) FROM sentences") - len(self.sentences(through))

    def blocked(self) -> list[str]:
        with self._explained():
            return [str(entry) for (entry,) in self._database.execute("SELECT entry FROM blocked ORDER BY entry")]

    def change(self, changes: Changes) -> None:
        with self._transaction():
            self._database.executemany(_CHANGE, changes.words.values())
            lessened = [[word] for word, count, _ in changes.words.values() if count < 1]
            self._database.executemany("DELETE FROM words WHERE word = ? AND count < 1", lessened)
            self._database.executemany(_REMOVE, zip(changes.removed))
            self._database.executemany("INSERT INTO sentences (text) VALUES (?)", zip(changes.sentences))

    def set_blocked(self, added: Iterable[str], removed: Iterable[str]) -> None:
        with self._transaction():
            self._database.executemany("DELETE FROM blocked WHERE entry = ?", zip(removed))
            self._database.executemany("INSERT OR IGNORE INTO blocked VALUES (?)", zip(added))

    def erase(self, words: Iterable[str], sentence_rows: Iterable[int]) -> None:
        with self._transaction():
            self._database.executemany("DELETE FROM words WHERE word = ?", zip(words))
            self._database.executemany("DELETE FROM sentences WHERE id = ?", zip(sentence_rows))
        self._scrub()

    def clear(self) -> None:
        with self._transaction():
            for table in ("words", "sentences", "blocked"):
                self._database.execute(f"DELETE FROM {table}")
        self._scrub()

    def _scrub(self) -> None:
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
                    self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    self._upgrade()
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise ProfileError(f"{self._name} exists and is not a wholeword profile; choose another path")
        if (version := self._value("PRAGMA user_version")) > PROFILE_VERSION:
            raise ProfileError(
                f"{self._name} has format {version}, and this release reads {PROFILE_VERSION}; upgrade wholeword"
            )
        is_cut_short = file and file.stat().st_size % self._value("PRAGMA page_size")
        if (
            is_cut_short
            or self._database.execute("PRAGMA quick_check").fetchall() != [("ok",)]
            or self._value(_MISTYPED)
            or (version > 1 and self._value(_MISTYPED_SENTENCES))
        ):
            raise sqlite3.DatabaseError(_DAMAGED)
        if file and file.stat().st_mode & 0o077:
            file.chmod(_OWNER_ONLY)
        if version < PROFILE_VERSION:
            try:
                with self._transaction():
                    self._upgrade()
            except WholewordError:  # as on a full or read-only disk: the words must still open
                self._is_old = True
                for table in _TABLES[1]:
                    self._database.execute(table.replace("TABLE", "TEMP TABLE"))

    def _upgrade(self) -> None:
        """Inside a transaction, so a kill leaves the old format whole."""
        for table in chain.from_iterable(_TABLES[self._value("PRAGMA user_version") :]):
            self._database.execute(table)
        self._database.execute(f"PRAGMA user_version = {PROFILE_VERSION}")

    def _value(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            if self._is_old:  # so empty tables in memory have stood in for the new ones
                self._database.execute("DROP TABLE temp.sentences")
                self._database.execute("DROP TABLE temp.blocked")
                self._upgrade()
            yield
        self._is_old = False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if str(error) == _DAMAGED:
                raise ProfileError(f"{self._name} is damaged or cut short; restore a copy, or move it") from error
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise ProfileError(f"cannot use {self._name} as a profile: {reason}; check the path and disk") from error
