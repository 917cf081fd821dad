"""The ngrams as training sees them: a view without each part of the corpus, one for validation, one for use."""

import numpy as np

from wholeword.counts.ngrams import NGrams, count_ngrams
from wholeword.text.case import key_of
from wholeword.text.hashing import hash_text
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import PARTS, Corpus

VALIDATION_VIEW = PARTS
WHOLE_VIEW = PARTS + 1

_MOST_TOKENS = 3_000_000  # of each part: counting takes memory, and the table is full long before


def ngrams_by_view(corpus: Corpus, vocabulary: Vocabulary) -> NGrams:
    views = np.ones((PARTS + 2, PARTS + 1), bool)  # [views, the parts and the held-out text]
    np.fill_diagonal(views, False)
    views[:WHOLE_VIEW, PARTS] = False
    keys = np.array([hash_text(key_of(word)) for word in vocabulary.words]).view(np.uint64)
    return count_ngrams([part[:_MOST_TOKENS] for part in corpus.parts()], views, keys, vocabulary.is_rare)
