"""A random network over so few words that all of them can be listed, and slow twins of the fast code."""

import itertools
import math

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.ngrams import count_ngrams
from wholeword.counts.phrases import hash_tokens
from wholeword.inference.state import advance, next_context, start_state
from wholeword.network.network import Network
from wholeword.network.weights import draw, layout
from wholeword.settings import Settings
from wholeword.text.alphabet import END, ESCAPE_ASTRAL, ESCAPE_BASIC, Alphabet, Cursor
from wholeword.text.tokenizer import tokenize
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


def tiny_network(seed=0, **options):
    sizes = {"word_width": 6, "reader_width": 7, "key_width": 4, "symbol_width": 3, "speller_width": 5}
    settings = Settings(shortlist=2, **sizes, **options)
    built = Vocabulary.build(COUNTS, 5 if settings.has("lexicon") else 0, 20)
    vocabulary = Vocabulary(COUNTS, built.lexicon, built.affixes, Alphabet(CHARACTERS, MAX_LETTERS))
    rng = np.random.default_rng(seed)
    weights = draw(layout(settings, vocabulary), seed)
    weights = {name: (w + rng.normal(0, 0.4, w.shape)).astype(np.float32) for name, w in weights.items()}
    weights["speller.output_bias"][[ESCAPE_BASIC, ESCAPE_ASTRAL]] = -1e31  # or there would be a million letters
    if settings.has("recent"):
        weights["recent.bias"][:] = -1
    if settings.has_mixer:
        weights["mixer.bias"] += 2
    ngrams = None
    if settings.has_ngrams:
        ids = vocabulary.rows(TRAINING_TEXT)
        ngrams = count_ngrams([ids], np.ones((1, 1), bool), hash_tokens(vocabulary.words)[1], vocabulary.is_rare)
    return Network(settings, vocabulary, weights, ngrams)


def context_after(network, tokens=HISTORY):
    return next_context(network, advance(network, start_state(network), tokens))


def slow_spell(speller, state, spelling, scope=None):
    """Each symbol's logit and log probability, and the last state: one row and one symbol at a time."""
    drive = speller.drive(state[None])
    hidden, cell = speller.start(drive)
    cursor, logits, log_probs = Cursor.start(1), [], []
    for symbol in spelling:
        row = speller.logits(hidden, cursor, scope or Scopes.blank(1))[0].astype(float)
        logits.append(row[symbol])
        log_probs.append(row[symbol] - math.log(sum(math.exp(logit) for logit in row)))
        if symbol != END:
            cursor = speller.alphabet.advance(cursor, np.array([symbol]))
            hidden, cell = speller.step(drive, np.array([symbol]), hidden, cell)
    return np.array(logits), np.array(log_probs), hidden[0]


def slow_base_weight(network, context, token):
    spelling = network.vocabulary.alphabet.encode_word(token)
    spelled = math.exp(
        context.log_escape + slow_spell(network.speller, context.state, spelling, context.scope)[1].sum()
    )
    known = [
        zip([source.words[place] for place in source.places], source.shares, strict=True)
        for source in (context.lexicon, context.recent)
    ]
    return spelled + sum(float(share) for word, share in itertools.chain(*known) if word == token)
