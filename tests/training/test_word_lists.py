import math
import sys

import numpy as np
import pytest
import wordfreq

import wholeword
from tests.processes import shell
from tests.tiny import ALL_TOKENS, context_after, dense_tallies, node_after, slow_base_weight, tiny_network
from wholeword.counts.cache import Scopes
from wholeword.counts.prefixes import TABLES
from wholeword.io.word_lists import language_list
from wholeword.text.frequencies import Frequencies
from wholeword.text.offensive import offensive_in
from wholeword.text.unigrams import Unigrams


@pytest.fixture(scope="module", autouse=True)
def short_lists():
    """The commonest words only, and a short drawn text."""
    read = wordfreq.read_cBpack
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wordfreq, "read_cBpack", lambda path: read(path)[:570])
        patch.setattr("wholeword.training.word_lists._DRAWN_WORDS", 4000)
        yield


@pytest.fixture(scope="module")
def listed(text):
    real = [line for line in text.splitlines() if line.startswith(("See", "I"))][:100]
    return wholeword.train(texts=real, language="en-GB", epochs=4, device="cpu")


def words(model, text, k=3, **options):
    return [suggestion.word for suggestion in model.predict(text, k, **options)]


def test_a_list_has_a_table_of_its_own_and_the_words_still_add_up_to_one():
    network = tiny_network(listed=Frequencies.of({" bba": 1e-2, " bb": 1e-3, " baa": 1e-4}))
    alphabet, context = network.vocabulary.alphabet, context_after(network)
    counts = np.expm1(
        dense_tallies(network.speller, node_after(alphabet, alphabet.encode(" b")), Scopes.blank(1))[2 * TABLES]
    )
    assert counts[alphabet.folded[list(alphabet.encode("ba"))]] == pytest.approx([1.1e6, 1e4], rel=1e-3)
    weights = np.exp(context.log_terms("", ALL_TOKENS)).sum(0)[:-1]
    assert weights.sum() == pytest.approx(1, abs=1e-4)
    assert weights[ALL_TOKENS.index(" bba")] == pytest.approx(slow_base_weight(network, context, " bba"), rel=1e-3)


def test_listed_words_are_offered_known_and_cheap(listed, model):
    for options in ({}, {"known_only": True}):
        best = listed.predict("I need the toi", **options)[0]
        assert (best.word, best.source) == ("toilet", "listed")
    assert "hospital" in words(listed, "To the hopsit", fuzzy=True)
    rows = [own.score_words(["The", "hospital"])[1] for own in (listed, model)]
    assert rows[0].bits < rows[1].bits - 5
    assert rows[0].unigram_bits < rows[1].unigram_bits - 5
    assert not rows[0].seen


def test_the_file_keeps_the_list_and_its_credit(listed, tmp_path, monkeypatch, output):
    listed.save(tmp_path / "m.ww")
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    assert wholeword.load(tmp_path / "m.ww").score("The toilet") == listed.score("The toilet")
    assert "CC BY-SA 4.0" in output("info", tmp_path / "m.ww")
    with pytest.raises(wholeword.WholewordError, match=r"\[language\]"):
        wholeword.train(language="en")


def test_with_no_text_there_is_a_keyboard_that_learns(text):
    model = wholeword.train(language="en", device="cpu")
    assert model.info()["training_tokens"] == 0
    assert words(model, "Where is the toi")[0] == "toilet"
    assert "The" in words(model, "")
    session = model.session()
    session.learn("Quixley")
    assert session.predict("I met Quix")[0].word == "Quixley"
    later = wholeword.train(texts=text, start_from=model, epochs=2, device="cpu")
    assert words(later, "See you ")[0] == "tomorrow"
    assert "I'm" in words(later, "So i'm")
    assert [later.info()[key] for key in ("language", "word_lists")] == ["en", model.info()["word_lists"]]
    assert not later.network.vocabulary.has_seen("people")


@pytest.mark.parametrize("how", ["with text", "added later", "alone"])
def test_own_words_are_offered_as_they_are_written(how, text, model, tmp_path):
    (path := tmp_path / "words.txt").write_text("levothyroxine\nMcQuixley\nfuck\n", "utf-8")
    options = {"with text": {"texts": text, "epochs": 4}, "added later": {"start_from": model}, "alone": {}}[how]
    own = wholeword.train(words=path, device="cpu", **options)
    assert "levothyroxine" in words(own, "I take lev", known_only=True)
    assert "McQuixley" in words(own, "See you, Mc")
    assert "fuck" not in words(own, "See fuc", 20)
    if how == "added later":
        assert words(own, "See you ") == words(model, "See you ")


def test_a_few_sentences_do_not_crowd_out_the_list():
    model = wholeword.train(texts="I want tea. I want to go to the shop.", language="en", device="cpu")
    assert model.predict("Thank ")[0].probability < 0.5
    assert words(model, "Where is the toi")[0] == "toilet"


def test_adapting_adds_a_language_and_keeps_it(model, text, unseen_text):
    adapted = wholeword.train(texts=unseen_text, start_from=model, language="en", epochs=1, device="cpu")
    again = wholeword.train(texts=unseen_text, start_from=adapted, epochs=1, device="cpu")
    assert "hospital" in words(again, "To the hospit", known_only=True)
    assert again.info()["word_lists"] == adapted.info()["word_lists"] != []
    with pytest.raises(wholeword.WholewordError, match="give some text"):
        wholeword.train(start_from=model, language="en")


def test_piped_text_is_read_beside_a_list_and_an_empty_pipe_is_none(tmp_path):
    (tmp_path / "words").write_text("Quixley\n")
    for piped, said in (("See you.", "4 tokens"), ("", "no text")):
        assert (
            said
            in shell("train", "--words", tmp_path / "words", "-o", tmp_path / "m.ww", "--epochs", 1, input=piped).stderr
        )


def test_an_unknown_language_is_refused_with_the_choices():
    with pytest.raises(wholeword.WholewordError, match="fi fil fr"):
        language_list("cy")


def test_the_lists_weight_is_learned_and_unigrams_add_up():
    listed = Frequencies.of({" a": 0.5, " b": 0.3, " c": 0.2})
    assert listed.weight_beside({" a": 5, " b": 3, " c": 2}) > 100 * listed.weight_beside({" x": 5, " y": 4, " c": 2})
    unigrams = Unigrams({" a": 5, " x": 3}, listed, 20)
    assert math.exp(unigrams.log_prefix("")) == pytest.approx(1)
    assert unigrams.log_prob("b") > unigrams.log_prob("x") > unigrams.log_prob("y") + 5


def test_obscenities_are_withheld_until_written(listed):
    assert "fuck" in words(listed, "What the fuc", offensive=True)
    assert not [word for word in words(listed, "What the fuc", 50) + words(listed, "FUC", 50) if "fuck" in word.lower()]
    assert "fuck" in words(listed, "Fuck that. What the fuc")
    session = listed.session()
    session.learn("fuck")
    assert session.predict("What the fuc")[0].word == "fuck"


@pytest.mark.parametrize(
    ("language", "withheld", "kept"),
    [
        (
            "en",
            "Shitty motherfuckers bitch's whores CUNT",
            "vagina penis rape incest anus sex cocktail class assume shiitake",
        ),
        ("fi", "vitun paskaa fuck", "pistää muna raiskaus"),
        ("fr", "merde l'enculé", "veuve clitoris content retard"),
        ("nl", "negers", "hoe kont"),
        ("de", "Schwuchteln", "dick"),
        ("pt", "porra", "comer aborto cerveja"),
        ("sv", "knulla", "slut"),
        ("tr", "orospu SİKTİR", "takip din sık sıkıntı"),
    ],
)
def test_which_words_are_offensive(language, withheld, kept):
    assert list(filter(offensive_in(language), f"{withheld} {kept}".split())) == withheld.split()


def test_an_unlikely_invented_word_leaves_its_place_empty(listed):
    found = listed.predict("To the hospital", 10)
    assert 0 < len(found) < 10
    assert all(own.source != "spelled" or own.probability > 0.01 for own in found)
    assert len(listed.predict("To the xqzvk")) >= 1
