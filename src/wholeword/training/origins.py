"""What training starts from: random weights and the corpus's own counts, or a model and its counts too."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from wholeword.counts.ngrams import NGrams
from wholeword.counts.prefixes import TABLES
from wholeword.counts.skipgrams import SkipGrams
from wholeword.errors import WholewordError
from wholeword.network.network import Network
from wholeword.network.weights import draw, layout
from wholeword.settings import Settings
from wholeword.text.case import fold
from wholeword.text.frequencies import Frequencies
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import Corpus
from wholeword.training.optimizer import Arrays
from wholeword.training.recipe import Recipe
from wholeword.training.usage import compounds_in, openers_in
from wholeword.training.views import skipgrams_by_view

_OWN_WEIGHT = 5  # a word of the new text counts as this many of the model's
_NEW_LEXICON_WORDS = 500
_MIN_LEXICON_COUNT = 5
_NEW_LIST_GATES = (0.3, 0.6)
_MOST_COMPOUNDS = 20_000
_MOST_FOREIGN = 0.2  # of the new text's characters


@dataclass(frozen=True, kw_only=True)
class Scratch:
    listed: Frequencies | None = None
    seen: Collection[str] = ()  # tokens that count as seen once more; the corpus must have them among its words
    language: str = ""
    compounds: Collection[str] = ()

    def vocabulary(self, corpus: Corpus, settings: Settings, recipe: Recipe) -> Vocabulary:
        size = recipe.lexicon_size * settings.has("lexicon")
        return self._with_lists(Vocabulary.build(self.word_counts(corpus), size, recipe.affix_count, self.listed))

    def word_counts(self, corpus: Corpus, with_held_out: bool = False) -> dict[str, int]:
        own = np.array(list(corpus.counts(with_held_out).values()))
        return dict(zip(corpus.words, self.counts(corpus, own).tolist(), strict=True))

    def counts(self, corpus: Corpus, own: np.ndarray) -> np.ndarray:
        """The counts to use, given [..., words] counts from the corpus."""
        is_absent = np.array(list(corpus.counts(with_held_out=True).values())) == 0  # and so a part of a longer word
        return np.asarray(np.maximum(own + [word in self.seen for word in corpus.words], is_absent))

    def _with_lists(self, vocabulary: Vocabulary) -> Vocabulary:
        weight = self.listed.weight_beside(vocabulary.counts) if self.listed else 0.0
        return replace(
            vocabulary, listed=self.listed, listed_weight=weight, language=self.language or vocabulary.language
        )

    def finished(self, corpus: Corpus, vocabulary: Vocabulary) -> Vocabulary:
        """The held-out text rejoins the counts, so that none of the text is lost."""
        counts, compounds = self.word_counts(corpus, with_held_out=True), Counter(vocabulary.compounds)
        compounds.update(compounds_in(corpus) + Counter(self.compounds))
        openers = openers_in(corpus, vocabulary) - {token.strip() for token in self.seen}
        return replace(
            vocabulary, counts=counts, compounds=dict(compounds.most_common(_MOST_COMPOUNDS)), openers=openers
        )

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
        return self._with_lists(replace(old, counts=self.word_counts(corpus), lexicon=sorted(lexicon)))

    def counts(self, corpus: Corpus, own: np.ndarray) -> np.ndarray:
        old = [self.base.vocabulary.counts.get(word, 0) for word in corpus.words]
        return super().counts(corpus, _OWN_WEIGHT * own + old)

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
        if vocabulary.listed and not self.base.vocabulary.listed:  # its two channels follow the training text's
            at = [2 * TABLES] * 2
            weights["counts.gates"] = np.insert(weights["counts.gates"], at, _NEW_LIST_GATES)
            weights["counts.state_gates"] = np.insert(weights["counts.state_gates"], at, 0, 1)
            weights["counts.amount_gates"] = np.insert(np.insert(weights["counts.amount_gates"], at, 0, 0), at, 0, 1)
        return weights


def with_words(
    network: Network, seen: Collection[str], compounds: Collection[str], listed: Frequencies | None
) -> Network:
    """A trained network that knows more words, with no more training."""
    old = network.vocabulary
    if listed and not old.listed:
        raise WholewordError("a model learns from text how far to trust a language's list; give some text as well")
    new = replace(
        old,
        counts=dict.fromkeys(seen, 1) | dict(old.counts),
        listed=listed,
        compounds=dict.fromkeys(compounds, 1) | dict(old.compounds),
    )
    ngrams = network.ngrams and network.ngrams.renamed(new.ids_of(old.words), new.is_rare)
    return Network(network.settings, new, network.weights, ngrams, network.skipgrams, pretrained=network.pretrained)
