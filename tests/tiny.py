"""A random network over so few words that all of them can be listed, and slow twins of the fast code."""

import itertools
import math

import numpy as np

from wholeword.decoding.state import advance, next_context, start_state
from wholeword.network.network import Network
from wholeword.network.weights import draw, layout
from wholeword.settings import Settings
from wholeword.text.alphabet import END, ESCAPE_ASTRAL, ESCAPE_BASIC, Alphabet, Cursor
from wholeword.text.tokens import cut
from wholeword.text.vocabulary import Vocabulary

CHARACTERS = " \n'aAb."
MAX_LETTERS = 3
COUNTS = {" a": 9, " ab": 7, "b": 5, "\n": 5, ".": 4, " Ab": 3, " bab": 2, " a'b": 1, "aa": 1}
HISTORY = [" ab", " bba", ".", " a", " bba", " Aa"]

# Found by the cutter, so the speller's own mask has no say in which words exist.
ALL_TOKENS = sorted(
    token
    for length in range(1, 2 * MAX_LETTERS + 1)
    for token in map("".join, itertools.product(CHARACTERS, repeat=length))
    if sum(map(str.isalpha, token)) <= MAX_LETTERS and cut(token) == [token]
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
    return Network(settings, vocabulary, weights)


def context_after(network, tokens=HISTORY):
    return next_context(network, advance(network, start_state(network), tokens))


def slow_spell(speller, state, spelling):
    """Each symbol's logit and log probability, and the last state: one row and one symbol at a time."""
    drive = speller.drive(state[None])
    hidden, cell = speller.start(drive)
    cursor, logits, log_probs = Cursor.start(1), [], []
    for symbol in spelling:
        row = speller.logits(hidden, cursor, np.zeros(1, int))[0].astype(float)
        logits.append(row[symbol])
        log_probs.append(row[symbol] - math.log(sum(math.exp(logit) for logit in row)))
        if symbol != END:
            cursor = speller.alphabet.advance(cursor, np.array([symbol]))
            hidden, cell = speller.step(drive, np.array([symbol]), hidden, cell)
    return np.array(logits), np.array(log_probs), hidden[0]


def slow_base_weight(network, context, token):
    spelling = network.vocabulary.alphabet.encode_word(token)
    spelled = math.exp(context.log_escape + slow_spell(network.speller, context.state, spelling)[1].sum())
    known = [zip(source.words, source.shares, strict=True) for source in (context.lexicon, context.recent)]
    return spelled + sum(float(share) for word, share in itertools.chain(*known) if word == token)
