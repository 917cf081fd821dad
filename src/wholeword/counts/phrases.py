"""Hashes of the phrases that end at each place, by which n-grams and repeats are looked up."""

from collections.abc import Sequence

import numpy as np

from wholeword.runtime.kernels import kernel
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import HASH_FACTOR, Hashes, hash_text

PHRASES = (1, 2, 3, 5)  # lengths in tokens
LONGEST = PHRASES[-1]

_LINE_END = np.int64(hash_text("\n")).view(np.uint64)
_HALF = np.uint64(32)


def hash_phrases(keys: Hashes, ages: Ints, lengths: Sequence[int] = PHRASES) -> Hashes:
    """[places, lengths]: the phrases before each place. `keys` has those of LONGEST tokens before the first place.

    `ages` [places] counts the tokens since the text began. Before that there is only the opening line end.
    """
    phrases = np.empty((len(ages), len(lengths)), np.uint64)
    _hash(keys, ages, np.array(lengths), phrases)
    return phrases


@kernel
def _hash(keys: np.ndarray, ages: np.ndarray, lengths: np.ndarray, phrases: np.ndarray) -> None:
    for place in range(len(ages)):
        phrase, back = np.uint64(0), 0
        for column in range(len(lengths)):
            while back < lengths[column]:
                back += 1
                if back <= ages[place]:
                    phrase += keys[LONGEST + place - back]
                elif back == ages[place] + 1:
                    phrase += _LINE_END
                phrase = (phrase ^ phrase >> _HALF) * HASH_FACTOR
            phrases[place, column] = phrase
