"""What a session learns from the texts that it is shown, and what it forgets."""

import gc
import pickle
import random
from collections import Counter

import pytest

from wholeword.keyboard import watching

NAMES = ["Quixley", "Zorb", "Blick", "Wumpfa", "Hjalmar", "Oyvey"]


@pytest.fixture
def session(model):
    with model.session() as session:
        yield session


def show(session, *texts):
    for text in texts:
        session.predict(text, 1, beam=0)


def type_in(session, text, first=0):
    show(session, *(text[:end] for end in range(first, len(text) + 1)))


def go_left(session, text, count):
    show(session, *(text[:end] for end in range(len(text) - 1, len(text) - count - 1, -1)))


@pytest.mark.parametrize("seed", range(25))
def test_random_edits_teach_what_was_typed_and_nothing_else(session, seed):
    """The twin is the editor's own account of each word."""
    rng, text, typed, context = random.Random(seed), "", Counter(), Counter()
    show(session, "")
    for step in range(12):
        name, edit, end = rng.choice(NAMES), rng.choice(["type", "take", "slip", "paste", "pause", "move"]), len(text)
        if edit == "type":
            type_in(session, text := text + name + rng.choice([" ", ", ", "' ", ".\n"]), end)
        elif edit == "take":
            show(session, text + name[:2], text := text + name + " ")
        elif edit == "slip":
            place = rng.randrange(len(name))
            type_in(session, slipped := f"{text}{name[:place]}x{name[place + 1 :]}x ", end)
            go_left(session, slipped, len(slipped) - end - place)
            type_in(session, text := text + name + " ", end + place)
        elif edit == "paste":
            show(session, text := f"{text}> {name * (typed[name] > 0)} quoted{step} the ")
            context.update([name] * (typed[name] > 0) + [f"quoted{step}"])
        elif edit == "pause":
            context = Counter({word: count for word, count in context.items() if word in NAMES})
            session.learning = False
            type_in(session, text + f"secret{step}", end)
            session.learning = True
            type_in(session, text := text + f"secret{step}more ", end + len(f"secret{step}"))
        else:
            go_left(session, text, count := rng.randint(0, end))
            type_in(session, text, rng.choice([end - count, end]))
        typed[name] += edit in ("type", "take", "slip")
        assert session.learned_words() == +typed
    session.learn(text)
    assert session.learned_words() == typed + context


@pytest.mark.parametrize("later", ["my pw hunter2x ", "HUNTER2X ", "so hunter2x's "])
@pytest.mark.parametrize("paused", ["pw hunter2x ", "hunter2x", "hunter2x and " + "so on " * 40])
def test_a_word_that_was_seen_in_a_pause_is_never_learned(session, paused, later):
    session.learning = False
    show(session, paused)
    session.learning = True
    show(session, later, "")
    type_in(session, later)
    session.learn(later)
    assert not [word for word in session.learned_words() if "hunter" in word.lower()]


def test_pasted_text_is_context_until_it_is_given_to_learn(session):
    show(session, text := "> Zorb wrote Blick\nI met Quixley ")
    assert session.learned_words() == {"Quixley": 1}
    session.learn(text)
    assert session.learned_words() == dict.fromkeys(["Zorb", "wrote", "Blick", "met", "Quixley"], 1)


def test_reopening_a_draft_teaches_nothing(model, tmp_path):
    draft = "Quixley Zorb Blick "
    with model.session(tmp_path / "words") as session:
        type_in(session, draft)
        session.forget("zorb")
    with model.session(tmp_path / "words") as session:
        show(session, draft)
        go_left(session, draft, len(draft))
        type_in(session, draft)
        assert session.learned_words() == {"Quixley": 1, "Blick": 1}


def test_a_forgotten_word_comes_back_only_when_it_is_written_anew(session):
    type_in(session, draft := "Zorb Blick QUIXLEY Quixley's Quixley ")
    assert session.forget("quixley") == ["QUIXLEY", "Quixley", "Quixley's"]
    show(session, "the cat", draft)
    session.learn(draft)
    assert "Quixley" not in [suggestion.word for suggestion in session.predict("Qu")]
    type_in(session, "Quixley ")
    assert session.learned_words()["Quixley"] == 1


def test_typing_before_a_word_leaves_it_learned(session):
    type_in(session, "Zorb Quixley ")
    go_left(session, "Zorb Quixley ", 8)
    type_in(session, "Zorb Quentin ", 5)
    type_in(session, "Zorb Quentin Quixley ", 13)
    assert session.learned_words() == {"Zorb": 1, "Quentin": 1, "Quixley": 1}


@pytest.mark.parametrize("steps", [["Zorb Quixl", "Zorb Quixle", "Zorb Quixley"], []])
def test_a_typo_that_is_corrected_later_is_taken_back(session, steps):
    type_in(session, "Zorb Quixlye Blick ")
    show(session, *steps, "Zorb Quixley Blick ")
    assert session.learned_words() == {"Zorb": 1, "Blick": 1}
    session.learn("Zorb Quixley Blick ")
    assert session.learned_words() == {"Zorb": 1, "Blick": 1, "Quixley": 1}


def test_each_use_counts_in_one_text_and_in_the_next(session):
    type_in(session, "the cat and the dog and the Quixley " * 6)
    type_in(session, "the Quixlea the Quixley ")
    assert session.learned_words() == {"and": 12, "Quixley": 7, "Quixlea": 1}


def test_older_writing_counts_in_full_and_leaves_the_draft_alone(session):
    type_in(session, "Zorb Blick Quixley ")
    session.learn("Quixley Wumpfa")
    session.learn("Zorb Blick Quixley Hjalmar")
    assert session.learned_words() == {"Quixley": 2, "Zorb": 1, "Blick": 1, "Wumpfa": 1, "Hjalmar": 1}


@pytest.mark.parametrize(
    ("written", "forgotten"),
    [("Jean-Luc", "jean-luc"), ("quix.ley@zorb.example", "quix.ley@zorb.example"), ("l'andouille", "andouille")],
)
def test_forgetting_reaches_every_part(session, written, forgotten):
    session.learn(written + " Blick")
    learned = set(session.learned_words())
    assert set(session.forget(forgotten)) == learned - {"Blick"}
    assert session.learned_words() == {"Blick": 1}
    assert session.forget(forgotten) == []


def test_no_cache_of_the_process_keeps_a_word(model):
    def holders():
        gc.collect()
        held = (part for owner in gc.get_objects() for part in gc.get_referents(owner))
        nested = (item for part in held for item in (gc.get_referents(part) if type(part) is dict else [part]))
        return sum(type(item) is str and item.strip().lower() == "xylo" + word for item in nested)

    word = "quux"
    with model.session(fuzzy=True) as session:
        type_in(session, f"Xylo{word} and Xylo{word} ")
        assert holders()
        session.forget("xylo" + word)
        show(session, "")
        assert not holders()


def test_what_a_session_holds_for_watching_is_bounded(session, monkeypatch):
    monkeypatch.setattr(watching, "_MOST_TAUGHT", 20)
    watcher, sizes, text = session._watcher, [], ""
    for number in range(200):
        for is_learning in (False, True):
            watcher.see(text := f"{text} word{number}x{is_learning:d} ", is_learning)
        sizes.append(len(pickle.dumps([watcher._paused, watcher._taught, watcher._edited])))
    assert len(session.learned_words()) == 200
    assert sizes[-1] < sizes[30] + 40
