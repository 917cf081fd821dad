"""Score text one white-space word at a time, as decoders do, whether or not it is written like the training text."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import regex

from wholeword.inference.boundaries import log_sentence_end
from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.histories import Histories, History, extended
from wholeword.network.network import Network
from wholeword.text.case import cases_of
from wholeword.text.conventions import Conventions
from wholeword.text.tokenizer import check_word_length, fold, is_word, tokenize

Step = tuple[float, History]  # a natural log probability, and the history with that word

_MARKS = regex.compile(r"(?:(?!(?<=\w)['’]\w)[\p{P}\p{S}])+")
_AT_ONCE = 256


class WordScorer:
    """`written` says how the words to score are written. The empty history is no context at all.

    Where they or the training text have one case, a word's probability is summed over its cases, and the likeliest
    goes into the history. Where they lack the training text's punctuation, each is scored given that a space comes
    next. Punctuation that the training text lacks is passed over, and typography is always the training text's.
    """

    def __init__(self, network: Network, written: Conventions | None = None) -> None:
        network.settings.check_scores_words()
        self._network, self._vocabulary, self._histories = network, network.vocabulary, Histories(network)
        self._ignores_case = self._space_is_given = self._drops_marks = False
        if written:
            trained = self._vocabulary.conventions
            self._ignores_case = not (written.has_both_cases and trained.has_both_cases)
            self._space_is_given = trained.has_punctuation and not written.has_punctuation
            self._drops_marks = written.has_punctuation and not trained.has_punctuation

    def step(self, history: History, word: str) -> Step:
        return self.steps([(history, word)])[0]

    def steps(self, asks: Sequence[tuple[History, str]]) -> list[Step]:
        tokens = [self.tokens_of(history, word) for history, word in asks]
        found = [(0.0, history) for history, _ in asks]
        for place in range(max(map(len, tokens), default=0)):
            rows = (row for row, own in enumerate(tokens) if place < len(own))
            while batch := list(islice(rows, _AT_ONCE)):
                more = self._token_steps([(found[row][1], tokens[row][place]) for row in batch])
                for row, (log_prob, history) in zip(batch, more, strict=True):
                    found[row] = found[row][0] + log_prob, history
        return found

    def along(self, history: History, words: Sequence[str]) -> tuple[list[float], History]:
        """The steps of a run of words. Those that need no choice of form are read all at once."""
        found: list[float] = []
        while len(found) < len(words) and (self._ignores_case or self._space_is_given or not history):
            log_prob, history = self.step(history, words[len(found)])
            found.append(log_prob)
        tokens, sizes = list[str](), []
        for word in words[len(found) :]:
            tokens += (own := self.tokens_of(tokens or history, word))
            sizes.append(len(own))
        log_probs = iter(self._histories.log_probs(history, tokens) if tokens else [])
        return found + [min(0.0, sum(islice(log_probs, size))) for size in sizes], extended(history, tokens)

    def sentences(self, history: History, sentences: Sequence[Sequence[str]]) -> list[Step]:
        """Rival sentences with their ends, word by word in step. What they share at the start is scored once."""
        found = [(0.0, history)] * len(sentences)
        for place in range(max(map(len, sentences), default=0) + 1):
            asks = {row: (found[row][1], words[place]) for row, words in enumerate(sentences) if place < len(words)}
            steps = dict(zip(distinct := list(dict.fromkeys(asks.values())), self.steps(distinct), strict=True))
            for row, words in enumerate(sentences):
                if place <= len(words):
                    log_prob, after = steps[asks[row]] if row in asks else self.end(found[row][1])
                    found[row] = found[row][0] + log_prob, after
        return found

    def end(self, history: History) -> Step:
        return log_sentence_end(self._network, self._histories.context(history), history), extended(history, ["\n"])

    def unknown(self, history: History) -> Step:
        """Some word that must be spelled."""
        return self._histories.context(history).log_escape, extended(history, self.tokens_of(history, "unk"))

    def tokens_of(self, history: Sequence[str], word: str) -> list[str]:
        check_word_length(word)
        word = self._vocabulary.typography.plain(word).strip(" ")
        word = " ".join(_MARKS.sub(" ", word).split()) if self._drops_marks else word
        return tokenize(self._vocabulary.space_between(history[-1] if history else "", word) + word) if word else []

    def _token_steps(self, asks: list[tuple[History, str]]) -> list[Step]:
        forms = [self._forms(token) for _, token in asks]
        queries = [
            Query(self._histories.context(history), " " * (self._space_is_given and token.startswith(" ")))
            for history, token in asks
        ]
        weighed, steps = weigh(self._network, queries, [[]] * len(asks), forms).log_probs, []
        for (history, token), own, row in zip(asks, forms, weighed, strict=True):
            log_probs = row[: len(own)]
            total = np.logaddexp.reduce(log_probs) if history else self._vocabulary.unigrams.log_prob(token)
            steps.append((min(0.0, float(total)), extended(history, [own[log_probs.argmax()]])))
        return steps

    def _forms(self, token: str) -> list[str]:
        if not (self._ignores_case and is_word(token)):
            return [token]
        word, trained = token.removeprefix(" "), self._vocabulary.conventions
        small, titled, large = cases_of(word)[:3]
        usual = [small, titled] if trained.has_both_cases else [large if trained.has_capitals else small]
        forms = dict.fromkeys([*usual, *self._vocabulary.spellings.get(fold(word), ())])
        return [" " * token.startswith(" ") + form for form in forms if len(form) == len(word)] or [token]
