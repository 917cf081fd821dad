"""How near a wrong first guess is to the true word, in spelling and in meaning.

Frequent words are short and have high cosines with everything. So each figure is set against a control: the same
guess, paired with the true word from another place that has the same frequency band and the same typed letters.
"""

from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from experiments.lab import Lab, Variant
from experiments.store import Row, Store
from wholeword.evaluation.evaluate import guesses_at, places_in
from wholeword.io.vectors import read_vectors
from wholeword.keyboard.suggesting import BY_PROBABILITY
from wholeword.network.network import Network
from wholeword.text.case import fold, key_of

FUNCTION_WORDS = 100  # the commonest words stand in for them
_CONTROLS = 20  # for each guess
_VECTORS = 50_000


def run(store: Store, lab: Lab, vectors_path: Path, variants: list[Variant], equal: str) -> None:
    missing = [(v, shown) for v in variants for shown in (0, 1) if not store.rows(model=v.name, shown=shown)]
    if not missing:
        return
    vectors = read_vectors(vectors_path, _VECTORS)
    unit = dict(zip(vectors.words, vectors.values / np.linalg.norm(vectors.values, axis=1, keepdims=True), strict=True))
    counts: Counter[str] = Counter()
    for token, count in lab.corpus.counts().items():
        counts[key_of(token)] += count
    ranks = {word: rank for rank, word in enumerate((w for w, _ in counts.most_common() if w in unit), 1)}
    text = lab.text("test", lab.scale.guessed_words)
    for variant, shown in missing:
        pairs = _first_guesses(lab.model(variant, equal)[0], text, shown)
        wrong = [(guess, truth) for guess, truth in pairs if guess != truth and guess in ranks and truth in ranks]
        content = [pair for pair in wrong if min(ranks[word] for word in pair) > FUNCTION_WORDS]
        groups = {"all": wrong, "content": content}
        result = {name: nearness(group, shown, unit, ranks) for name, group in groups.items()}
        store.add({"model": variant.name, "shown": shown}, result)


def nearness(pairs: list[tuple[str, str]], shown: int, unit: dict[str, np.ndarray], ranks: dict[str, int]) -> Row:
    """For each measure: its mean, its mean excess over the control, and that excess's standard error."""
    rng, alike = np.random.default_rng(0), defaultdict(list)
    for _, truth in pairs:
        alike[truth[:shown], ranks[truth].bit_length()].append(truth)

    def measures(guess: str, truth: str) -> list[float]:
        return [Levenshtein.normalized_distance(guess, truth), float(unit[guess] @ unit[truth])]

    real, control = [], []
    for guess, truth in pairs:
        others = [word for word in alike[truth[:shown], ranks[truth].bit_length()] if word != guess]
        others.remove(truth)
        if others:
            real.append(measures(guess, truth))
            control.append(np.mean([measures(guess, others[i]) for i in rng.integers(len(others), size=_CONTROLS)], 0))
    if len(real) < 2:
        return {"pairs": len(real)}
    excess = np.array(real) - control
    columns = np.column_stack([np.mean(real, 0), excess.mean(0), excess.std(0, ddof=1) / len(real) ** 0.5]).tolist()
    return {"pairs": len(real), "edit_distance": columns[0], "cosine": columns[1]}


def _first_guesses(network: Network, text: str, shown: int) -> list[tuple[str, str]]:
    places, pairs = (place for place in places_in(network, text) if len(place.unit.strip()) > shown), []
    while block := list(islice(places, 200)):
        guesses = guesses_at(network, [(place, shown, 1) for place in block], network.settings.beam, BY_PROBABILITY)
        pairs += [(fold(best[0]), key_of(place.unit)) for best, place in zip(guesses, block, strict=True) if best]
    return pairs
