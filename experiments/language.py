"""The language-model grids: the three methods side by side, and the attempts to make the CRF win."""

import math
from dataclasses import replace

import numpy as np

from experiments.lab import Lab, Variant
from experiments.rivals import PutBack, Sampled, WithPrefixes, run_beam
from experiments.store import Store
from experiments.toy import SCORERS
from wholeword.inference.crf import true_log_prob, weigh
from wholeword.inference.dynamic_vocabulary import Query, beam_words, candidates
from wholeword.inference.state import advance, contexts_along, next_context, start_state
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
FULL_MODELS = {"time": [FULL, *ABLATIONS], "words": [FULL]}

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

_FLATTERY_BEAMS = (1, 2, 4, 8, 16, 32, 64)
FIGURE_TEXT = "the cat"


def compare(store: Store, lab: Lab, variants: list[Variant], equal: str, split: str) -> None:
    for variant in variants:
        key = {"corpus": lab.name, "model": variant.name, "equal": equal, "split": split}
        if not store.rows(**key):
            network, cost = lab.model(variant, equal)
            store.add(key, cost | lab.measure(network, split))


def seeds(store: Store, lab: Lab, seed: int) -> None:
    """The full model with and without its CRF, at equal time."""
    for variant in (FULL, ABLATIONS[0]):
        if not store.rows(**(key := {"corpus": lab.name, "model": variant.name, "seed": seed})):
            own = replace(variant, name=f"{variant.name}, seed {seed}", seed=seed) if seed else variant
            network, cost = lab.model(own, "time")
            store.add(key, cost | {"bits_per_char": lab.bits(network, "test")})


def flattery(store: Store, lab: Lab) -> None:
    """The baseline's exact bits, and what it would report if normalised over its beam and the true word."""
    if store.rows(corpus=lab.name):
        return
    network, _ = lab.model(BASELINE, "time")
    text = lab.text("test", lab.scale.words // 3)
    tokens = tokenize(text)
    contexts = contexts_along(network, tokens)
    exact, flattered, inside = 0.0, dict.fromkeys(_FLATTERY_BEAMS, 0.0), dict.fromkeys(_FLATTERY_BEAMS, 0)
    for query, truth in zip(map(Query, contexts), tokens, strict=True):
        exact -= true_log_prob(network, query, truth)
        for width in _FLATTERY_BEAMS:
            beam = beam_words(query, width)
            log_probs = weigh(network, query, [], list(dict.fromkeys([truth, *beam]))).log_probs
            flattered[width] += float(np.logaddexp.reduce(log_probs) - log_probs[0])
            inside[width] += truth in beam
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
            {
                "symbols": own.spelling,
                "text": decode(own.spelling),
                "ended": own.spelling[-1] == END,
                "score": own.score,
            }
            for own in step
        ]
        for step in found.steps
    ]
    rescored = candidates(network.settings, Query(context))
    probs = np.exp(weigh(network, Query(context), rescored, []).log_probs).tolist()
    store.add({"corpus": lab.name}, {"steps": steps, "words": dict(zip(rescored, probs, strict=True))})
