"""The scorer of white-space words, its cache, and the unigrams."""

import math
import random
from itertools import product

import numpy as np
import pytest

from wholeword.inference import histories
from wholeword.inference.histories import START, Histories, extended
from wholeword.inference.state import advance, next_context, start_state
from wholeword.speech.word_scorer import WordScorer
from wholeword.text.conventions import Conventions
from wholeword.text.tokenizer import tokenize
from wholeword.text.unigrams import Unigrams

CAPITALS = Conventions(has_small_letters=False, has_punctuation=False)


def test_kept_states_equal_those_read_from_the_start(model, unseen_text, monkeypatch):
    monkeypatch.setattr(histories, "_KEPT", 5)
    monkeypatch.setattr(histories, "_LONGEST", 24)
    network, rng, tokens = model.network, random.Random(0), tokenize(unseen_text)
    kept, branches = Histories(network), [START]
    for _ in range(80):
        added = rng.choices(tokens, k=rng.choice([1, 1, 2, 10]))
        history = extended(before := rng.choice(branches[-8:]), added)
        assert min(12, len(before) + len(added)) <= len(history) <= 24
        assert (*before, *added)[-len(history) :] == history
        branches.append(history)
        slow = next_context(network, advance(network, start_state(network), history[history[0] == "\n" :]))
        np.testing.assert_allclose(kept.context(history).lists[0].shares, slow.lists[0].shares, atol=1e-4)


def test_a_states_normaliser_is_computed_once(model, monkeypatch):
    calls = []
    monkeypatch.setattr(histories, "next_context", lambda *given: calls.append(1) or next_context(*given))
    scorer = WordScorer(model.network)
    history = scorer.step(START, "The")[1]
    for word in ("cat", "dog", "zebra"):
        scorer.step(history, word)
    assert len(calls) == 2


@pytest.mark.parametrize("written", [None, CAPITALS])
def test_a_batch_of_sentences_scores_as_each_does_alone(model, written):
    sentences = [text.split() for text in ("See you tomorrow, Anna!", "See you", "", "See ewe to-morrow", "See you")]
    for words, found in zip(sentences, WordScorer(model.network, written).sentences(START, sentences), strict=True):
        scorer = WordScorer(model.network, written)
        log_probs, history = scorer.along(START, words)
        end, history = scorer.end(history)
        assert found == (pytest.approx(sum(log_probs) + end, abs=1e-3), history)


def test_transcripts_are_read_as_the_training_text_would_have_them(model, transcript_model):
    assert WordScorer(model.network, CAPITALS).along(START, ["I", "DON'T", "LIKE"])[1] == ("\n", "I", " don't", " like")
    history = WordScorer(transcript_model.network, Conventions()).along(START, ["See", "you,", "—", "well-met!"])[1]
    assert history == ("\n", "see", " you", " well", " met")


@pytest.mark.parametrize(
    ("trained", "previous", "word", "space"),
    [
        ("你好，世界。", "好", "世界", ""),
        ("你 好 ， 世界 。", "好", "世界", " "),
        ("Yes, no.", "Yes", ",", ""),
        ("Yes , no .", "Yes", ",", " "),
        ("Yes, no.", "Yes", '"no', " "),
    ],
)
def test_words_are_spaced_as_in_training(trained, previous, word, space):
    counts = dict.fromkeys(tokenize(trained), 1)
    assert Conventions.of(counts).space_between(counts, previous, word) == space


def test_a_prefix_has_the_weight_of_its_words():
    unigrams = Unigrams({"ab": 5, " Ab": 2, " abb": 1, "b": 3, " ba": 1, "\n": 9})
    assert unigrams.log_prefix("") == pytest.approx(0)
    assert math.exp(unigrams.log_prob("AB")) > 7 / 12 * (1 - 3 / 14)
    for start in ("a", "ab", "bb"):
        words = [start + "".join(rest) for length in range(11) for rest in product("ab", repeat=length)]
        total = sum(math.exp(unigrams.log_prob(word)) for word in words)
        assert total == pytest.approx(math.exp(unigrams.log_prefix(start)), rel=0.05)
