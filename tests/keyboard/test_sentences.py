"""What a session learns of sentences, and offers of them."""

import json
import math
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from tests.keyboard.test_watching import go_left, show, type_in
from wholeword.counts.phrases import PHRASES
from wholeword.keyboard import memory
from wholeword.keyboard.sentence_index import SentenceIndex
from wholeword.text.tokenizer import tokenize

SAID = ["Please bring my blue inhaler.", "The cat wants the garden", "Can you turn me over?"]


@pytest.fixture
def session(model):
    with model.session() as session:
        yield session


def words(session, text, k=3):
    return [suggestion.word for suggestion in session.predict(text, k)]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


SENTENCES = st.lists(st.text("aAb .\n,é", min_size=1, max_size=8), max_size=8)


@given(SENTENCES, SENTENCES, st.text("ab .\n", max_size=6))
def test_the_index_finds_what_a_scan_does(older, newer, text):
    def phrase(tokens):
        keys = ["." if token.strip(" ") in (".", "\n", "\v") else token.removeprefix(" ").lower() for token in tokens]
        return [None] * 5 + [key for at, key in enumerate(keys) if key != "." or keys[at - 1 : at] != ["."]]

    index = SentenceIndex(older)
    index.set_newer(newer)
    run = tokenize("".join(("\f" if own[0] == " " else "\v") + own for own in older + newer))
    assert [index.tokens[number] for number in index.numbers_at(np.arange(index.size))] == run
    asked = phrase([*run[-10:], "\n", *tokenize(text)])
    for length, places in zip(PHRASES[:2], index.after(tokenize(text)).places, strict=False):
        expected = [
            at for at, own in enumerate(run) if own not in "\v\f" and phrase(run[:at])[-length:] == asked[-length:]
        ]
        assert set(places.tolist()) <= set(expected)
        assert places.tolist() == expected or any(run[at - 1] == "." and run[at][-1].isalnum() for at in expected)


@pytest.mark.parametrize("name", [None, "format-1.ww", "format-2.ww"])
def test_one_use_brings_a_sentence_back_with_any_model(model, name):
    session = (wholeword.load(Path(__file__).parents[1] / "data" / name) if name else model).session()
    before = session.log_prob("The cat", " wants the garden")
    session.learn("\n".join(SAID))
    assert words(session, "See you. Please bring my ")[0] == "blue"
    assert words(session, "The cat wants ")[0] == "the"
    assert session.log_prob("The cat", " wants the garden") > before + 5
    characters = session.next_characters("Please bring my ")
    assert next(iter(characters)) == "b"
    assert sum(characters.values()) == pytest.approx(1)


def test_the_weights_still_add_up_to_one(session):
    session.learn("\n".join(SAID))
    context = session._context(session._reader.read("Please bring ")[0].state)
    assert np.exp(context.log_terms("", [])).sum() == pytest.approx(1, abs=1e-4)


def test_a_frequent_sentence_comes_first_until_the_habit_changes(session, text):
    lines, rng = text.splitlines(), random.Random(0)

    def say(sentence, times):
        for _ in range(times):
            session.learn("\n".join([sentence, *rng.sample(lines, 5)]))
        return words(session, "Bring me some ")[0]

    say("Bring me some tea.", 12)
    assert say("Bring me some coffee.", 1) == "tea"
    assert say("Bring me some coffee.", 6) == "coffee"


def test_phrases_are_the_persons_own_and_say_what_they_replace(session):
    session.learn("\n".join([*SAID, SAID[2]]))
    session.learning = False
    assert [own.text for own in session.phrases("")] == sorted(SAID, key=lambda own: -session.log_prob("", own))
    best = session.phrases(text := "Hello. Please br")[0]
    assert (best.text, best.replaces) == ("bring my blue inhaler.", "br")
    assert math.log(best.probability) == pytest.approx(session.log_prob(text, "ing my blue inhaler."), abs=1e-4)
    assert session.phrases("can y")[0].text == "you turn me over?"
    assert session.phrases("Please bring my blue inh") == []


def test_the_model_has_phrases_where_it_is_sure_and_only_there(session):
    assert session.phrases("Se")[0].text.startswith("See you tomorrow")
    assert session.phrases("See you tomorrow, Tom") == []
    with pytest.raises(wholeword.WholewordError, match="k is 0"):
        session.phrases("", 0)


@pytest.mark.parametrize("ending", ["\n", " ", "emptied", "closed", "learned", "emptied and learned"])
def test_a_typed_sentence_is_kept_once(model, tmp_path, ending):
    with model.session(tmp_path / "profile") as session:
        type_in(session, SAID[0] + ending * ending.isspace())
        if "emptied" in ending:
            show(session, "")
        if "learned" in ending or ending == " ":
            session.learn(SAID[0])
    with model.session(tmp_path / "profile") as session:
        assert session.learned_sentences() == {SAID[0]: 1}


def test_messages_that_begin_alike_are_each_kept(session):
    for message in ("I like the cat", "I like the dog", "I like the cat", "I like the gar"):
        type_in(session, message)
    show(session, "")
    assert session.learned_sentences() == {"I like the cat": 2, "I like the dog": 1, "I like the": 1}


def test_a_taken_word_or_phrase_is_typed_but_a_paste_is_not(session):
    session.learn(SAID[0])
    show(session, "", "Pl", "Please ")
    show(session, text := "Please " + session.phrases("Please ")[0].text + " ")
    show(session, text := text + "Someone else wrote this. And this ")
    type_in(session, text + "is mine. ", len(text))
    assert session.learned_sentences() == {SAID[0]: 2, "is mine.": 1}


def test_moving_through_a_reopened_draft_keeps_nothing(session):
    show(session, draft := "See the dog. See the cat. ")
    go_left(session, draft, len(draft))
    type_in(session, draft)
    show(session, "")
    assert session.learned_sentences() == {}


def test_correcting_a_sentence_takes_it_back(session):
    type_in(session, "See you. Bring my inhalr. ")
    go_left(session, "See you. Bring my inhalr. ", 3)
    type_in(session, "See you. Bring my inhaler. ", 22)
    assert session.learned_sentences() == {"See you.": 1, "Bring my inhaler.": 1}


@pytest.mark.parametrize("secret", ["hunter2x", "the cat walked", "42"])
def test_nothing_from_a_pause_is_kept(model, tmp_path, secret):
    with model.session(tmp_path / "profile") as session:
        type_in(session, text := "My word is ")
        session.learning = False
        type_in(session, text := text + secret, 11)
        session.learning = True
        type_in(session, text := text + " for the dog. ", len(text) - 13)
        session.learn(text)
        session.learn("Again: " + text)
        assert "for the dog." in session.learned_sentences()
        assert not [own for own in session.learned_sentences() if secret.split()[-1] in own or "cat" in own]


@pytest.mark.parametrize("number", ["4821", "x4821y", "48 21", "482-193-772", "٤٨٢١", "(48) 21.5"])
def test_no_long_number_is_kept(model, tmp_path, number):
    with model.session(tmp_path / "profile") as session:
        type_in(session, text := f"Take 20 mg at 9:15 and 10:30, call {number} today. ")
        session.learn(text)
        assert list(session.learned_sentences()) == ["Take 20 mg at 9:15 and 10:30, call", "today."]
        assert "48" not in json.dumps(session.learned_words())


def test_forgetting_a_word_takes_its_sentences_from_the_bytes(model, tmp_path):
    with model.session(tmp_path / "profile") as session:
        session.learn("\n".join([*SAID, "東京へ行く。京都へ行く。"] * 30))
        assert session.forget("CAT", "inhaler", "東京") == ["cat", "inhaler", "東京"]
        assert session.learned_sentences() == {SAID[2]: 30, "京都へ行く。": 30}
        assert not [own for own in (b"inhaler", b"bring my", b"wants the", "東".encode()) if own in stored(tmp_path)]
        assert "blue" not in words(session, "Please bring my ", 1)
        assert session.forget_sentence(SAID[2]) == 30
        assert b"turn me" not in stored(tmp_path)


def test_a_block_works_at_once_in_every_session_and_lasts(model, tmp_path):
    with model.session(tmp_path / "profile") as one, model.session(tmp_path / "profile") as other:
        one.learn(SAID[0])
        assert other.phrases("")[0].text == SAID[0]
        one.block("Blue", "tomorrow")
        for session in (one, other):
            assert "blue" not in words(session, "Please bring my ")
            assert not [
                own
                for text in ("", "Please ", "Se")
                for own in session.phrases(text)
                if {"blue", "tomorrow"} & set(own.text.replace(",", " ").split())
            ]
    with model.session(tmp_path / "profile") as session:
        assert session.blocked_words() == ["Blue", "tomorrow"]
        session.unblock("BLUE")
        assert words(session, "Please bring my ")[0] == "blue"
        with pytest.raises(wholeword.WholewordError, match="cannot be blocked"):
            session.block(" ")


def test_clearing_leaves_nothing(model, tmp_path):
    with model.session(tmp_path / "profile") as session:
        type_in(session, SAID[0])
        session.learn("Quixley is here.")
        session.block("darn")
        assert json.loads(json.dumps(session.export()))["sentences"] == {"Quixley is here.": 1}
        session.clear()
        assert session.export() == {"words": {}, "sentences": {}, "blocked": []}
    assert not [own for own in (b"Quixley", b"darn", b"bring") if own in stored(tmp_path)]


@pytest.mark.parametrize(("learned", "typed"), [("NHS", "nh"), ("We met Quixley", "qu"), ("McQuixley", "mc")])
def test_a_learned_word_keeps_its_case(session, learned, typed):
    session.learn(learned)
    assert words(session, "See the " + typed)[0] == learned.split()[-1]


def test_past_the_limits_the_least_useful_go(model, tmp_path, monkeypatch):
    for name, value in (("MAX_CHARACTERS", 2000), ("MAX_WORDS", 50), ("_MOST_NEWER", 1000)):
        monkeypatch.setattr(memory, name, value)
    with model.session(tmp_path / "profile") as session:
        for number in range(300):
            session.learn(f"See word{number} here.\n" + (SAID[0] if number % 20 == 0 and number < 150 else ""))
        sentences = session.learned_sentences()
        assert sum(len(text) * count for text, count in sentences.items()) <= 2000
        assert len(session.learned_words()) <= 50
        assert {SAID[0], "See word299 here."} <= set(sentences)
        assert "See word3 here." not in sentences
        assert words(session, "Please bring my ")[0] == "blue"


def test_a_stored_profile_of_format_2_opens_whole(model, tmp_path):
    with model.session(shutil.copy(Path(__file__).parents[1] / "data" / "profile-2.sqlite", tmp_path)) as session:
        assert session.export() == {"words": {"Quixley": 1}, "sentences": {"See you, Quixley!": 1}, "blocked": ["darn"]}


@pytest.mark.parametrize(
    "said",
    [
        "I take 0.5 mg daily.",
        "Write to ann@example.com today.",
        "Ask Dr. Patel about it.",
        "Pills at 8:00, 12:00-12:30.",
    ],
)
def test_a_dot_or_a_time_inside_a_sentence_does_not_cut_it(session, said):
    session.learn(said)
    session.learning = False
    assert session.learned_sentences() == {said: 1}
    assert session.phrases("")[0].text == said
    assert not [own for own in session.phrases("") if own.text.startswith(("5", "com", "Patel"))]
    assert said.endswith(session.phrases(said[: said.index(" ") + 2])[0].text)


def test_a_phrase_stops_before_a_blocked_compound(session):
    session.learn("Call my dear mother-in-law now.")
    session.block("mother-in-law")
    assert not [own for text in ("", "Call m") for own in session.phrases(text) if "mother" in own.text]


@pytest.mark.parametrize("watching", [True, False])
def test_a_pause_holds_for_signs_and_without_watching(model, watching):
    session = model.session(watching=watching, learning=False)
    show(session, "See hunter2 $$$ ")
    session.learning = True
    session.learn("See hunter2 $$$ the cat")
    assert list(session.learned_sentences()) == ["the cat"]


def test_going_back_into_a_sentence_leaves_it_whole(session):
    type_in(session, "See you. It is not cold. ")
    show(session, "See you. It is", "")
    assert session.learned_sentences() == {"See you.": 1, "It is not cold.": 1}


def test_a_number_that_is_typed_over_several_lines_is_not_kept_whole(session):
    type_in(session, "card 411\n122\n333\n")
    assert list(session.learned_sentences()) == ["card 411"]


def test_what_one_session_forgets_another_does_not_bring_back(model, tmp_path):
    with model.session(tmp_path / "profile") as one, model.session(tmp_path / "profile") as other:
        type_in(other, "I like Zorblax in the rain")
        one.forget("Zorblax")
    assert b"Zorblax" not in stored(tmp_path)


def test_other_scripts_are_kept_in_parts_and_forgotten(session):
    session.learn("電車は1030に出ます。\n김철수가 왔어요.\nSee you ❤️")
    type_in(session, "สมชายมาแล้ว")
    show(session, "")
    session.forget("김철수", "❤️")
    assert session.export() == {
        "words": {"왔어요": 1},
        "sentences": {"電車は": 1, "に出ます。": 1, "สมชายมาแล้ว": 1},
        "blocked": [],
    }


def test_a_shouted_message_leaves_the_case_of_common_words(session):
    session.learn("SEE YOU IN THE GARDEN.")
    assert "garden" in words(session, "in the gard")


@given(SENTENCES, SENTENCES, st.integers(0, 20))
def test_a_tail_is_as_long_as_its_sentences(older, newer, count):
    index = SentenceIndex(older)
    index.set_newer(newer)
    last = (older + newer)[::-1][:count]
    expected = sum(len(tokenize("\v" + own)) for own in last)
    assert (index.tail_length(count, 1000), index.tail_length(count, 3)) == (expected, min(expected, 3))


def test_a_sentence_that_is_still_in_the_text_does_not_count_twice(model, session):
    text = "The cat wants the garden. The cat wants "
    type_in(session, text)
    assert session.learned_sentences()
    assert session.log_prob(text, "the garden") == pytest.approx(model.session().log_prob(text, "the garden"), abs=0.1)
    session.predict("")
    assert (
        session.log_prob("The cat", " wants the garden") > model.session().log_prob("The cat", " wants the garden") + 5
    )
