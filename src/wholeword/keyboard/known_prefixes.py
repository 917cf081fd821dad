"""The words that typed letters are looked up in, and a quick estimate of a prefix's weight among them."""

import math

from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.sources.source import WordList
from wholeword.text.vocabulary import Vocabulary


class KnownPrefixes:
    """The training words and the word lists stand in for the speller, if it `spells`."""

    def __init__(self, context: Context, vocabulary: Vocabulary, spells: bool = True) -> None:
        self._context, self._spelled = context, [WordList.of_training(vocabulary)]
        if vocabulary.listed:
            self._spelled.append(WordList.of_listed(vocabulary.listed))
        self._escape = math.exp(context.spelled.log_share) / len(self._spelled) if spells else 0
        self.lists = [*(own.words for own in self._spelled), *context.own_words()]  # each is sorted

    def worth(self, prefix: str) -> float:
        return self._context.known_total(prefix) + self._escape * sum([own.total(prefix) for own in self._spelled])
