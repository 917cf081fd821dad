from functools import cache

import numpy as np
import pytest

from tests.tiny import ALL_TOKENS, HISTORY, context_after, slow_spell, state_of, tiny_network
from wholeword.counts.cache import Scopes
from wholeword.inference.beam import search
from wholeword.inference.spelling_tree import SpellingTree
from wholeword.network.scorers import STEERING
from wholeword.text.alphabet import END, Spellings


def slow_score(speller, state, spelling, steering):
    logits, log_probs, _ = slow_spell(speller, state, spelling)
    gains = {"logit": logits, "prob": np.exp(log_probs), "log_prob": log_probs}[steering.gain]
    return gains.mean() if steering.mean else gains.sum()


def slow_search(speller, state, words, width, steering):
    """The same rules, over lists."""

    @cache
    def score(spelling):
        return slow_score(speller, state, spelling, steering)

    live, finished = [()], []
    while live:
        depth = len(live[0])
        chosen = sorted({w[: depth + 1] for w in words if w[:depth] in live}, key=score, reverse=True)[:width]
        finished = sorted(finished + [w for w in chosen if w[-1] == END], key=score, reverse=True)[:width]
        live = [w for w in chosen if w[-1] != END and (len(finished) < width or score(w) > score(finished[-1]))]
    return finished


@pytest.mark.parametrize("scorer", STEERING)
@pytest.mark.parametrize("prefix", ["", " a"])
def test_a_wide_beam_finds_what_brute_force_finds(network, scorer, prefix):
    alphabet, state, steering = network.vocabulary.alphabet, state_of(context_after(network)), STEERING[scorer]
    words = [alphabet.encode_word(token) for token in ALL_TOKENS if token.startswith(prefix)]
    found = search(
        SpellingTree(network.speller, state[None]), [alphabet.encode(prefix)], len(ALL_TOKENS), steering
    ).words[0]
    scores = [slow_score(network.speller, state, word, steering) for word in found]
    assert sorted(found) == sorted(words)
    assert scores == pytest.approx(sorted(scores, reverse=True), abs=1e-5)


@pytest.mark.parametrize("scorer", STEERING)
@pytest.mark.parametrize("width", [1, 2, 5])
def test_every_row_of_a_batch_matches_the_slow_search(scorer, width):
    network = tiny_network(seed=width)
    alphabet, prefixes = network.vocabulary.alphabet, ["", " b", "a", " a'", ""]
    states = np.stack([state_of(context_after(network, HISTORY[:n])) for n in range(len(prefixes))])
    found = search(SpellingTree(network.speller, states), list(map(alphabet.encode, prefixes)), width, STEERING[scorer])
    for state, prefix, beam in zip(states, prefixes, found.words, strict=True):
        words = [alphabet.encode_word(token) for token in ALL_TOKENS if token.startswith(prefix)]
        assert beam == slow_search(network.speller, state, words, width, STEERING[scorer])


def test_spelling_over_a_shared_tree_matches_one_word_at_a_time(network):
    states = np.stack([state_of(context_after(network, HISTORY[:n])) for n in range(3)])
    spellings = [network.vocabulary.alphabet.encode_word(token) for token in ALL_TOKENS[::7]]
    owners = np.random.default_rng(0).integers(3, size=len(spellings))
    spelled = network.speller.spell(states, owners, Spellings.of(spellings), Scopes.blank(3))
    for row, spelling in enumerate(spellings):
        logits, log_probs, last = slow_spell(network.speller, states[owners[row]], spelling)
        np.testing.assert_allclose(spelled.logits[row, : len(spelling)], logits, atol=1e-5)
        np.testing.assert_allclose(spelled.log_probs[row].sum(), log_probs.sum(), atol=1e-4)
        np.testing.assert_allclose(spelled.last_state[row], last, atol=1e-5)


def test_a_growing_tree_spells_nothing_twice_and_forgets_nothing(network):
    alphabet, state = network.vocabulary.alphabet, state_of(context_after(network))
    tree = SpellingTree(network.speller, state[None])
    beam = search(tree, [()], 3).words[0]
    size = tree.trie.size
    for words in (beam, *([alphabet.encode_word(token)] for token in ALL_TOKENS[::11]), beam):
        found = tree.follow(np.zeros(len(words), int), Spellings.of(words)).log_probs.sum(-1)
        assert found == pytest.approx([slow_spell(network.speller, state, word)[1].sum() for word in words], abs=1e-4)
        assert words is not beam or tree.trie.size == size
        size = tree.trie.size
