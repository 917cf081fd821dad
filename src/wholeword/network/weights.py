"""The network's weights: their names, their shapes and their starting values."""

from dataclasses import dataclass

import numpy as np

from wholeword.counts.ngrams import POOLS
from wholeword.counts.phrases import PHRASES
from wholeword.counts.prefixes import TABLES
from wholeword.counts.tallies import CACHE_CHANNELS
from wholeword.network.mixer import FACTS, REPEATS
from wholeword.network.scorers import EVIDENCE, STEP_FACTS
from wholeword.settings import Settings
from wholeword.text.alphabet import SPACE, Alphabet
from wholeword.text.vocabulary import Vocabulary

_NEAR_DISTANCES = 16
_EVIDENCE_UNITS = 32
_MIXER_UNITS = 64
_CRF_UNITS = 48


@dataclass(frozen=True)
class Start:
    """A weight starts as `mean` plus Gaussian noise of this `spread`."""

    shape: tuple[int, ...]
    spread: float = 0.0
    mean: float | np.ndarray = 0.0


def _linear(inputs: int, outputs: int) -> Start:
    return Start((inputs, outputs), (3 * inputs) ** -0.5)


def speller_layout(settings: Settings, alphabet: Alphabet) -> dict[str, Start]:
    """The speller and its word score, which need only a context vector of `reader_width`."""
    width, context = settings.speller_width, settings.reader_width
    rare = (alphabet.capitals > 0) | (np.arange(alphabet.size) < SPACE)
    rare[0] = False
    starts = {
        "speller.symbols": Start((alphabet.folded_size + 1, settings.symbol_width), 0.9),
        "speller.input": _linear(settings.symbol_width, 4 * width),
        "speller.context": _linear(context, 4 * width),
        "speller.hidden": _linear(width, 4 * width),
        "speller.bias": Start((4 * width,)),
        "speller.output": _linear(width, alphabet.folded_size),
        "speller.capital": Start((width, 1)),
        "speller.output_bias": Start((alphabet.size,), mean=-2.0 * rare),
    }
    if settings.has_beam_crf and settings.scorer == "hidden":
        starts |= {"crf.query": Start((context, width)), "crf.query_bias": Start((width,))}
    return starts


def layout(settings: Settings, vocabulary: Vocabulary) -> dict[str, Start]:
    word, state, key = settings.word_width, settings.reader_width, settings.key_width
    starts = speller_layout(settings, vocabulary.alphabet) | {
        "reader.affixes": Start((len(vocabulary.affixes) + 1, word), 0.1),
        "reader.gain": Start((word,), mean=1.0),
        "reader.input": Start((4 * state, word), (3 * state) ** -0.5),
        "reader.hidden": Start((4 * state, state), (3 * state) ** -0.5),
        "reader.bias": Start((4 * state,)),
        "escape.query": Start((state,)),
        "escape.bias": Start((1,), mean=-1.3),
    }
    if settings.has("lexicon"):
        counts = np.array([vocabulary.counts[token] for token in vocabulary.lexicon])
        starts |= {
            "lexicon.rows": Start((len(counts) + 1, word), 0.1),
            "lexicon.query": _linear(state, word),
            "lexicon.bias": Start((len(counts),), mean=np.log(counts / counts.sum())),
        }
    if settings.has("recent"):
        starts |= {
            "recent.query": _linear(state, key),
            "recent.query_bias": Start((key,)),
            "recent.state_key": _linear(state, key),
            "recent.word_key": _linear(word, key),
            "recent.decay": Start((1,), mean=-0.5),
            "recent.bias": Start((1,), mean=-5.0),
            "recent.near": Start((_NEAR_DISTANCES,)),
        }
    trust = np.repeat([0.7] + [0.3] * (TABLES - 1), 2).tolist() if settings.has("counts") else []  # most in the prefix
    if vocabulary.listed:
        trust = [0.4 * own for own in trust] + [0.8, 1.2]
    trust += [0.3] * CACHE_CHANNELS if settings.has_memory else []
    if trust:
        starts |= {
            "counts.gates": Start((len(trust),), mean=np.array(trust)),
            "counts.state_gates": Start((settings.speller_width, len(trust))),
            "counts.amount_gates": Start((len(trust), len(trust))),
        }
    if settings.has_mixer:
        gates = np.repeat([-2.5, -4.0, -0.5], [POOLS, len(PHRASES), len(PHRASES)])  # pools, repeats, their decay
        starts |= {
            "mixer.facts": _linear(FACTS, _MIXER_UNITS),
            "mixer.state": _linear(state, _MIXER_UNITS),
            "mixer.unit_bias": Start((_MIXER_UNITS,)),
            "mixer.output": Start((_MIXER_UNITS, len(gates)), 0.02),
            "mixer.bias": Start((len(gates),), mean=gates),
            "mixer.ranks": Start((REPEATS,)),
        }
    if settings.has_step_crf:
        starts |= {
            "crf.facts": _linear(STEP_FACTS, _CRF_UNITS),
            "crf.word": _linear(word, _CRF_UNITS),
            "crf.state": _linear(state, _CRF_UNITS),
            "crf.unit_bias": Start((_CRF_UNITS,), mean=0.2),
            "crf.output": Start((_CRF_UNITS,)),
            "crf.output_query": Start((state, _CRF_UNITS)),
        }
    if settings.has_beam_crf and settings.normaliser == "tail":
        # The hidden-state score is itself zero at first; the others need a gain of zero.
        starts |= {
            "crf.gain": Start((1,), mean=float(settings.scorer == "hidden")),
            "crf.offset": Start((1,)),
        }
    if settings.has_beam_crf and settings.method == "full":
        starts |= {
            "crf.evidence": Start((EVIDENCE, _EVIDENCE_UNITS), 0.5),
            "crf.evidence_bias": Start((_EVIDENCE_UNITS,), 0.5),
            "crf.evidence_output": Start((_EVIDENCE_UNITS,)),
        }
    return starts


def draw(starts: dict[str, Start], seed: int) -> dict[str, np.ndarray]:
    """Each weight has its own generator, so that switching a part off leaves the others' values alone."""
    weights = {}
    for name, start in starts.items():
        noise = np.random.default_rng([seed, *name.encode()]).standard_normal(start.shape)
        weights[name] = (start.mean + start.spread * noise).astype(np.float32)
    return weights
