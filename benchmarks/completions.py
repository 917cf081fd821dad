"""What the beam and the CRF add to a model's completions: python -m benchmarks.completions MODEL TEXT"""

import json
import sys
from dataclasses import replace
from itertools import islice

import wholeword
from experiments.lab import passages
from experiments.store import Row
from wholeword.evaluation.evaluate import guesses_at, places_in, play_text
from wholeword.evaluation.measures import summarise
from wholeword.io.files import read_text
from wholeword.keyboard.suggesting import BY_PROBABILITY
from wholeword.network.network import Network
from wholeword.text.case import fold
from wholeword.text.tokenizer import normalise

_TYPED_WORDS = 4000
_LONG_WORDS = 500


def long_unseen_words(network: Network, text: str) -> Row:
    """Unseen words of eight letters or more that are in the top 3 with three letters to go."""
    places = ((p, word) for p in places_in(network, text) if len(word := p.unit.strip()) >= 8)
    places = islice(((p, word) for p, word in places if not network.vocabulary.has_seen(word)), _LONG_WORDS)
    hits = []
    while block := list(islice(places, 100)):
        guesses = guesses_at(
            network, [(place, len(word) - 3, 3) for place, word in block], network.settings.beam, BY_PROBABILITY
        )
        hits += [fold(word) in map(fold, offered) for offered, (_, word) in zip(guesses, block, strict=True)]
    return {"words": len(hits), "top3": sum(hits) / len(hits) if hits else None}


def measure(network: Network, text: str) -> Row:
    sample, beam = passages(text, _TYPED_WORDS), network.settings.beam
    before_crf = replace(network, settings=replace(network.settings, without=("crf",)))
    stages = {"no_beam": (before_crf, 0), "beam": (before_crf, beam), "whole": (network, beam)}
    result = {
        name: summarise(sample, play_text(own, sample, width, None, BY_PROBABILITY))
        for name, (own, width) in stages.items()
    }
    return result | {"long_unseen": long_unseen_words(network, text)}


if __name__ == "__main__":
    print(json.dumps(measure(wholeword.load(sys.argv[1]).network, normalise(read_text(sys.argv[2])))))
