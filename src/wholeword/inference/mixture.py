"""What the reader makes of some tokens, and the base weight u of the word that really came at each place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.counts.ngrams import POOLS
from wholeword.counts.phrases import Hashes, hash_tokens
from wholeword.network.mixer import REPEATS, Matches, log_shares
from wholeword.network.network import Network
from wholeword.network.ops import IMPOSSIBLE, Array, log_or_impossible


@dataclass(frozen=True)
class Reading:
    """Places run stream by stream, and each stream has recent words of its own."""

    states: Array  # [places, reader_width]
    recent_logits: Array  # [places, recent]
    recent_hashes: Hashes  # [streams, recent]
    matches: Matches


def base_log_probs(network: Network, reading: Reading, tokens: Sequence[str]) -> Array:
    """[places]: log u of each token, without listing any other word."""
    return mixed_log_probs(network, reading, tokens, network_log_probs(network, reading, tokens))


def network_log_probs(network: Network, reading: Reading, tokens: Sequence[str], spell_all: bool = True) -> Array:
    """[places], from the lexicon, the recent words and the speller.

    Training leaves out the speller's share of lexicon words, which gives a close lower bound at a third of the work.
    """
    ops, reader, vocabulary, states = network.ops, network.reader, network.vocabulary, reading.states
    rows, hashes = vocabulary.lexicon_rows(tokens), hash_tokens(tokens)[0]
    is_rare = rows == len(vocabulary.lexicon)
    total = escape = reader.escape_logits(states)

    terms = []  # of the true word's weight, each [places]
    spelled = np.flatnonzero(is_rare | spell_all)
    if len(spelled):
        spellings = [vocabulary.alphabet.encode_word(tokens[place]) for place in spelled.tolist()]
        log_probs = network.speller.spell(states, spelled, spellings, reading.matches.scopes).log_probs.sum(-1)
        sources = np.full(len(tokens), len(spelled))
        sources[spelled] = np.arange(len(spelled))
        terms.append(escape + ops.take(ops.concat([log_probs, ops.array(log_or_impossible(np.zeros(1)))]), sources))
    if vocabulary.lexicon:
        queries, table, bias = (
            reader.lexicon_queries(states),
            reader.lexicon_embeddings,
            network.weights["lexicon.bias"],
        )
        rows = np.where(is_rare, 0, rows)
        terms.append((queries * ops.take(table, rows)).sum(-1) + ops.take(bias, rows) + _unless(network, ~is_rare))
        total = ops.logaddexp(total, ops.log_partition(queries, table, bias))
    if reading.recent_hashes.size:
        is_same = hashes.reshape(len(reading.recent_hashes), -1, 1) == reading.recent_hashes[:, None]
        terms.append(ops.logsumexp(reading.recent_logits + _unless(network, is_same.reshape(len(tokens), -1))))
        total = ops.logaddexp(total, ops.logsumexp(reading.recent_logits))
    return ops.logsumexp(ops.concat([term[:, None] for term in terms], -1)) - total


def mixed_log_probs(network: Network, reading: Reading, tokens: Sequence[str], from_network: Array) -> Array:
    """[places], with the n-grams and the repeats too."""
    if not network.settings.has_mixer:
        return from_network
    ops, vocabulary, matches = network.ops, network.vocabulary, reading.matches
    amounts = np.zeros((len(tokens), POOLS), np.float32)
    if network.ngrams:
        amounts = network.ngrams.amounts(matches.phrases, matches.scopes.views, vocabulary.rows(tokens))
    is_repeat = matches.repeated.reshape(-1, REPEATS) == hash_tokens(tokens)[0][:, None]
    from_others = log_or_impossible(np.hstack([amounts / np.maximum(matches.totals, 1), is_repeat]))
    shares = log_shares(ops, network.weights, reading.states, matches)
    return ops.logsumexp(ops.concat([from_network[:, None], ops.array(from_others)], -1) + shares)


def _unless(network: Network, is_possible: np.ndarray) -> Array:
    return network.ops.array(~is_possible * np.float32(IMPOSSIBLE))
