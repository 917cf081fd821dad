import random
import unicodedata
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from tests.text.test_tokenizer import ANY_TEXT
from tests.tiny import filled
from wholeword.inference import incremental
from wholeword.text.case import fold
from wholeword.text.tokenizer import is_unspaced, is_word, normalise, split_typed, units_of


def words(model, text, k=3, **options):
    return [suggestion.word for suggestion in model.predict(text, k, **options)]


def assert_same(got, expected):
    assert [(s.word, s.source) for s in got] == [(s.word, s.source) for s in expected]
    assert [s.probability for s in got] == pytest.approx([s.probability for s in expected], rel=1e-3, abs=1e-9)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("See you ", "tomorrow"),
        ("See you tom", "tomorrow"),
        ("SEE YOU TOMO", "TOMORROW"),
        ("Tomor", "Tomorrow"),
        ("They haven'", "haven't"),
        ("They haven’", "haven’t"),
        ("I don’t.\nThey hav", "haven’t"),
        ("in the thé", "théâtre"),
        ("in the the\u0301", "the\u0301a\u0302tre"),
    ],
)
def test_suggestions_follow_what_was_typed(model, typed, first):
    assert words(model, typed)[0] == first


@given(text=ANY_TEXT)
def test_k_different_whole_words_for_any_text(model, text):
    suggestions = model.predict(text, k=4)
    probabilities = [s.probability for s in suggestions]
    assert probabilities == pytest.approx(sorted(probabilities, reverse=True))
    assert sum(probabilities) <= 1 + 1e-4
    assert all(is_word(s.word) and " " not in s.word for s in suggestions)
    assert len({fold(s.word) for s in suggestions}) == len(suggestions)
    typed = split_typed(normalise(text))[2]
    if not typed or (is_word(typed) and not is_unspaced(typed)):
        assert 1 <= len(suggestions) <= len(filled(model, text, 4)) == 4
        assert all(fold(normalise(s.word)).startswith(fold(typed)) for s in suggestions)


@pytest.mark.parametrize("typed", ["", "The ", "The c", "zzq", "so,"])
def test_a_long_list_is_full_and_starts_like_a_short_one(model, typed):
    many = filled(model, typed, 150)
    assert len({fold(s.word) for s in many}) == 150
    assert all(len(units_of(s.word)) == 1 for s in many)
    probabilities = {s.word: s.probability for s in many}
    for few in model.predict(typed, k=2):
        assert probabilities[few.word] == pytest.approx(few.probability, rel=0.01)


def test_a_place_stays_empty_rather_than_hold_a_hopeless_word(model):
    assert words(model, "See you tomorro") == ["tomorrow"]
    assert filled(model, "See you tomorro")[1].probability < 1e-3


def test_it_completes_a_word_that_it_never_saw(model, text):
    assert "zorbaville" not in text
    best = model.predict("The cat walked near the zorbavi")[0]
    assert (best.word, best.source) == ("zorbaville", "spelled")
    assert "zorbaville" not in words(model, "The cat walked near the zorbavi", beam=0)


def test_it_offers_a_word_that_it_just_read(model):
    best = model.predict("See you tomorrow, Quetzalcoatl!\nSee you tomorrow, Que")[0]
    assert (best.word, best.source) == ("Quetzalcoatl", "recent")


def test_predict_and_score_agree_at_a_line_start(model):
    context = "See you tomorrow, Anna!\n"
    for suggestion in model.predict(context, k=4):
        forms = {suggestion.word, suggestion.word.lower(), suggestion.word.upper()}
        total = sum(2 ** -model.score(context + form)[-1].bits for form in forms)
        assert suggestion.probability == pytest.approx(total, rel=0.01)


def test_after_a_space_they_differ_by_the_chance_of_that_space(model):
    context = "I don't like walking in the "
    ratios = [2 ** -model.score(context + s.word)[-1].bits / s.probability for s in model.predict(context)]
    assert ratios == pytest.approx([ratios[0]] * 3, rel=1e-3)
    assert 0.8 < ratios[0] <= 1


def test_a_session_answers_as_predict_does(short_memory_model, unseen_text):
    model, rng = short_memory_model, random.Random(0)
    session, text = model.session(learning=False), ""
    for _ in range(150):
        at = rng.randrange(len(text) + 1)
        text = rng.choice(
            [
                text + rng.choice("te '\u0301\n\r."),
                text + rng.choice(["haven", "'", "t", " the", "x" * 29]),
                text[:-1],
                text[:-2],
                text + unseen_text[at : at + 90],
                text[:at] + "q" + text[at:],
                text[: max(at, len(text) - 60)],
            ]
        )
        assert_same(session.predict(text), model.predict(text))


@given(st.lists(st.tuples(st.integers(0, 30), st.text(" a\r\n\u0301\u0338=\u1100\u1161"))))
def test_normalising_only_the_end_gives_the_whole_texts_form(model, edits):
    reader, text = incremental.IncrementalReader(model.network), ""
    with mock.patch.object(incremental, "_UNSETTLED", 1):
        for kept, more in edits:
            assert reader.normalised(text := text[:kept] + more) == normalise(text)


def test_a_session_reads_only_what_changed(model, text, monkeypatch):
    session, read = model.session(), []
    session.predict(text)
    advance = incremental.advance
    monkeypatch.setattr(incremental, "advance", lambda n, s, tokens: read.extend(tokens) or advance(n, s, tokens))
    for typed in ("S", "See", "See ", "See y", "See", "Se"):
        session.predict(text + typed)
    assert 0 < len(read) < 12


def test_a_session_keeps_few_states_and_an_edit_reads_little_more_than_what_follows_it(model, text):
    reader, text = incremental.IncrementalReader(model.network), text[:6000]
    for end in range(0, len(text) + 1, 6):
        reader.read(text[:end])
    assert len(reader._bookmarks) <= 14
    for back in (20, 100, 1000):
        assert back <= reader.unread(text[:-back] + "#" * back) <= 4 * (back + 10)


def test_decomposed_context_changes_nothing_but_the_form(model):
    text = "The café owner walked in the th"
    assert [unicodedata.normalize("NFC", w) for w in words(model, unicodedata.normalize("NFD", text))] == words(
        model, text
    )


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 10**9}, {"beam": -1}, {"beam": 10**9}])
def test_limits(model, options):
    with pytest.raises(wholeword.WholewordError, match="give a value from"):
        model.predict("a", **options)


def test_generate(model):
    text = model.generate("See you", words=15, seed=1)
    assert text.startswith("See you")
    assert sum(map(is_word, units_of(text))) == 2 + 15
    assert text == model.generate("See you", words=15, seed=1) != model.generate("See you", words=15, seed=2)
