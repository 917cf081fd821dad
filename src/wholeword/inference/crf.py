"""The dynamic vocabulary and its normaliser, for a context h and typed letters p.

    u(w)      = lexicon(w) + recent(w) + escape · P_spell(w)
    exp s(w)  = u(w) · exp r(w) for w in C(h, p), and u(w) for every other word
    Z         = tail + Σ_{w∈C} exp s(w),    tail = u(p…) − Σ_{w∈C} u(w)

C is the beam and a shortlist of lexicon and recent words. u(p…), the weight of all words that begin with p, has a
closed form, so Z is exact as long as C depends on h and p alone. Normalised over the beam alone, s is the scorer's
value and there is no tail.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.inference.beam import Found, Nudge, search
from wholeword.inference.dynamic_vocabulary import Context, Query, standpoints_of
from wholeword.inference.evidence import evidence_for
from wholeword.network.network import Network
from wholeword.network.ops import IMPOSSIBLE, Array, log_or_impossible
from wholeword.network.scorers import LIKELIHOOD, STEERING, Steering, corrections, word_scores
from wholeword.settings import Settings
from wholeword.text.sorted_words import characters_after
from wholeword.text.tokenizer import is_token

SOURCES = ("lexicon", "recent", "spelled")
_SMALLEST_TAIL = 1e-7  # what float32 can tell from zero, as a share of u(p…)


@dataclass(frozen=True)
class Weighed:
    """Columns are the words as they were given: C first, then the others."""

    log_probs: Array  # [queries, words], given the prefix
    log_prefix: Array  # [queries]: u(p…), the chance that the token begins so
    log_sources: np.ndarray  # [queries, words, SOURCES]: the terms of u(w)


def steering_for(settings: Settings) -> Steering:
    """A beam beside a tail should hold the likeliest words; a beam alone holds those that score best."""
    return STEERING[settings.scorer] if settings.normaliser == "beam" else LIKELIHOOD


def is_rescored(settings: Settings, query: Query) -> bool:
    """Whether C has any words. Before the first letter the full model's beam would be all cost."""
    return settings.has("crf") and (settings.method == "crf" or bool(query.letters))


def run_beam(network: Network, queries: Sequence[Query], width: int, nudge: Nudge | None = None) -> Found:
    states = np.stack([query.context.state for query in queries])
    prefixes = [network.vocabulary.alphabet.encode(query.letters) for query in queries]
    return search(
        network.speller, states, prefixes, width, steering_for(network.settings), standpoints_of(queries), nudge
    )


def words_of(network: Network, queries: Sequence[Query], found: Found) -> list[list[str]]:
    """A beam's words as text, less the few that the tokenizer would not produce."""
    decode = network.vocabulary.alphabet.decode
    return [
        [word for word in dict.fromkeys(map(decode, spellings)) if word.startswith(query.prefix) and is_token(word)]
        for query, spellings in zip(queries, found.words, strict=True)
    ]


def beam_words(network: Network, queries: Sequence[Query], width: int) -> list[list[str]]:
    if not queries or not width:
        return [[] for _ in queries]
    return words_of(network, queries, run_beam(network, queries, width))


def rescored_words(settings: Settings, query: Query, beam: list[str]) -> list[str]:
    """C(h, p)"""
    if not is_rescored(settings, query):
        return []
    return list(dict.fromkeys(beam + query.context.known(query.prefix, settings.shortlist)))


def weigh(
    network: Network,
    queries: Sequence[Query],
    rescored: Sequence[Sequence[str]],
    others: Sequence[Sequence[str]],
    states: Array | None = None,
) -> Weighed:
    """The probabilities of each query's C and of some other words, none of them in C.

    Training passes the contexts' `states` as a tensor, for gradients to flow into the reader.
    """
    ops, alphabet = network.ops, network.vocabulary.alphabet
    if states is None:
        states = ops.array(np.stack([query.context.state for query in queries]))

    # One flat list of items: for each query its prefix, standing for all words that begin so, then its words.
    items, spellings, known = [], [], []
    for query, inside, outside in zip(queries, rescored, others, strict=True):
        lexicon, recent, words = query.context.lexicon, query.context.recent, [*inside, *outside]
        items.append([query.prefix, *words])
        spellings += [alphabet.encode(query.prefix), *map(alphabet.encode_word, words)]
        known.append((lexicon.total(query.prefix), recent.total(query.prefix)))
        known += [(lexicon.share(word), recent.share(word)) for word in words]
    sizes = np.array([len(row) for row in items])
    firsts = np.cumsum(sizes) - sizes
    owners = np.repeat(np.arange(len(queries)), sizes)
    columns = np.arange(max(1, sizes.max() - 1))
    cells = np.minimum(firsts[:, None] + 1 + columns, (firsts + sizes - 1)[:, None])  # [queries, words]
    in_c = columns < np.array([len(words) for words in rescored])[:, None]

    log_escape = np.array([query.context.log_escape for query in queries], np.float32)
    spelled = network.speller.spell(states, owners, spellings, standpoints_of(queries))
    log_spelled = spelled.log_probs.sum(-1) + ops.array(log_escape[owners])
    shares = np.array(known)  # [items, 2]
    log_u = ops.logaddexp(ops.array(log_or_impossible(shares.sum(1))), log_spelled)
    log_prefix = ops.take(log_u, firsts)
    log_base = log_u - ops.take(log_prefix, owners)  # given the prefix
    log_sources = np.column_stack([log_or_impossible(shares), ops.numpy(log_spelled)])[cells]

    if network.settings.normaliser == "beam":
        scores = word_scores(ops, network.weights, network.settings.scorer, spelled, states, owners)
        outside_c = ops.array(~in_c * np.float32(IMPOSSIBLE))
        log_probs = ops.log_softmax(ops.take(scores, cells) + outside_c) + outside_c
    elif in_c.any():
        evidence = None
        if "crf.evidence" in network.weights:
            words, logs = [word for row in items for word in row], (log_base, ops.take(log_prefix, owners))
            evidence = ops.array(evidence_for(network, queries, words, owners, shares, *map(ops.numpy, logs)))
        scores = word_scores(ops, network.weights, network.settings.scorer, spelled, states, owners)
        r = ops.take(corrections(ops, network.weights, scores, evidence), cells)
        log_probs = _normalise_with_tail(network, ops.take(log_base, cells), r, in_c)
    else:
        log_probs = ops.take(log_base, cells)
    return Weighed(log_probs, log_prefix, log_sources)


def log_prefixes(network: Network, context: Context, prefix: str, characters: Sequence[str]) -> np.ndarray:
    """log u(p…) for a prefix and each next character, and last for all other next characters together."""
    alphabet = network.vocabulary.alphabet
    spellings = [alphabet.encode(prefix + character) for character in characters]
    spellings += [alphabet.encode(prefix), alphabet.encode_word(prefix)]
    spelled = network.speller.spell(context.state[None], np.zeros(len(spellings), np.int64), spellings, context.scope)
    log_longer, (log_all, log_ended) = np.split(spelled.log_probs.sum(-1, dtype=float), [len(characters)])
    other = max(1 - np.exp(np.minimum(np.append(log_longer, log_ended) - log_all, 0)).sum(), _SMALLEST_TAIL)
    known = {*characters_after(context.lexicon.words, prefix), *characters_after(context.recent.words, prefix)}
    totals = np.array([context.known_total(prefix + c) if c in known else 0.0 for c in characters] + [0.0])
    log_spelled = np.append(log_longer, log_all + np.log(other)) + context.log_escape
    return np.asarray(np.logaddexp(log_or_impossible(totals), log_spelled))


def rescored_for(network: Network, queries: Sequence[Query]) -> list[list[str]]:
    """C(h, p) for each query, with the model's own beam."""
    settings = network.settings
    beams = iter(beam_words(network, [query for query in queries if is_rescored(settings, query)], settings.beam))
    return [rescored_words(settings, query, next(beams)) if is_rescored(settings, query) else [] for query in queries]


def true_log_probs(
    network: Network,
    queries: Sequence[Query],
    rescored: Sequence[list[str]],
    words: Sequence[str],
    states: Array | None = None,
) -> Array:
    """[queries]: s(w) − log Z. Without a tail, the word joins the beam, counted once."""
    missing = [[] if word in inside else [word] for word, inside in zip(words, rescored, strict=True)]
    joined = [inside + extra for inside, extra in zip(rescored, missing, strict=True)]
    if network.settings.normaliser == "beam":
        rescored, missing = joined, [[] for _ in queries]
    log_probs = weigh(network, queries, rescored, missing, states).log_probs
    columns = np.array([row.index(word) for row, word in zip(joined, words, strict=True)])
    return network.ops.take(log_probs.reshape(-1), np.arange(len(words)) * log_probs.shape[1] + columns)


def _normalise_with_tail(network: Network, log_base: Array, r: Array, in_c: np.ndarray) -> Array:
    ops = network.ops
    mask = ops.array(in_c.astype(np.float32))
    scores = log_base + r * mask
    tail = (1 - (ops.exp(log_base) * mask).sum(-1)).clip(min=_SMALLEST_TAIL)
    log_z = ops.logsumexp(ops.concat([scores + (1 - mask) * IMPOSSIBLE, ops.log(tail)[:, None]], -1))
    return scores - log_z[:, None]
