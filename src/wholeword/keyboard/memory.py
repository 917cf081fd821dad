"""All that a session knows of its user: a copy of the profile, kept in step with it.

What the profile cannot take for now, as on a full disk, waits in memory.
"""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from wholeword.errors import WholewordError
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.keyboard.blocklist import Blocklist
from wholeword.keyboard.learned import LearnedWords, add_to
from wholeword.keyboard.profile import Changes, Entry, Profile
from wholeword.keyboard.recall import recalled
from wholeword.keyboard.sentence_index import SentenceIndex
from wholeword.text.case import caseless, runs_of
from wholeword.text.hangul import is_hangul
from wholeword.text.tokenizer import Tokenizer, is_unspaced, is_word, units_of

MAX_CHARACTERS = 7_000_000  # of sentences: over a million words
MAX_WORDS = 200_000

_KEPT_SHARE = 0.9  # of a limit, so that making room is rare
_FEWEST_NEWER, _MOST_NEWER = 20, 20_000  # outside the sorted index: sentences, and characters
_FEW = 50  # words, for which searching a sentence is faster than cutting it
_log = logging.getLogger(__name__)


class Memory:
    def __init__(self, profile: Profile, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._profile, self._unsaved = profile, Changes({}, [], [])
        self.save_error: str | None = None
        self.changes = 0
        profile.has_changed()
        self._reload(is_whole=True)

    def refresh(self) -> None:
        """Take in what other sessions wrote."""
        with self._reported():
            if self._profile.has_changed():
                self._reload(is_whole=False)

    def mixed_into(self, context: Context, before: Sequence[str], cached: int) -> Context:
        context = self.words.mixed_into(context)
        return recalled(self.index, context, before, cached) if self.index.size else context

    def add_words(self, words: Sequence[str]) -> None:
        self._change_words([(word, 1, time) for time, word in enumerate(words, self.words.latest + 1)])

    def take_back(self, word: str) -> None:
        if word in self.words:
            self._change_words([(word, -1, 0)])

    def change_sentences(self, added: Sequence[str], removed: Sequence[str]) -> None:
        """The latest copy of each of `removed` goes."""
        if not (added or removed):
            return
        for sentence in removed:
            if sentence in self._unsaved.sentences:
                self._unsaved.sentences.remove(sentence)
            else:
                self._unsaved.removed.append(sentence)
        self._unsaved.sentences.extend(added)
        self.save()
        with self._reported():
            self._index_sentences(may_have_lost=bool(removed))
            if self._characters > MAX_CHARACTERS:
                self._drop_sentences()

    def sentences(self) -> Counter[str]:
        return Counter(
            text.strip() for text in [*(text for _, text in self._profile.sentences()), *self._unsaved.sentences]
        )

    def set_blocked(self, entries: Collection[str], is_blocked: bool) -> None:
        keys = set(map(caseless, entries))
        same = [entry for entry in self._profile.blocked() if caseless(entry) in keys]
        self._profile.set_blocked(entries if is_blocked else (), same)
        self._load_blocked()

    def forget(self, texts: Collection[str]) -> list[str]:
        """Every word that is or holds one of these, in any case, and every sentence with one. Gives those words."""
        keys = set(map(caseless, texts))
        # These may be several tokens, or part of one, as a Korean name is before its particle.
        runs = {key for key in keys if is_unspaced(key) or not is_word(key) or (len(key) > 1 and is_hangul(key[0]))}
        found = dict.fromkeys(
            word
            for word in self.words.counts()
            if not keys.isdisjoint(runs_of(word)) or any(run in word for run in runs)
        )

        def holds(sentence: str) -> bool:
            key = caseless(sentence)
            if len(keys) < _FEW and not any(own in key for own in keys):
                return False
            words = [unit.strip() for unit in units_of(sentence) if is_word(unit)]
            own = [word for word in words if not keys.isdisjoint(runs_of(word))] + [run for run in runs if run in key]
            found.update(dict.fromkeys(own))
            return bool(own)

        rows = [row for row, sentence in self._profile.sentences() if holds(sentence)]
        unsaved = [sentence for sentence in self._unsaved.sentences if not holds(sentence)]
        self._profile.erase(found, rows)
        words = {word: entry for word, entry in self._unsaved.words.items() if word not in found}
        self._unsaved = Changes(words, unsaved, [sentence for sentence in self._unsaved.removed if not holds(sentence)])
        self._reload(is_whole=True)
        return sorted(found)

    def forget_sentence(self, sentence: str) -> int:
        count = self.sentences()[sentence]
        self._profile.erase((), [row for row, own in self._profile.sentences() if own.strip() == sentence])
        self._unsaved.sentences[:] = [own for own in self._unsaved.sentences if own.strip() != sentence]
        self._reload(is_whole=True)
        return count

    def clear(self) -> None:
        self._profile.clear()
        self._unsaved = Changes({}, [], [])
        self._reload(is_whole=True)

    def save(self) -> None:
        if any(self._unsaved):
            with self._reported():
                self._profile.change(self._unsaved)
                self._unsaved, self.save_error = Changes({}, [], []), None

    def _change_words(self, changes: list[Entry]) -> None:
        if changes:
            add_to(self._unsaved.words, changes)
            self.words.change(changes)
            self.changes += 1
        self.save()
        if len(self.words) > MAX_WORDS:
            with self._reported():
                self._profile.erase(self.words.least_useful(len(self.words) - int(_KEPT_SHARE * MAX_WORDS)), ())
                self._reload(is_whole=False)

    def _drop_sentences(self) -> None:
        """Those that came seldom and long ago. A sentence's worth is the sum over its uses of how late each was."""
        rows, worth = self._profile.sentences(), Counter[str]()
        for place, (_, text) in enumerate(rows):
            worth[text] += 1 / (1 + 10 * (1 - place / len(rows)))  # type: ignore[assignment]
        spare, dropped = self._characters - _KEPT_SHARE * MAX_CHARACTERS, []
        for row, text in sorted(rows, key=lambda own: worth[own[1]]):
            if spare > 0:
                dropped.append(row)
                spare -= len(text)
        self._profile.erase((), dropped)
        self._index_all()

    def _reload(self, is_whole: bool) -> None:
        self.words = LearnedWords(self._profile.words(), self._unsaved.words.values())
        self.erasures = self._profile.erasures()
        self._load_blocked()
        if is_whole:
            self._index_all()
        else:
            self._index_sentences(may_have_lost=True)

    def _load_blocked(self) -> None:
        self.blocked = self._profile.blocked()
        self.blocklist = Blocklist(self.blocked)

    def _index_all(self) -> None:
        """The last few stay out of the sorted index, since typing may take them back."""
        older, last = self._profile.all_but_last(_FEWEST_NEWER)
        self.index, self._older_characters = SentenceIndex(older, self._tokenizer), sum(map(len, older))
        self._older = last, len(older)  # the last row, and how many
        self._index_sentences(may_have_lost=False)

    def _index_sentences(self, may_have_lost: bool) -> None:
        last, count = self._older
        newer = [text for _, text in self._profile.sentences(after=last)]
        is_stale = may_have_lost and self._profile.count_sentences(last) != count
        if is_stale or sum(map(len, newer)) > _MOST_NEWER:
            self._index_all()
            return
        self.index.set_newer(newer + self._unsaved.sentences)
        self._characters = self._older_characters + sum(map(len, newer))
        self.changes += 1

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except WholewordError as error:
            if self.save_error is None:
                _log.warning("learning is not being saved: %s", error)
            self.save_error = str(error)
