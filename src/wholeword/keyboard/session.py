"""The typing session: all that an app asks of a model for one text box."""

import os
from dataclasses import replace
from threading import RLock
from typing import Self

from wholeword.errors import check_range
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.incremental import IncrementalReader
from wholeword.inference.state import State, next_context
from wholeword.keyboard import continuing
from wholeword.keyboard.blocklist import Blocklist
from wholeword.keyboard.learned import LearnedWords
from wholeword.keyboard.profile import Profile
from wholeword.keyboard.style import as_typed, style_of
from wholeword.keyboard.suggesting import MAX_SUGGESTIONS, Policy, Request, Suggestion, suggest
from wholeword.keyboard.watching import Watcher
from wholeword.network.network import Network
from wholeword.settings import MAX_BEAM
from wholeword.text.tokenizer import is_word, normalise, units_of

_MAX_CONTINUATION = 10_000  # characters


class Session:
    """Made by `Model.session`. Wherever a method takes `text`, that is all the text before the cursor."""

    def __init__(
        self,
        network: Network,
        profile: str | os.PathLike[str] | None,
        learning: bool,
        blocked: Blocklist,
        policy: Policy,
    ) -> None:
        self.learning = learning
        self._network, self._blocked, self._policy = network, blocked, policy
        self._reader = IncrementalReader(network)
        self._profile = Profile(profile)
        self._learned = LearnedWords(self._profile)
        self._watcher = Watcher(network.vocabulary, self._learned)
        self._latest: tuple[State, int, Context] | None = None  # kept for the next letter of the same word
        self._lock = RLock()

    def predict(self, text: str, k: int = 3, beam: int | None = None) -> list[Suggestion]:
        """The k likeliest words."""
        beam = checked_beam(self._network, beam)
        check_range("k", k, 1, MAX_SUGGESTIONS)
        with self._lock:
            read = self._see(text)
            bookmark, prefix, word = self._reader.read(read)
            policy = replace(self._policy, is_blocked=self._blocked.after(read.removesuffix(word)))
            request = Request(self._context(bookmark.state), bookmark.tokens[-1], prefix, word, k, policy)
        respell = style_of(text, word)
        return [Suggestion(respell(s.word), s.probability, s.source) for s in suggest(self._network, request, beam)]

    def word_so_far(self, text: str) -> str:
        """The end of the text that a suggestion replaces."""
        with self._lock:
            return as_typed(text, self._reader.read(self._reader.normalised(text))[2])

    def next_characters(self, text: str) -> dict[str, float]:
        """Each character's probability, likeliest first. The key "" stands for all those that are not listed."""
        self._network.settings.check_scores_words()
        with self._lock:
            return continuing.next_characters(
                self._network, self._context, *self._reader.before_last(self._see(text), 2)
            )

    def log_prob(self, text: str, continuation: str) -> float:
        """The natural log of the chance that `continuation` comes next, and that its last word ends there."""
        self._network.settings.check_has_bits()
        check_range("the continuation's length", len(continuation), 1, _MAX_CONTINUATION)
        with self._lock:
            bookmark, prefix, _ = self._reader.read(self._see(text))
            return continuing.log_prob(self._network, self._context, bookmark.state, prefix, normalise(continuation))

    def learn(self, text: str) -> None:
        """Learn from a finished text, its last word too. Words that were learned as it was typed count once."""
        with self._lock:
            self._learned.refresh()
            self._watcher.see_finished(normalise(text), self.learning)

    def learned_words(self) -> dict[str, int]:
        """Each with the times that it was typed, commonest first."""
        with self._lock:
            self._learned.refresh()
            return self._learned.counts()

    def forget(self, *texts: str) -> list[str]:
        """Forget each word of these, in every case, and clear it from the profile's bytes. Gives what was known."""
        words = [unit.strip() for text in texts for unit in units_of(normalise(text)) if is_word(unit)]
        with self._lock:
            self._learned.refresh()
            self._watcher.withhold(words)
            self._latest = None
            return self._learned.forget(words)

    @property
    def save_error(self) -> str | None:
        """Why learning is not being saved, as on a full disk. It is saved with the next word that can be."""
        return self._learned.save_error

    def close(self) -> None:
        """Let go of the profile. Words are written as they are learned, so none is lost without this."""
        with self._lock:
            self._learned.save()
            self._profile.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _see(self, text: str) -> str:
        text = self._reader.normalised(text)
        self._learned.refresh()
        self._watcher.see(text, self.learning)
        return text

    def _context(self, state: State) -> Context:
        if not (self._latest and self._latest[0] is state and self._latest[1] == self._learned.changes):
            self._latest = state, self._learned.changes, self._learned.mixed_into(next_context(self._network, state))
        return self._latest[2]


def checked_beam(network: Network, beam: int | None) -> int:
    """A beam of 0 leaves only the lexicon and the recent words."""
    if beam is None:
        return network.settings.beam
    check_range("beam", beam, 0 if network.settings.has("lexicon") else 1, MAX_BEAM)
    return beam
