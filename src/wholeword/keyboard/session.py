"""The typing session: all that an app asks of a model for one text box."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from threading import RLock
from typing import Any, Self

from wholeword.errors import WholewordError, check_range
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.incremental import IncrementalReader
from wholeword.inference.state import State, next_context
from wholeword.keyboard import continuing
from wholeword.keyboard.accepting import Edit, edit_for
from wholeword.keyboard.blocklist import Blocklist
from wholeword.keyboard.longer import with_compounds, with_runs
from wholeword.keyboard.memory import MAX_CHARACTERS, Memory
from wholeword.keyboard.phrases import MAX_PHRASES, Lookahead, Phrase, PhraseSearch
from wholeword.keyboard.profile import Profile
from wholeword.keyboard.readings import Policy, Request, is_shouting
from wholeword.keyboard.style import as_typed, style_of
from wholeword.keyboard.suggesting import MAX_SUGGESTIONS, Suggestion, suggest
from wholeword.keyboard.watching import Watcher
from wholeword.network.network import Network
from wholeword.settings import MAX_BEAM
from wholeword.text.tokenizer import is_unspaced, normalise, words_of

_MAX_CONTINUATION = 10_000  # characters
_MAX_ENTRY = 200
_BLOCKED_REACH = 1000
_PLACES = 3  # for suggestions on a keyboard


class Session:
    """Made by `Model.session`. Wherever a method takes `text`, that is all the text before the cursor."""

    def __init__(
        self,
        network: Network,
        profile: str | os.PathLike[str] | None,
        learning: bool,
        blocked: Blocklist,
        policy: Policy,
        watching: bool = True,
    ) -> None:
        self.learning, self._is_watching = learning, watching
        self._network, self._blocked, self._policy = network, blocked, policy
        self._reader = IncrementalReader(network)
        self._profile = Profile(profile)
        self._memory = Memory(self._profile, network.vocabulary.tokenizer)
        self._watcher = Watcher(network.vocabulary, self._memory)
        self._latest: tuple[State, int, Lookahead] | None = None  # kept for the next letter of the same word
        self._lock = RLock()

    def predict(self, text: str, k: int = 3, beam: int | None = None) -> list[Suggestion]:
        """The k likeliest words."""
        beam = checked_beam(self._network, beam)
        check_range("k", k, 1, MAX_SUGGESTIONS)
        with self._lock:
            state, request = self._request(read := self._see(text), k)
            found = suggest(self._network, request, beam)
            if any(is_unspaced(own.word) for own in found) and self._network.settings.method != "crf":
                found = with_runs(self._lookahead(state), request, found, self._is_blocked(read, request))
            found = with_compounds(request, found, read, self._memory.index, self._blocked_after)
        respell = style_of(text, request.word)
        return [Suggestion(respell(own.word), own.probability, own.source) for own in found]

    def phrases(self, text: str, k: int = 3) -> list[Phrase]:
        """Up to k continuations of several words, where they are expected to save more keys than a third word would."""
        self._network.settings.check_scores_words()
        check_range("k", k, 1, MAX_PHRASES)
        with self._lock:
            state, request = self._request(read := self._see(text), k)
            if request.word != request.prefix.removeprefix(" "):  # inside a word of several tokens
                return []
            stem = read.removesuffix(request.word)
            words = suggest(self._network, replace(request, k=_PLACES), self._network.settings.beam)
            search = PhraseSearch(self._lookahead(state), request, self._is_blocked(read, request), not read.strip())
            respell, replaces = style_of(text, request.word), as_typed(text, request.word)
            found = [Phrase(respell(own), p, replaces) for own, p in search.best(self._memory.index, state.last, words)]
            self._watcher.sentences.offered = tuple(
                hash(stem + space + normalise(own.text)) for own in found for space in ("", " ")
            )
            return found

    def accept(self, before: str, after: str, suggestion: str | Suggestion | Phrase) -> Edit:
        """The edit that taking a word or a phrase makes, given the text before the cursor and after it."""
        own = (
            suggestion if isinstance(suggestion, str) else getattr(suggestion, "word", None) or vars(suggestion)["text"]
        )
        if not own.strip():
            raise WholewordError("the suggestion is empty; give a word or a phrase")
        with self._lock:
            bookmark, _, word = self._reader.read(self._reader.normalised(before))
            return edit_for(self._context(bookmark.state), before, as_typed(before, word), after, own.strip())

    def word_so_far(self, text: str) -> str:
        """The end of the text that a suggestion replaces."""
        with self._lock:
            return as_typed(text, self._reader.read(self._reader.normalised(text))[2])

    def unread(self, text: str) -> int:
        """About how many characters at the end of the text the next call would have to read."""
        with self._lock:
            return self._reader.unread(self._reader.normalised(text))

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
        check_range("the text's length", len(text), 0, MAX_CHARACTERS)
        with self._lock:
            self._refresh()
            self._watcher.see_finished(normalise(text), self.learning)

    def learned_words(self) -> dict[str, int]:
        """Each with the times that it was typed, commonest first."""
        with self._lock:
            self._refresh()
            return self._memory.words.counts()

    def learned_sentences(self) -> dict[str, int]:
        """Likewise."""
        with self._lock:
            return dict(self._memory.sentences().most_common())

    def export(self) -> dict[str, Any]:
        """All that is stored, fit for JSON."""
        with self._lock:
            return {
                "words": self.learned_words(),
                "sentences": self.learned_sentences(),
                "blocked": self.blocked_words(),
            }

    def forget(self, *texts: str) -> list[str]:
        """Forget each word of these in every case, and each sentence with one, down to the profile's bytes.

        Gives the words that were known.
        """
        words = [word for text in texts for word in words_of(normalise(text))]
        with self._lock:
            self._refresh()
            self._watcher.withhold(words)
            self._latest = None
            return self._memory.forget(words)

    def forget_sentence(self, sentence: str) -> int:
        """Forget one of `learned_sentences`, but not its words. Gives the times that it was known."""
        with self._lock:
            self._watcher.sentences.drop()
            self._latest = None
            return self._memory.forget_sentence(normalise(sentence).strip())

    def clear(self) -> None:
        """Forget every word and sentence, and unblock every word."""
        with self._lock:
            self._watcher.withhold(self.learned_words())
            self._latest = None
            self._memory.clear()

    def block(self, *words: str) -> None:
        """Never offer these words or phrases, in this session or in any other with its profile."""
        with self._lock:
            self._memory.set_blocked(_entries(words), True)

    def unblock(self, *words: str) -> None:
        """Undo `block`. What the session was made with stays blocked."""
        with self._lock:
            self._memory.set_blocked(_entries(words), False)

    def blocked_words(self) -> list[str]:
        with self._lock:
            self._refresh()
            return list(self._memory.blocked)

    @property
    def save_error(self) -> str | None:
        """Why learning is not being saved, as on a full disk. It is saved with the next word that can be."""
        return self._memory.save_error

    def close(self) -> None:
        """Let go of the profile. Without this, only a sentence that is being typed is lost."""
        with self._lock:
            if self._watcher.sentences.is_open:
                self._refresh()
                self._watcher.sentences.finish()
            self._memory.save()
            self._profile.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _see(self, text: str) -> str:
        text = self._reader.normalised(text)
        self._refresh()
        if self._is_watching or not self.learning:
            self._watcher.see(text, self.learning)
        return text

    def _refresh(self) -> None:
        """What another session forgot must not come back with the sentence that is being typed here."""
        erasures = self._memory.erasures
        self._memory.refresh()
        if self._memory.erasures != erasures:
            self._watcher.sentences.drop()

    def _request(self, read: str, k: int) -> tuple[State, Request]:
        bookmark, prefix, word = self._reader.read(read)
        policy = replace(self._policy, is_blocked=self._blocked_after(read.removesuffix(word)))
        context, names = self._context(bookmark.state), self._memory.index
        shouts = is_shouting(self._network.vocabulary, bookmark.state.last, word)
        return bookmark.state, Request(context, bookmark.tokens[-1], prefix, word, k, policy, names, shouts)

    def _is_blocked(self, read: str, request: Request) -> Callable[[str, str], bool]:
        """Of a token, after some more text in place of the word so far."""
        stem = read[-_BLOCKED_REACH:].removesuffix(request.word)
        return lambda token, more: self._blocked_after(stem + more)(token)

    def _blocked_after(self, text: str) -> Callable[[str], bool]:
        given, own = self._blocked.after(text), self._memory.blocklist.after(text)
        return lambda word: given(word) or own(word)

    def _context(self, state: State) -> Context:
        return self._lookahead(state).context(())

    def _lookahead(self, state: State) -> Lookahead:
        if not (self._latest and self._latest[0] is state and self._latest[1] == self._memory.changes):
            network, memory, settings = self._network, self._memory, self._network.settings
            reach = max(settings.window, settings.memory) * settings.has("recent")
            cached = memory.index.tail_length(self._watcher.sentences.in_view, reach)

            def context_of(state: State) -> Context:
                return memory.mixed_into(next_context(network, state), state.last, cached)

            self._latest = state, memory.changes, Lookahead(network, context_of, state, context_of(state))
        return self._latest[2]


def _entries(words: Iterable[str]) -> list[str]:
    entries = [normalise(word).strip() for word in words]
    if strange := [
        own for own in entries if not 0 < len(own) <= _MAX_ENTRY or own != own.encode("utf-8", "replace").decode()
    ]:
        raise WholewordError(f"{strange[0][:20]!a} cannot be blocked; give text of 1 to {_MAX_ENTRY} characters")
    return entries


def checked_beam(network: Network, beam: int | None) -> int:
    """A beam of 0 leaves only the lexicon and the recent words."""
    if beam is None:
        return network.settings.beam
    check_range("beam", beam, 0 if network.settings.has("lexicon") else 1, MAX_BEAM)
    return beam
