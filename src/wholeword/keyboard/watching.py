"""Tell from one text before the cursor to the next which words the user has finished, and which erased."""

from bisect import bisect_left
from collections.abc import Collection, Iterator

from wholeword.keyboard.learned import LearnedWords
from wholeword.text.tokens import APOSTROPHES, MAX_LETTERS, can_grow, cut_units
from wholeword.text.vocabulary import Vocabulary

_SURROUNDINGS = 24  # characters before a word that tell one occurrence from another, wherever edits move it


class Watcher:
    def __init__(self, vocabulary: Vocabulary, learned: LearnedWords) -> None:
        self._vocabulary, self._learned = vocabulary, learned
        self._text = ""
        self._paused_to = 0  # a word that starts before this offset was begun during a pause
        self._erasable: list[tuple[int, int]] = []  # the end and the key of each word learned from this text
        # A moved cursor shows the same words again. These are the keys of those that must not count then.
        self._counted: dict[int, str] = {}
        self._withheld: set[int] = set()

    def see(self, text: str, is_learning: bool) -> None:
        """`text` is normalised."""
        shared = _shared_length(self._text, text)
        is_backspace = shared == len(text) == len(self._text) - 1
        while self._erasable and self._erasable[-1][0] > shared:
            key = self._erasable.pop()[1]
            if is_backspace and is_learning and key in self._counted:
                self._learned.take_back(self._counted.pop(key))
        paused_to = min(self._paused_to, shared) if is_learning else len(text)

        fresh = {}
        for start, word in self._finished_words(text, shared):
            key = hash((text[max(0, start - _SURROUNDINGS) : start], word))
            if start < paused_to and key not in self._counted:
                self._withheld.add(key)
            elif key not in self._withheld and key not in self._counted:
                fresh[key] = start + len(word), word
        if fresh:
            self._learned.add([word for _, word in fresh.values()])
        self._counted |= {key: word for key, (_, word) in fresh.items()}
        self._erasable += sorted((end, key) for key, (end, _) in fresh.items())
        self._text, self._paused_to = text, paused_to

    def start_anew(self) -> None:
        self._text, self._paused_to, self._erasable, self._counted = "", 0, [], {}

    def withhold(self, words: Collection[str]) -> None:
        """The occurrences of these words so far will not teach them again."""
        self._withheld |= {key for key, word in self._counted.items() if word in words}
        self._counted = {key: word for key, word in self._counted.items() if word not in words}

    def _finished_words(self, text: str, shared: int) -> Iterator[tuple[int, str]]:
        """Those worth learning that were not yet finished within the first `shared` characters, with their starts."""
        end = max(0, shared - 3 * MAX_LETTERS)  # far enough that a word cut in two is too long, or ends too early
        units = cut_units(text[end:])
        if len(units) > 1 and units[-1] in APOSTROPHES:
            units.pop()
        for unit in units[:-1]:
            end += len(unit)
            word = unit.removeprefix(" ")
            is_new = end >= shared - 1 and can_grow(word) and len(word) <= MAX_LETTERS
            # A number may be a PIN, and the lexicon needs no teaching.
            if is_new and any(map(str.isalpha, word)) and not self._vocabulary.is_common(word):
                yield end - len(word), word


def _shared_length(old: str, new: str) -> int:
    if new.startswith(old):
        return len(old)
    return bisect_left(range(len(old) + 1), True, key=lambda length: not new.startswith(old[:length])) - 1
