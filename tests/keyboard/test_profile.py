import random
import resource
import shutil
import sqlite3
import stat
import string
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import wholeword
from wholeword.keyboard.profile import Profile

WRITER = """
import itertools, sys
from wholeword.keyboard.profile import Changes, Profile
profile = Profile(sys.argv[1])
for time in itertools.count():
    profile.change(Changes({number: (f"word{number}", 1, time) for number in range(3000)}, ["Hello"], []))
    print(flush=True)
"""


def test_words_outlive_the_session_in_a_file_that_only_its_owner_reads(model, tmp_path):
    with model.session(tmp_path / "my words") as session:
        session.predict("I met Quixley ")
    assert stat.S_IMODE((tmp_path / "my words").stat().st_mode) == 0o600
    with model.session(tmp_path / "my words") as session:
        assert session.predict("Qu")[0].word == "Quixley"


def test_without_a_profile_nothing_is_written(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with model.session() as session:
        session.learn("Quixley")
    assert not list(tmp_path.iterdir())


def test_two_sessions_share_a_profile(model, tmp_path):
    with model.session(tmp_path / "words") as one, model.session(tmp_path / "words") as other:
        one.learn("Quixley")
        other.learn("Quixley Zorb")
        assert one.learned_words() == {"Quixley": 2, "Zorb": 1}
        one.forget("zorb")
        assert "Zorb" not in [suggestion.word for suggestion in other.predict("Zo")]


def test_forgotten_words_leave_the_bytes(model, tmp_path):
    rng = random.Random(0)
    names = ["".join(rng.choices(string.ascii_lowercase, k=12)) for _ in range(1500)]
    with model.session(tmp_path / "words") as session:
        for first in range(0, len(names), 100):
            session.learn(" ".join(names[first : first + 100]))
        session.forget(*names[::2])
        data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [name for name in names if name.encode() in data] == names[1::2]


@pytest.mark.parametrize("delay", [0, 0.003, 0.011, 0.03])
def test_a_kill_leaves_each_write_whole_or_undone(tmp_path, delay):
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "words"], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        time.sleep(delay)
        writer.kill()
    with closing(Profile(tmp_path / "words")) as profile:
        entries, sentences = profile.words(), profile.sentences()
    assert len(entries) == 3000
    assert {count for _, count, _ in entries} == {len(sentences)}


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE contacts (name)", "not a wholeword profile"),
        (f"PRAGMA application_id = {int.from_bytes(b'wwlw')}; PRAGMA user_version = 3", "upgrade wholeword"),
        (None, "not a database"),
    ],
)
def test_another_file_is_refused_and_left_alone(model, tmp_path, script, message):
    path = tmp_path / "words"
    if script:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        path.write_text("my notes", "utf-8")
    before = path.read_bytes(), path.stat().st_mode
    with pytest.raises(wholeword.WholewordError, match=message):
        model.session(path)
    assert (path.read_bytes(), path.stat().st_mode) == before


def test_a_stored_profile_opens_whole(model, tmp_path):
    """The file may not be regenerated."""
    with model.session(shutil.copy(Path(__file__).parents[1] / "data" / "profile-1.sqlite", tmp_path)) as session:
        assert session.learned_words() == {"Quixley": 2, "žluťoučký": 1}


MIGRATOR = """
import os, sqlite3, sys
from wholeword.keyboard.profile import Profile
connect, statements = sqlite3.connect, []
def trace(statement):
    statements.append(statement)
    if sys.argv[2] in statement:
        os._exit(9)
def connected(*arguments, **options):
    (database := connect(*arguments, **options)).set_trace_callback(trace)
    database.execute("PRAGMA cache_size = 1")
    return database
sqlite3.connect = connected
Profile(sys.argv[1])
"""


@pytest.mark.parametrize("statement", ["CREATE TABLE blocked", "user_version = 2", "COMMIT"])
def test_a_kill_during_the_migration_loses_no_word(model, tmp_path, statement):
    path = shutil.copy(Path(__file__).parents[1] / "data" / "profile-1.sqlite", tmp_path)
    assert subprocess.run([sys.executable, "-c", MIGRATOR, path, statement], check=False).returncode == 9
    for _ in range(2):
        with model.session(path) as session:
            assert session.learned_words() == {"Quixley": 2, "žluťoučký": 1}
            session.learn("See you.")
    with model.session(path) as session:
        assert session.learned_sentences() == {"See you.": 2}


def test_an_old_profile_opens_on_a_full_disk_and_migrates_later(model, tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "data" / "profile-1.sqlite", tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        session = model.session(path)
        session.learn("See you.")
        assert session.predict("Qu")[0].word == "Quixley"
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    session.close()
    with model.session(path) as session:
        assert session.export() == {
            "words": {"Quixley": 2, "žluťoučký": 1},
            "sentences": {"See you.": 1},
            "blocked": [],
        }


def test_forgotten_words_leave_a_write_ahead_log_too(model, tmp_path):
    model.session(tmp_path / "words").close()
    with closing(sqlite3.connect(tmp_path / "words")) as database:
        database.execute("PRAGMA journal_mode = WAL")
    with model.session(tmp_path / "words") as session:
        session.learn("Quixley Zorb")
        session.forget("Quixley")
        data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (b"Quixley" in data, b"Zorb" in data) == (False, True)


def test_a_full_disk_stops_the_saving_and_nothing_else(model, tmp_path, caplog):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with model.session(tmp_path / "words") as session:
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            offers = [session.predict(text)[0].word for text in ("Quixley ", "Quixley Zorb ", "Qu")]
            error = session.save_error
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert offers[-1] == "Quixley"
        assert [record.getMessage() for record in caplog.records] == [f"learning is not being saved: {error}"]
        session.learn("Blick")
        assert session.save_error is None
    with model.session(tmp_path / "words") as session:
        assert session.learned_words() == {"Quixley": 1, "Zorb": 1, "Blick": 1}
        assert session.learned_sentences() == {"Blick": 1}


def test_a_profile_that_is_cut_short_is_refused_and_left_alone(model, tmp_path):
    with model.session(tmp_path / "words") as session:
        session.learn(" ".join(f"word{number}" for number in range(1000)))
    data = (tmp_path / "words").read_bytes()
    for size in (1, 50, *range(100, len(data), 509), len(data) - 4096, len(data) - 1):
        (tmp_path / "cut").write_bytes(data[:size])
        with pytest.raises(wholeword.WholewordError, match=r"cut short|not a"):
            model.session(tmp_path / "cut")
        assert (tmp_path / "cut").read_bytes() == data[:size]
