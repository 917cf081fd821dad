"""Reveal, top-k and keystroke savings, for any model that can rank words.

Each word's letters are shown from the left until it is the first guess. Case is ignored, and a guess that was
passed over within the word is dropped.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from wholeword.errors import WholewordError
from wholeword.text.case import fold
from wholeword.text.tokenizer import TOKENIZER, Tokenizer, is_word, normalise

SUGGESTIONS = 3

Measures = dict[str, Any]
Ask = tuple[int, int, int]  # which word, how many of its letters are shown, how many guesses are wanted
Guess = Callable[[list[Ask]], Iterable[Sequence[str]]]


@dataclass
class Outcome:
    word: str
    start: int
    opening: Sequence[str] = ()  # the folded guesses with no letter shown
    revealed: int | None = None  # letters shown when it became the first guess
    offered: int | None = None  # letters shown when it came among the suggestions
    _passed_first: set[str] = field(default_factory=set)
    _passed_offered: set[str] = field(default_factory=set)

    @property
    def letters_shown(self) -> int:
        """A word that was never guessed costs all its letters."""
        return len(self.word) if self.revealed is None else self.revealed

    def wanted(self, shown: int) -> int:
        """Enough guesses to leave a full set once the passed ones are dropped; 0 when the word is settled."""
        if shown >= len(self.word):
            return 0
        typed = fold(self.word[:shown])
        first = 1 + sum(guess.startswith(typed) for guess in self._passed_first)
        offered = SUGGESTIONS + sum(guess.startswith(typed) for guess in self._passed_offered)
        return max(first * (self.revealed is None), offered * (self.offered is None))

    def on_show(self, guesses: Sequence[str]) -> list[str]:
        return [guess for guess in guesses if fold(guess) not in self._passed_offered][:SUGGESTIONS]

    def record(self, shown: int, guesses: Sequence[str]) -> None:
        target, folded = fold(self.word), list(dict.fromkeys(fold(normalise(guess)) for guess in guesses))
        if not shown:
            self.opening = folded[:SUGGESTIONS]
        first = [guess for guess in folded if guess not in self._passed_first][:1]
        offered = self.on_show(folded)
        if self.revealed is None and target in first:
            self.revealed = shown
        if self.offered is None and target in offered:
            self.offered = shown
        self._passed_first.update(first)
        self._passed_offered.update(offered)


def measure(predict: Callable[[str, int], Iterable[Any]], text: str, max_words: int | None = None) -> Measures:
    """Reveal, top-1, top-3 and keystroke savings of any model.

    `predict(text, k)` gets all the text before the cursor, and gives up to k whole words, best first: as strings,
    or as objects with a `word`.
    """
    text = normalise(text)
    outcomes = first_words(text, max_words)
    for outcome in outcomes:

        def guess(asks: list[Ask], start: int = outcome.start) -> list[list[str]]:
            return [[getattr(g, "word", g) for g in predict(text[: start + shown], k)] for _, shown, k in asks]

        play([outcome], guess)
    return summarise(text, outcomes)


def first_words(text: str, max_words: int | None, tokenizer: Tokenizer = TOKENIZER) -> list[Outcome]:
    if max_words is not None and max_words < 1:
        raise WholewordError(f"max_words is {max_words}; give 1 or more")
    outcomes = list(islice(_words(text, tokenizer), max_words))
    if not outcomes:
        raise WholewordError("the text has no words; give text that has some")
    return outcomes


def play(outcomes: Sequence[Outcome], guess: Guess) -> None:
    """Show the letters of several words in step, so that a model can answer in batches."""
    playing, shown = list(range(len(outcomes))), 0
    while asks := [(index, shown, k) for index in playing if (k := outcomes[index].wanted(shown))]:
        playing = [index for index, _, _ in asks]
        for index, guesses in zip(playing, guess(asks), strict=True):
            outcomes[index].record(shown, guesses)
        shown += 1


def summarise(text: str, outcomes: Sequence[Outcome]) -> Measures:
    return ranking(outcomes) | {"keystroke_savings": keystroke_savings(text, outcomes)}


def ranking(outcomes: Sequence[Outcome]) -> Measures:
    def share(count: float, total: int) -> float | None:
        return count / total if total else None

    return {
        "words": len(outcomes),
        "reveal": share(sum(o.letters_shown for o in outcomes), sum(len(o.word) for o in outcomes)),
        "top1": share(sum(fold(o.word) in o.opening[:1] for o in outcomes), len(outcomes)),
        "top3": share(sum(fold(o.word) in o.opening for o in outcomes), len(outcomes)),
    }


def keys_saved(text: str, outcome: Outcome) -> int:
    """Taking a suggestion costs a key, and types the rest of the word and any space after it."""
    if outcome.offered is None:
        return 0
    return len(outcome.word) - outcome.offered - 1 + text.startswith(" ", outcome.start + len(outcome.word))


def keystroke_savings(text: str, outcomes: Sequence[Outcome]) -> float:
    """Over the text up to the first word that was not played."""
    end = outcomes[-1].start + len(outcomes[-1].word)
    unplayed = next(_words(text[end:]), None)
    characters = end + unplayed.start if unplayed else len(text)
    return sum(keys_saved(text, outcome) for outcome in outcomes) / characters


def _words(text: str, tokenizer: Tokenizer = TOKENIZER) -> Iterator[Outcome]:
    end = 0
    for unit in tokenizer.units(text):
        end += len(unit)
        if is_word(unit):
            word = unit.removeprefix(" ")
            yield Outcome(word, end - len(word))
