"""How a text uses its words, where their counts do not show it: in compounds, and with capitals."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from wholeword.text.compounds import COMPOUND
from wholeword.text.sentences import ends_sentence
from wholeword.text.tokenizer import is_word
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import Corpus

_MOST_TOKENS = 1_000_000  # of each part
_REACH = 12  # tokens on either side of a mark that a compound may take


def compounds_in(corpus: Corpus) -> Counter[str]:
    is_mark, found = np.array([word in ("-", "@") for word in corpus.words]), Counter[str]()
    for ids in _parts(corpus):
        is_near = np.convolve(is_mark[ids], np.ones(2 * _REACH + 1, bool))[_REACH : _REACH + len(ids)]
        found.update(COMPOUND.findall("".join(map(corpus.words.__getitem__, ids[is_near].tolist()))))
    return found


def openers_in(corpus: Corpus, vocabulary: Vocabulary) -> frozenset[str]:
    """The words that would pass for names by their counts, but not by those inside sentences."""
    words, inside, counts = corpus.words, np.zeros(len(corpus.words), np.int64), corpus.counts(with_held_out=True)
    goes_on = np.array([(is_word(word) or word in ",;") and not ends_sentence(word) for word in words])
    for ids in _parts(corpus):
        inside += np.bincount(ids[1:][goes_on[ids[:-1]]], minlength=len(words))
    by_word, own = Counter[str](), Counter[str]()
    for token, times in zip(words, inside.tolist(), strict=True):
        by_word[token.removeprefix(" ")] += times
        own[token.removeprefix(" ")] += counts[token]
    openers = {word for word in vocabulary.openers if not by_word[word]}
    for word, count in own.items():
        if (
            word != (small := vocabulary.case.lower(word))
            and word[1:] == small[1:]
            and by_word[word] <= own[small] < count
        ):
            openers.add(word)
    return frozenset(openers)


def _parts(corpus: Corpus) -> Iterator[np.ndarray]:
    return (part[:_MOST_TOKENS] for part in corpus.parts() if len(part))
