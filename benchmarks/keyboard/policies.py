"""Invented words and slips: python -m benchmarks.keyboard.policies MODEL TEXT"""

import json
import random
import sys
from collections import Counter
from itertools import islice

import wholeword
from experiments.lab import passages
from experiments.store import Row
from wholeword.evaluation.evaluate import Place, guesses_at, places_in
from wholeword.evaluation.measures import SUGGESTIONS, Ask, first_words, keystroke_savings, play
from wholeword.io.files import read_text
from wholeword.keyboard.readings import Policy, Request
from wholeword.keyboard.suggesting import BY_PROBABILITY, is_written, suggest
from wholeword.network.network import Network
from wholeword.text.case import fold, plain_letter
from wholeword.text.tokenizer import MAX_LETTERS, normalise

POLICIES = {
    "no floor": BY_PROBABILITY,
    "default": Policy(),
    "five times the floor": Policy(invented_floor=0.05),
    "known_only": Policy(known_only=True),
    "fuzzy": Policy(fuzzy=True),
}
_WORDS = 3000
_SLIPPED_WORDS = 400
_AT_ONCE = 200


def clean_typing(network: Network, text: str, policy: Policy) -> Row:
    """Keys saved, and the shares of shown words that were invented: rightly, and wrongly."""
    outcomes, places, tally = first_words(text, None), places_in(network, text), Counter()
    for first in range(0, len(outcomes), _AT_ONCE):
        block, own = list(islice(places, _AT_ONCE)), outcomes[first : first + _AT_ONCE]

        def guess(asks: list[Ask], block: list[Place] = block, own: list = own) -> list[list[str]]:
            answers = guesses_at(network, [(block[i], shown, k) for i, shown, k in asks], network.settings.beam, policy)
            for (index, _, _), words in zip(asks, answers, strict=True):
                outcome, context = own[index], block[index].contexts[0]
                for word in outcome.on_show(words) if outcome.offered is None else ():
                    is_right = fold(word) == fold(outcome.word)
                    is_known = is_written(network, context, word) or word in (network.vocabulary.listed or ())
                    tally["known" if is_known else "right" if is_right else "wrong"] += 1
            return answers

        play(own, guess)
    shares = {kind: tally[kind] / tally.total() for kind in ("right", "wrong")}
    return shares | {"keystroke_savings": keystroke_savings(text, outcomes)}


def slipped(word: str, letters: str, rng: random.Random) -> str:
    """Two letters swapped, or one missed, added or replaced."""
    at, other = rng.randrange(len(word) - 1), rng.choice(letters)
    this, following = word[at : at + 2]
    return (
        word[:at]
        + rng.choice([following + this, following, other + this + following, other + following])
        + word[at + 2 :]
    )


def found_after(network: Network, cases: list[tuple[Place, str]], policy: Policy) -> float:
    """The share of words that are offered at some point from the first wrong letter to the last letter typed."""
    hits = 0
    for place, typed in cases:
        word, space = place.unit.strip(), " " * place.unit.startswith(" ")
        starts = [typed[:end] for end in range(1, len(typed) + 1) if not word.startswith(typed[:end])]
        requests = [Request(place.contexts[0], place.previous, space + s, s, SUGGESTIONS, policy) for s in starts]
        answers = (suggest(network, request, network.settings.beam) for request in requests)
        hits += any(fold(suggestion.word) == fold(word) for answer in answers for suggestion in answer)
    return hits / len(cases)


def measure(network: Network, text: str) -> Row:
    sample, rng = passages(text, _WORDS), random.Random(0)
    words = [
        (p, w) for p in places_in(network, sample) if (w := p.unit.strip()).isalpha() and 4 <= len(w) < MAX_LETTERS
    ]
    rng.shuffle(words)
    letters = "".join(word for _, word in words).lower()
    kinds = {
        "slip": [(place, slipped(word, letters, rng)) for place, word in words],
        "accents": [(place, "".join(map(plain_letter, word))) for place, word in words if word.islower()],
    }
    result = {name: clean_typing(network, sample, policy) for name, policy in POLICIES.items()}
    for kind, cases in kinds.items():
        cases = [(place, typed) for place, typed in cases if not place.unit.strip().startswith(typed)][:_SLIPPED_WORDS]
        if len(cases) == _SLIPPED_WORDS:
            result[kind] = {name: found_after(network, cases, POLICIES[name]) for name in ("default", "fuzzy")}
    return result


if __name__ == "__main__":
    print(json.dumps(measure(wholeword.load(sys.argv[1]).network, normalise(read_text(sys.argv[2])))))
