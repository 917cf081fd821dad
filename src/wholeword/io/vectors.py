"""Read word vectors as GloVe, word2vec and fastText write them in text."""

from dataclasses import dataclass

import numpy as np

from wholeword.errors import WholewordError
from wholeword.io.files import PathLike, read_lines
from wholeword.text.tokenizer import is_token, is_word, normalise


@dataclass(frozen=True)
class Vectors:
    words: list[str]
    values: np.ndarray  # [words, dimensions]
    skipped: int  # entries that were repeats or not single words, such as "," and "u.s."


def read_vectors(path: PathLike, limit: int, encoding: str | None = None) -> Vectors:
    """The first `limit` words of a file."""
    rows: dict[str, np.ndarray] = {}
    dimensions = skipped = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        fields = line.replace("\t", " ").split(" ")
        fields = [field for field in fields if field]  # not str.split(), which would also cut at a no-break space
        if not fields:
            continue
        if not dimensions and len(fields) == 2 and all(field.isdecimal() for field in fields):
            dimensions = int(fields[1])  # a header: the number of words, then of dimensions
            continue
        dimensions = dimensions or len(fields) - 1
        values = _numbers(fields[-dimensions:]) if 0 < dimensions < len(fields) else None
        if values is None or (len(fields) > dimensions + 1 and _numbers(fields[1:]) is not None):
            expected = f"{dimensions} numbers" if rows else "numbers"
            raise WholewordError(f"{path}, line {number}: expected a word and {expected}; give a text file of vectors")
        word = normalise(" ".join(fields[:-dimensions]))
        if word in rows or not (is_word(word) and is_token(word)):
            skipped += 1
            continue
        rows[word] = values
        if len(rows) == limit:
            break
    if not rows:
        raise WholewordError(f"{path} has no word vectors; give a GloVe, word2vec or fastText text file")
    return Vectors(list(rows), np.stack(list(rows.values())), skipped)


def _numbers(fields: list[str]) -> np.ndarray | None:
    try:
        values = np.array(fields, np.float32)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None
