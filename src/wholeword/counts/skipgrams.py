"""How much likelier than chance one class of words is at some distance after another, in the training text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wholeword.text.alphabet import Ints

REACH = 10  # tokens
_WORD, _ENDING = range(2)  # as in `Tokens.classes`
# A table, a distance, and the kind of class of the earlier word and of the later. The far words give the topic.
PAIRS = np.array(
    [
        *((min(distance, 4) - 1, distance, _WORD, _WORD) for distance in range(1, REACH + 1)),
        (4, 1, _ENDING, _ENDING),
        (5, 2, _ENDING, _ENDING),
        (6, 1, _WORD, _ENDING),
    ]
)
SKIP_TABLES = int(PAIRS[:, 0].max()) + 1
STEPS_PER_NAT = 6

SkipGrams = NDArray[np.int8]  # [views, SKIP_TABLES, classes, classes]: log((count + 1) / (expected + 1)), in steps


def count_skipgrams(parts: Sequence[np.ndarray], views: NDArray[np.bool_], classes: Ints, size: int) -> SkipGrams:
    """From the parts of a text, as rows of `classes`. `views` [views, parts] says which parts each view counts."""
    found, columns = np.empty((len(views), SKIP_TABLES, size, size), np.int8), classes.T.astype(np.int32)
    by_part = [[column[ids] for column in columns] for ids in parts]
    for table in range(SKIP_TABLES):
        counts = np.zeros((len(parts), size * size), np.float32)
        for own, kinds in zip(counts, by_part, strict=True):
            for _, distance, earlier, later in PAIRS[PAIRS[:, 0] == table].tolist():
                own += np.bincount(kinds[earlier][:-distance] * size + kinds[later][distance:], minlength=len(own))
        for view, seen in enumerate((views.astype(np.float32) @ counts).reshape(-1, size, size)):
            expected = np.outer(seen.sum(1) / max(seen.sum(), 1), seen.sum(0))
            found[view, table] = np.rint(STEPS_PER_NAT * np.log((seen + 1) / (expected + 1)))
    return found


def classes_before(classes: Ints, places: Ints, ages: Ints) -> Ints:
    """[places, REACH, 2]: those of the tokens before some places, the nearest first; −1 before the text began."""
    distances = np.arange(1, REACH + 1)
    found = classes.take(places[:, None] - distances, 0, mode="clip")
    found[distances > ages[:, None]] = -1
    return found
