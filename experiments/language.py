"""The language-model grids: the three methods side by side, and the attempts to make the CRF win."""

import math
from itertools import islice

import numpy as np

from experiments.lab import Lab, Variant
from experiments.rivals import PutBack, Sampled, WithPrefixes
from experiments.store import Store
from experiments.toy import SCORERS
from wholeword.inference.crf import beam_words, rescored_for, run_beam, weigh
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.state import CHUNK, advance, contexts_along, next_context, start_state
from wholeword.settings import Settings
from wholeword.text.alphabet import END
from wholeword.text.tokenizer import tokenize

BASELINE = Variant("baseline", Settings("baseline"))
CRFS = [
    Variant(f"crf, {scorer}, {normaliser}", Settings("crf", (), scorer, normaliser))
    for normaliser in ("tail", "beam")
    for scorer in SCORERS
]
DEFAULT_CRF, BEAM_CRF = CRFS[0], CRFS[-1]
FULL = Variant("full", Settings())
ABLATIONS = [
    Variant(f"full without {part}", Settings(without=(part,))) for part in ("crf", "counts", "recent", "lexicon")
]
BARE_MODELS = [BASELINE, *CRFS]
FULL_MODELS = [FULL, *ABLATIONS]

_UNMIXED = {"base_weight": 0.0}
BARE_ATTEMPTS = [
    BASELINE,
    Variant("tail: word loss alone", DEFAULT_CRF.settings, _UNMIXED),
    DEFAULT_CRF,
    Variant("tail: + per-character and prefix losses", DEFAULT_CRF.settings, loss=WithPrefixes),
    Variant("beam: word loss alone", BEAM_CRF.settings, _UNMIXED),
    Variant("beam: + sampled rivals", BEAM_CRF.settings, _UNMIXED, Sampled),
    Variant("beam: + prefix loss", BEAM_CRF.settings, _UNMIXED, WithPrefixes),
    Variant("beam: + prefix loss, true word put back", BEAM_CRF.settings, _UNMIXED, PutBack),
    BEAM_CRF,
    Variant("beam: + per-character and prefix losses", BEAM_CRF.settings, loss=WithPrefixes),
    Variant("beam: + per-character loss, sampled rivals", BEAM_CRF.settings, loss=Sampled),
]
FULL_ATTEMPTS = [
    ABLATIONS[0],
    Variant("hidden-state score on the beam", Settings(shortlist=0), evidence=False),
    Variant("the same on lexicon and recent words too", Settings(), evidence=False),
    FULL,
    Variant("the network learns too", Settings(), {"crf_trains_network": True, "base_weight": 1.0, "crf_rate": 1e-3}),
]

_FLATTERY_BEAMS = (1, 2, 4, 8, 16, 32, 64)
FIGURE_TEXT = "the cat"


def compare(store: Store, lab: Lab, variants: list[Variant], equal: str, split: str) -> None:
    for variant in variants:
        key = {"corpus": lab.name, "model": variant.name, "equal": equal, "split": split}
        if not store.rows(**key):
            network, cost = lab.model(variant, equal)
            store.add(key, cost | lab.measure(network, split))


def flattery(store: Store, lab: Lab) -> None:
    """The baseline's exact bits, and what it would report if normalised over its beam and the true word."""
    if store.rows(corpus=lab.name):
        return
    network, _ = lab.model(BASELINE, "time")
    text = lab.text("test", lab.scale.words // 3)
    tokens = tokenize(text)
    contexts = contexts_along(network, tokens)
    exact, flattered, inside = 0.0, dict.fromkeys(_FLATTERY_BEAMS, 0.0), dict.fromkeys(_FLATTERY_BEAMS, 0)
    for first in range(0, len(tokens), CHUNK):
        truths = tokens[first : first + CHUNK]
        queries, nothing = [Query(context) for context in islice(contexts, CHUNK)], [[]] * len(truths)
        exact -= float(weigh(network, queries, nothing, [[truth] for truth in truths]).log_probs.sum())
        for width in _FLATTERY_BEAMS:
            beams = beam_words(network, queries, width)
            rivals = [list(dict.fromkeys([truth, *beam])) for truth, beam in zip(truths, beams, strict=True)]
            for row, words in zip(weigh(network, queries, nothing, rivals).log_probs, rivals, strict=True):
                flattered[width] += float(np.logaddexp.reduce(row[: len(words)]) - row[0])
            inside[width] += sum(truth in beam for truth, beam in zip(truths, beams, strict=True))
    scale = math.log(2) * len(text)
    by_beam = {w: {"bits_per_char": flattered[w] / scale, "in_beam": inside[w] / len(tokens)} for w in flattered}
    store.add({"corpus": lab.name}, {"exact": exact / scale, "by_beam": by_beam})


def trace(store: Store, lab: Lab) -> None:
    """Two beams after "the cat", step by step, and the CRF's probabilities for what they find."""
    if store.rows(corpus=lab.name):
        return
    network, _ = lab.model(DEFAULT_CRF, "time")
    context = next_context(network, advance(network, start_state(network), tokenize(FIGURE_TEXT)))
    found, decode = run_beam(network, [Query(context)], 2), network.vocabulary.alphabet.decode
    steps = [
        [
            {"symbols": symbols, "text": decode(symbols), "ended": symbols[-1] == END, "score": score}
            for symbols, score in zip(step.symbols.tolist(), step.scores.tolist(), strict=True)
        ]
        for step in found.steps
    ]
    rescored = rescored_for(network, [Query(context)])
    probs = np.exp(weigh(network, [Query(context)], rescored, [[]]).log_probs[0]).tolist()
    store.add({"corpus": lab.name}, {"steps": steps, "words": dict(zip(rescored[0], probs, strict=False))})
