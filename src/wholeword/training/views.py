"""Counts as training sees them: a view without each part of the corpus, one for validation, and one for use."""

import numpy as np

from wholeword.counts.ngrams import NGrams, count_ngrams
from wholeword.counts.skipgrams import SkipGrams, count_skipgrams
from wholeword.text.case import key_of
from wholeword.text.hashing import hash_text
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import PARTS, Corpus

VALIDATION_VIEW = PARTS
WHOLE_VIEW = PARTS + 1

_MOST_TOKENS = 3_000_000  # of each part: counting takes memory, and the table is full long before
_MOST_SKIPGRAM_TOKENS = 1_000_000  # likewise; their classes are few

_VIEWS = ~np.eye(PARTS + 2, PARTS + 1, dtype=bool)  # [views, the parts and the held-out text]
_VIEWS[:WHOLE_VIEW, PARTS] = False


def ngrams_by_view(corpus: Corpus, vocabulary: Vocabulary, scale: float = 1) -> NGrams:
    keys = np.array([hash_text(key_of(word)) for word in vocabulary.words]).view(np.uint64)
    return count_ngrams([part[:_MOST_TOKENS] for part in corpus.parts()], _VIEWS, keys, vocabulary.is_rare, scale)


def skipgrams_by_view(corpus: Corpus, vocabulary: Vocabulary) -> SkipGrams:
    parts, classes = [part[:_MOST_SKIPGRAM_TOKENS] for part in corpus.parts()], map(vocabulary.classes_of, corpus.words)
    return count_skipgrams(parts, _VIEWS, np.array(list(classes)), vocabulary.class_count)
