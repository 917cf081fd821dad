"""Every measure of one of our models on one text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from wholeword.evaluation.measures import Ask, Measures, Outcome, first_words, play, ranking, summarise
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.state import contexts_along
from wholeword.keyboard.readings import Policy, Request
from wholeword.keyboard.suggesting import suggest
from wholeword.network.network import Network
from wholeword.scoring.bits import score_units
from wholeword.text.tokenizer import MAX_LETTERS, can_grow, is_word

_USUAL = Policy()


@dataclass(frozen=True)
class Place:
    """A word of the text, with the context before each of its tokens."""

    unit: str
    previous: str
    contexts: list[Context]

    def request(self, shown: int, k: int, policy: Policy) -> Request | None:
        """What `predict` would ask here; None where no guess could be this word."""
        typed = self.unit[: self.unit.startswith(" ") + shown]
        if len(self.unit) - len(typed) > 2 * MAX_LETTERS or (shown and not can_grow(typed)):
            return None
        head, prefix, word = self.contexts[0].spelled.network.vocabulary.tokenizer.split_typed(typed)
        if len(head) >= len(self.contexts):
            return None
        return Request(self.contexts[len(head)], head[-1] if head else self.previous, prefix, word, k, policy)


def evaluate(network: Network, chunks: Iterable[str], beam: int, max_words: int | None) -> Measures:
    """Only the start of the text, whose words are ranked, is held in memory."""
    units = network.vocabulary.tokenizer.stream_units(chunks)
    start = list(_through_word(units, max_words and max_words + 1))
    outcomes = play_text(network, text := "".join(start), beam, max_words)
    bits, characters = _bits_per_char(network, chain(start, units))
    result = {"bits_per_char": bits.get("all"), "chars": characters} | summarise(text, outcomes)
    for name, is_seen in (("seen", True), ("unseen", False)):
        group = [outcome for outcome in outcomes if network.vocabulary.has_seen(outcome.word) == is_seen]
        result[name] = {"bits_per_char": bits.get(name)} | ranking(group)
    return result


def play_text(network: Network, text: str, beam: int, max_words: int | None, policy: Policy = _USUAL) -> list[Outcome]:
    """How the model does on each of the first words of a normalised text."""
    outcomes = first_words(text, max_words, network.vocabulary.tokenizer)
    places = places_in(network, text[: outcomes[-1].start + len(outcomes[-1].word)])
    for outcome, place in zip(outcomes, places, strict=True):

        def guess(asks: list[Ask], place: Place = place) -> list[list[str]]:
            return guesses_at(network, [(place, shown, k) for _, shown, k in asks], beam, policy)

        play([outcome], guess)
    return outcomes


def guesses_at(
    network: Network, asks: Iterable[tuple[Place, int, int]], beam: int, policy: Policy = _USUAL
) -> list[list[str]]:
    """For each (place, letters shown, k), the words that `predict` would offer."""
    requests = (place.request(shown, k, policy) for place, shown, k in asks)
    return [[found.word for found in suggest(network, request, beam)] if request else [] for request in requests]


def places_in(network: Network, text: str) -> Iterator[Place]:
    contexts, previous = contexts_along(network, network.vocabulary.tokenizer.tokenize(text)), "\n"
    for unit in network.vocabulary.tokenizer.units(text):
        tokens = network.vocabulary.tokenizer.pieces(unit)
        place = Place(unit, previous, list(islice(contexts, len(tokens))))
        if is_word(unit):
            yield place
        previous = tokens[-1]


def _through_word(units: Iterator[str], last: int | None) -> Iterator[str]:
    words = 0
    for unit in units:
        yield unit
        if last is not None and (words := words + is_word(unit)) >= last:
            return


def _bits_per_char(network: Network, units: Iterable[str]) -> tuple[dict[str, float], int]:
    """Over all the text, and over seen and unseen words with the spaces before them; and the text's length."""
    if network.settings.normaliser == "beam":
        return {}, sum(map(len, units))
    bits = dict.fromkeys(("all", "seen", "unseen"), 0.0)
    characters, end = dict.fromkeys(bits, 0), 0
    for row in score_units(network, units):
        kinds = ["seen" if network.vocabulary.has_seen(row.word) else "unseen"] if is_word(row.word) else []
        for kind in ("all", *kinds):
            bits[kind] += row.bits
            characters[kind] += row.end - end
        end = row.end
    return {kind: bits[kind] / characters[kind] for kind in bits if characters[kind]}, end
