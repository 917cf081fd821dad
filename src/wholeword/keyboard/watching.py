"""Tell from one text before the cursor to the next what the person typed.

1. A call teaches at most the word that it has just finished at the cursor, and never one that was seen in a pause.
2. A word counts no more often than it stands in the text; one that came by a jump counts only if it is new.
3. Respelling a word that was taught takes it back. Moving the cursor changes nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import dropwhile
from typing import NamedTuple

from wholeword.keyboard.memory import Memory
from wholeword.keyboard.sentence_watching import LONG_NUMBER, SentenceWatcher
from wholeword.text.case import caseless, runs_of
from wholeword.text.tokenizer import LOOKAHEAD, MAX_LETTERS, TOKENIZER, can_grow, is_word, shared_length, units_of
from wholeword.text.vocabulary import Vocabulary

_REACH = 3 * MAX_LETTERS  # characters: far enough that a word cut in two is too long, or ends too early
_MOST_MARKS = 4  # characters between a word and the cursor
_MOST_TAUGHT = 10_000  # distinct words of one text whose counts are kept
_ALIKE = 0.6  # the share of letters that a respelling keeps
_FILTER_BITS = 1 << 20


class _Word(NamedTuple):
    text: str
    start: int
    finished_at: int  # the length at which a text shows that it has ended

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class _Withheld:
    """A Bloom filter: it holds no word and never grows, and its mistakes only learn less."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def add(self, words: Iterable[str]) -> None:
        for word in words:
            self._bits = self._bits or bytearray(_FILTER_BITS // 8)
            for byte, bit in self._places(caseless(word)):
                self._bits[byte] |= 1 << bit

    def __contains__(self, word: str) -> bool:
        places = map(self._places, runs_of(word) if self._bits else ())
        return any(all(self._bits[byte] >> bit & 1 for byte, bit in own) for own in places)

    @staticmethod
    def _places(key: str) -> list[tuple[int, int]]:
        return [divmod((hash(key) >> shift) % _FILTER_BITS, 8) for shift in (0, 20, 40)]


class Watcher:
    def __init__(self, vocabulary: Vocabulary, memory: Memory) -> None:
        self._vocabulary, self._memory = vocabulary, memory
        self._paused, self._forgotten = _Withheld(), _Withheld()
        self.sentences = SentenceWatcher(memory, self._was_paused, self._is_known)
        self._start_anew()

    def _start_anew(self) -> None:
        self._before: str | None = None  # the text of the last call
        self._draft = ""  # that text and, after the cursor went left, what it passed
        self._paused_to = 0  # a word of the draft that starts before this offset was seen in a pause
        self._was_cleared = False
        self._taught: Counter[int] = Counter()  # by the words' hashes
        self._edited: _Word | None = None  # a taught word that is being typed over

    def see(self, text: str, is_learning: bool) -> None:
        """`text` is normalised."""
        before, self._before = self._before, text
        kept = shared_length(before or "", text)
        self._was_cleared |= not kept and len(before or "") > 1
        known = shared_length(self._draft, text)
        self._withhold_paused(text, known, is_learning)
        self.sentences.see(text, is_learning)
        if known == len(text):
            return
        if self._was_cleared and not self._is_draft(text):
            self._taught, self._edited = Counter(), None
        self._was_cleared = False
        edited = _word_at(self._draft, known)
        self._draft = text
        if edited and edited == _word_at(text, known):
            known, edited = max(known, edited.finished_at), None  # only what follows it has changed
        if edited and hash(edited.text) in self._taught and not (self._edited and self._edited.start == edited.start):
            self._edited = edited
        if is_learning:
            self._take_back_if_respelled(text)
            if (word := _just_finished(text)) and word.finished_at > known:
                is_typed = before is not None and kept >= word.start - 1 and len(before[word.start :].split()) <= 1
                self._teach(word.text, text, is_typed)

    def see_finished(self, text: str, is_learning: bool) -> None:
        """Teach each word, but for those that typing this same text has taught."""
        words, is_draft = [word.text for word in _words(text + "\n")], self._is_draft(text)
        if is_learning:
            self.sentences.see_finished(text, self._was_paused_or_forgotten if is_draft else self._was_paused)
        else:
            self._pause(text, 0, len(text))
            self.sentences.drop()
            words = []
        if is_draft:
            if is_learning:
                self._take_back_if_respelled(text + "\n")
            taught = self._taught
            words = [word for word in words if word not in self._forgotten and not _spend(taught, hash(word))]
            self._start_anew()
        self._memory.add_words([word for word in words if self._is_worth_learning(word)])

    def withhold(self, words: Iterable[str]) -> None:
        """These were forgotten, so only typing them anew or `learn` of another text teaches them."""
        self._forgotten.add(words)
        self.sentences.drop()

    def _withhold_paused(self, text: str, known: int, is_learning: bool) -> None:
        if known < len(text):
            self._paused_to = min(self._paused_to, known)
        first = min(self._paused_to, known)
        if not is_learning:
            self._paused_to = max(self._paused_to, len(text))
        end = self._paused_to + _REACH
        if first < self._paused_to or 0 < first > known - _REACH:
            self._pause(text[:end], first, self._paused_to)

    def _pause(self, text: str, first: int, end: int) -> None:
        """The words that touch a span. Common ones are withheld only after the word that they followed there."""
        at, previous = max(0, first - _REACH), ""
        for unit in units_of(text[at:]):
            at += len(unit)
            if is_word(unit) or can_grow(unit):
                word = unit.removeprefix(" ")
                if at >= first and at - len(word) < end and hash(word) not in self._taught:
                    self._paused.add([word, f"{previous} {word}"])
                previous = word
            elif first < at and at - len(sign := unit.strip()) < end and sign:
                self._paused.add([f"{previous} {sign}"])

    def _was_paused(self, previous: str, word: str) -> bool:
        is_telling = is_word(word) and not (word.isalpha() and self._vocabulary.is_common(word))
        return (is_telling and word in self._paused) or f"{previous} {word}" in self._paused

    def _was_paused_or_forgotten(self, previous: str, word: str) -> bool:
        return self._was_paused(previous, word) or word in self._forgotten

    def _is_known(self, word: str) -> bool:
        return self._vocabulary.knows(word) or word in self._memory.words

    def _teach(self, word: str, text: str, is_typed: bool) -> None:
        if not self._is_worth_learning(word):
            return
        if is_typed:
            times = self._taught[hash(word)]
            if times and _occurrences(text, word) <= times:
                return
        elif word in self._forgotten or word in self._memory.words:
            return
        self._memory.add_words([word])
        self._taught[hash(word)] += 1
        if len(self._taught) > _MOST_TAUGHT:
            del self._taught[next(iter(self._taught))]

    def _take_back_if_respelled(self, text: str) -> None:
        old = self._edited
        if old and (new := _word_at(text, old.start)):
            self._edited = None
            is_alike = SequenceMatcher(None, caseless(old.text), caseless(new.text)).ratio() >= _ALIKE
            if new.text != old.text and is_alike and _spend(self._taught, hash(old.text)):
                self._memory.take_back(old.text)

    def _is_draft(self, text: str) -> bool:
        """Whether a text has most of the words of the one being typed."""
        own = Counter(word.text for word in _words(self._draft))
        return bool(own) and 2 * (own & Counter(word.text for word in _words(text))).total() > own.total()

    def _is_worth_learning(self, word: str) -> bool:
        """A number may be a PIN, and the lexicon needs no teaching."""
        is_a_word = len(word) <= MAX_LETTERS and any(map(str.isalpha, word)) and not LONG_NUMBER.search(word)
        is_a_word = is_a_word and self._vocabulary.tokenizer.is_token(word)
        return is_a_word and not self._vocabulary.is_common(word) and word not in self._paused


def _words(text: str, first: int = 0) -> Iterator[_Word]:
    end = max(0, first)
    for unit in units_of(text[end:]):
        end += len(unit)
        if can_grow(unit):
            word = unit.removeprefix(" ")
            yield _Word(word, end - len(word), end + 1 + TOKENIZER.may_join(word, text[end : end + 1]))


def _word_at(text: str, offset: int) -> _Word | None:
    """The finished word that holds or touches an offset."""
    if offset >= len(text):
        return None
    word = next(dropwhile(lambda word: word.end < offset, _words(text[: offset + _REACH], offset - _REACH)), None)
    return word if word and word.start <= offset and word.finished_at <= len(text) else None


def _just_finished(text: str) -> _Word | None:
    if text[-1:].isalpha() and can_grow(text[-1]):
        return None
    last = max(_words(text, len(text) - _REACH), key=lambda word: word.start, default=None)
    return last if last and last.finished_at <= len(text) <= last.end + _MOST_MARKS else None


def _occurrences(text: str, word: str) -> int:
    count, start = 0, text.find(word)
    while start >= 0:
        around = units_of(text[max(0, start - LOOKAHEAD) : start + len(word) + LOOKAHEAD])
        count += word in around or " " + word in around
        start = text.find(word, start + len(word))
    return count


def _spend(counts: Counter[int], key: int) -> bool:
    """Take one from a count, if there is one."""
    if (left := counts.pop(key, 0)) > 1:
        counts[key] = left - 1
    return left > 0
