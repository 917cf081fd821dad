"""Score text one white-space word at a time, as decoders do, whether or not it is written like the training text."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np
import regex

from wholeword.inference.boundaries import log_sentence_end
from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.histories import Histories, History, extended
from wholeword.network.network import Network
from wholeword.text.case import fold
from wholeword.text.conventions import Conventions
from wholeword.text.tokenizer import check_word_length, is_word

Step = tuple[float, History]  # a natural log probability, and the history with that word

_MARKS = regex.compile(r"(?:(?!(?<=\w)['’·״]\w)[\p{P}\p{S}])+")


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
        total = 0.0
        for token in self.tokens_of(history, word):
            log_prob, history = self._token_step(history, token)
            total += log_prob
        return total, history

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
        """Rival sentences with their ends. What they share at the start is scored once."""
        step, end, found = cache(self.step), cache(self.end), []
        for words in sentences:
            total, after = 0.0, history
            for word in words:
                log_prob, after = step(after, word)
                total += log_prob
            log_prob, after = end(after)
            found.append((total + log_prob, after))
        return found

    def end(self, history: History) -> Step:
        return log_sentence_end(self._network, self._histories.context(history), history), extended(history, ["\n"])

    def unknown(self, history: History) -> Step:
        """Some word that must be spelled."""
        return self._histories.context(history).spelled.log_share, extended(history, self.tokens_of(history, "unk"))

    def tokens_of(self, history: Sequence[str], word: str) -> list[str]:
        check_word_length(word)
        word = self._vocabulary.typography.plain(word).strip(" ")
        word = " ".join(_MARKS.sub(" ", word).split()) if self._drops_marks else word
        return (
            self._vocabulary.tokenizer.tokenize(
                self._vocabulary.space_between(history[-1] if history else "", word) + word
            )
            if word
            else []
        )

    def _token_step(self, history: History, token: str) -> Step:
        forms = self._forms(token)
        context, given = self._histories.context(history), " " * (self._space_is_given and token.startswith(" "))
        log_probs = weigh(self._network, Query(context, given, is_exact=True), [], forms).log_probs
        total = np.logaddexp.reduce(log_probs) if history else self._vocabulary.unigrams.log_prob(token)
        return min(0.0, float(total)), extended(history, [forms[log_probs.argmax()]])

    def _forms(self, token: str) -> list[str]:
        if not (self._ignores_case and is_word(token)):
            return [token]
        word, trained = token.removeprefix(" "), self._vocabulary.conventions
        case, capitals = self._vocabulary.case, self._vocabulary.case.upper(word)
        small = case.lower(word)
        usual = [small, case.title(small)] if trained.has_both_cases else [capitals if trained.has_capitals else small]
        # Capitals hide more than case: "SS" may be "ß", and Greek ones have no accents.
        seen = self._vocabulary.by_capitals.get(case.key(word), ())
        forms = [*usual, *(form for form in seen if word == capitals or fold(form) == fold(word))]
        is_token = self._vocabulary.tokenizer.is_token
        return [" " * token.startswith(" ") + form for form in dict.fromkeys(forms) if is_token(form)] or [token]
