"""What training starts from: random weights and the corpus's own counts, or a model and its counts too."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from wholeword.counts.ngrams import NGrams
from wholeword.counts.skipgrams import SkipGrams
from wholeword.errors import WholewordError
from wholeword.network.network import Network
from wholeword.network.weights import draw, layout
from wholeword.settings import Settings
from wholeword.text.case import fold
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import Corpus
from wholeword.training.optimizer import Arrays
from wholeword.training.recipe import Recipe
from wholeword.training.views import skipgrams_by_view

_OWN_WEIGHT = 5  # a word of the new text counts as this many of the model's
_NEW_LEXICON_WORDS = 500
_MIN_LEXICON_COUNT = 5
_MOST_FOREIGN = 0.2  # of the new text's characters


class Scratch:
    def vocabulary(self, corpus: Corpus, settings: Settings, recipe: Recipe) -> Vocabulary:
        return Vocabulary.build(corpus.counts(), recipe.lexicon_size * settings.has("lexicon"), recipe.affix_count)

    def counts(self, corpus: Corpus, own: np.ndarray) -> np.ndarray:
        """The counts to use, given [..., words] counts from the corpus."""
        return own

    def ngrams(self, vocabulary: Vocabulary, own: NGrams) -> NGrams:
        return own

    def skipgrams(self, corpus: Corpus, vocabulary: Vocabulary) -> SkipGrams:
        return skipgrams_by_view(corpus, vocabulary)

    def weights(self, settings: Settings, vocabulary: Vocabulary, recipe: Recipe, seed: int) -> Arrays:
        weights = draw(layout(settings, vocabulary), seed)
        weights["speller.context"] *= recipe.context_boost
        return weights


@dataclass(frozen=True)
class Adaptation(Scratch):
    """The corpus must have the model's words too. The alphabet, the affixes and the skip-grams stay the model's."""

    base: Network

    def check_fits(self, corpus: Corpus) -> None:
        known, counts = set(fold(self.base.vocabulary.characters)), corpus.counts().items()
        foreign = sum(count * sum(character not in known for character in fold(word)) for word, count in counts)
        share = foreign / sum(count * len(word) for word, count in counts)
        if share > _MOST_FOREIGN:
            raise WholewordError(f"the model never saw {share:.0%} of this text's characters; train without --from")

    def vocabulary(self, corpus: Corpus, settings: Settings, recipe: Recipe) -> Vocabulary:
        old, own = self.base.vocabulary, corpus.counts()
        commonest = Counter(own).most_common(_NEW_LEXICON_WORDS * settings.has("lexicon"))
        lexicon = {*old.lexicon, *(word for word, count in commonest if count >= _MIN_LEXICON_COUNT)}
        counts = self.counts(corpus, np.array(list(own.values())))
        return replace(old, counts=dict(zip(own, counts.tolist(), strict=True)), lexicon=sorted(lexicon))

    def counts(self, corpus: Corpus, own: np.ndarray) -> np.ndarray:
        return np.asarray(_OWN_WEIGHT * own + [self.base.vocabulary.counts.get(word, 0) for word in corpus.words])

    def ngrams(self, vocabulary: Vocabulary, own: NGrams) -> NGrams:
        assert self.base.ngrams
        return own.plus(_OWN_WEIGHT, self.base.ngrams, vocabulary.ids_of(self.base.vocabulary.words))

    def skipgrams(self, corpus: Corpus, vocabulary: Vocabulary) -> SkipGrams:
        """One view serves all, since it has not counted the new text."""
        assert self.base.skipgrams is not None
        return self.base.skipgrams

    def weights(self, settings: Settings, vocabulary: Vocabulary, recipe: Recipe, seed: int) -> Arrays:
        """A new lexicon word is read as it was outside the lexicon, and starts as likely as the rarest in it."""
        weights = dict(self.base.weights)
        if settings.has("lexicon"):
            rows, bias = self.base.vocabulary.tokens(vocabulary.lexicon).lexicon_rows, weights["lexicon.bias"]
            weights["lexicon.rows"] = weights["lexicon.rows"][np.append(rows, len(bias))]
            weights["lexicon.bias"] = np.append(bias, bias.min())[rows]
        return weights
