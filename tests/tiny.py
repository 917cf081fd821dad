"""A random network over so few words that all of them can be listed, and slow twins of the fast code."""

import itertools
import math
from dataclasses import replace

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.ngrams import count_ngrams
from wholeword.counts.skipgrams import count_skipgrams
from wholeword.counts.tallies import tally
from wholeword.inference.state import advance, next_context, start_state
from wholeword.keyboard.blocklist import Blocklist
from wholeword.keyboard.session import Session
from wholeword.keyboard.suggesting import BY_PROBABILITY
from wholeword.network.network import Network
from wholeword.network.weights import draw, layout
from wholeword.settings import Settings
from wholeword.text.alphabet import END, ESCAPE_ASTRAL, ESCAPE_BASIC, Alphabet, Spellings
from wholeword.text.tokenizer import tokenize
from wholeword.text.trie import Trie
from wholeword.text.vocabulary import Vocabulary

CHARACTERS = " \n'aAb."
MAX_LETTERS = 3
COUNTS = {" a": 9, " ab": 7, "b": 5, "\n": 5, ".": 4, " Ab": 3, " bab": 2, " a'b": 1, "aa": 1}
HISTORY = [" ab", " bba", ".", " a", " bab", ".", " a", " bba", " Aa", ".", " a"]
TRAINING_TEXT = [
    ".",
    " a",
    " ab",
    ".",
    " a",
    " bab",
    "\n",
    "aa",
    ".",
    " a",
    "b",
    "\n",
    "aa",
    ".",
    " a",
    "b",
    " a'b",
] * 2

# Found by the tokenizer, so the speller's own mask has no say in which words exist.
ALL_TOKENS = sorted(
    token
    for length in range(1, 2 * MAX_LETTERS + 1)
    for token in map("".join, itertools.product(CHARACTERS, repeat=length))
    if sum(map(str.isalpha, token)) <= MAX_LETTERS and tokenize(token) == [token]
)


def tiny_network(seed=0, listed=None, **options):
    sizes = {"word_width": 6, "reader_width": 7, "key_width": 4, "symbol_width": 3, "speller_width": 5}
    settings = Settings(shortlist=2, **sizes, **options)
    built = Vocabulary.build(COUNTS, 5 if settings.has("lexicon") else 0, 20)
    vocabulary = Vocabulary(COUNTS, built.lexicon, built.affixes, Alphabet(CHARACTERS, MAX_LETTERS), listed)
    rng = np.random.default_rng(seed)
    weights = draw(layout(settings, vocabulary), seed)
    weights = {name: (w + rng.normal(0, 0.4, w.shape)).astype(np.float32) for name, w in weights.items()}
    weights["speller.output_bias"][[ESCAPE_BASIC, ESCAPE_ASTRAL]] = -1e31  # or there would be a million letters
    if settings.has("recent"):
        weights["recent.bias"][:] = -1
    if settings.has_mixer:
        weights["mixer.bias"] += 2
    given, words = ([vocabulary.ids_of(TRAINING_TEXT)], np.ones((1, 1), bool)), vocabulary.tokens(vocabulary.words)
    ngrams = count_ngrams(*given, words.keys, vocabulary.is_rare) if settings.has_ngrams else None
    skipgrams = count_skipgrams(*given, words.classes, vocabulary.class_count) if settings.has_skipgrams else None
    return Network(settings, vocabulary, weights, ngrams, skipgrams)


def filled(model, text, k=3, blocked=(), fuzzy=False):
    """`predict` with no floor, which leaves no place empty."""
    return Session(model.network, None, False, Blocklist(blocked), replace(BY_PROBABILITY, fuzzy=fuzzy)).predict(
        text, k
    )


def context_after(network, tokens=HISTORY):
    return next_context(network, advance(network, start_state(network), tokens))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def slow_lstm_step(gates, cell):
    write, keep, value, show = np.split(gates.astype(float), 4)
    cell = sigmoid(keep) * cell + sigmoid(write) * np.tanh(value)
    return sigmoid(show) * np.tanh(cell), cell


def node_after(alphabet, spelling):
    """As an array of one."""
    trie = Trie(alphabet, 1)
    node = trie.add(np.zeros(1, int), Spellings.of([(*spelling, END)])).nodes[0, -1]
    return trie.nodes[node : node + 1]


def dense_tallies(speller, node, scope):
    """[channels, folded symbols]"""
    tallies = tally(node, scope, speller.counts, speller.uses_cache)
    dense = np.zeros((tallies.amounts.shape[1], speller.alphabet.folded_size))
    _, tables, entries = tallies.listed()
    dense[2 * tables, entries["symbol"]], dense[2 * tables + 1, entries["symbol"]] = entries["first"], entries["second"]
    return dense


def slow_spell(speller, state, spelling, scope=None):
    """Each symbol's logit and log probability, and the last state: from the weights, one symbol at a time."""
    w, alphabet = speller.weights, speller.alphabet
    drive, hidden, cell = 0.1 * state @ w["speller.context"] + w["speller.bias"], np.zeros(speller.width), 0
    logits, log_probs = [], []
    for place, (last, symbol) in enumerate(zip((END, *spelling), spelling, strict=False)):
        embedded = w["speller.symbols"][alphabet.folded[last]] + alphabet.capitals[last] * w["speller.symbols"][-1]
        hidden, cell = slow_lstm_step(drive + embedded @ w["speller.input"] + hidden @ w["speller.hidden"], cell)
        node, folded = node_after(alphabet, spelling[:place]), hidden @ w["speller.output"]
        if len(counts := dense_tallies(speller, node, scope or Scopes.blank(1))):
            gates = hidden @ w["counts.state_gates"] + np.log1p(counts.sum(1)) @ w["counts.amount_gates"]
            folded += (0.1 * gates + w["counts.gates"]) @ counts
        row = folded[alphabet.folded] + alphabet.capitals * (hidden @ w["speller.capital"]) + w["speller.output_bias"]
        logits.append(row[symbol])
        log_probs.append(row[symbol] - np.logaddexp.reduce(row[alphabet.allowed[node["rule"][0]]]))
    return np.array(logits), np.array(log_probs), hidden


def state_of(context):
    return context.spelled.states[0]


def slow_base_weight(network, context, token):
    spelling, speller = network.vocabulary.alphabet.encode_word(token), context.spelled
    spelled = math.exp(
        speller.log_share + slow_spell(network.speller, state_of(context), spelling, speller.scope)[1].sum()
    )
    known = [zip([own.words[at] for at in own.ids], own.shares, strict=True) for own in context.lists]
    return spelled + sum(float(share) for word, share in itertools.chain(*known) if word == token)
