"""The followers as training sees them: a view without each part of the corpus, one for validation, one for use."""

import numpy as np

from wholeword.text.followers import Followers, count_followers
from wholeword.text.phrases import Hashes
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import PARTS, Corpus

VALIDATION_VIEW = PARTS
WHOLE_VIEW = PARTS + 1

_MOST_TOKENS = 3_000_000  # of each part: counting takes memory, and the table is full long before


def followers_by_view(corpus: Corpus, vocabulary: Vocabulary, folded: Hashes) -> Followers:
    views = np.ones((PARTS + 2, PARTS + 1), bool)  # [views, the parts and the held-out text]
    np.fill_diagonal(views, False)
    views[:WHOLE_VIEW, PARTS] = False
    return count_followers([part[:_MOST_TOKENS] for part in corpus.parts()], views, folded, vocabulary.is_rare)
