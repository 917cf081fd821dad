"""The training text as token numbers in a memory-mapped file, with its validation text set aside."""

import tempfile
import zlib
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np

from wholeword.errors import WholewordError
from wholeword.text.alphabet import Ints
from wholeword.text.case import parts_of
from wholeword.text.tokenizer import TOKENIZER, Tokenizer, is_word

PARTS = 8  # prefix counts for a token come from the other parts, or the speller would trust them blindly
_VALID_TOKENS = 6000
_VALID_SHARE = 0.05
_VALID_PASSAGES = 4
_SHORTEST_WITH_VALIDATION = 400  # tokens
_LINE_SEARCH = 100  # tokens to look ahead for a line start
_BLOCK = 1 << 20  # tokens in memory at once

Document = Iterable[str]  # a text, in chunks


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # each distinct token, sorted
    ids: np.ndarray  # [tokens]
    valid: list[list[str]]  # passages of tokens
    held_out: np.ndarray  # [tokens]: those of them that were taken from the training text

    def counts(self, with_held_out: bool = False) -> dict[str, int]:
        return dict(zip(self.words, self._part_counts[: PARTS + with_held_out].sum(0).tolist(), strict=True))

    def checksums(self) -> dict[str, int]:
        text = zlib.crc32(self.held_out.data, zlib.crc32(self.ids.data, zlib.crc32(ascii(self.words).encode())))
        # Held-out passages are part of the training text.
        return {
            "training text": text,
            "validation text": zlib.crc32(ascii(self.valid * (not len(self.held_out))).encode()),
        }

    def parts(self) -> list[np.ndarray]:
        """The PARTS of the training text, then the held-out text."""
        return [*np.split(self.ids, -(-np.arange(1, PARTS) * len(self.ids) // PARTS)), self.held_out]

    def parts_of(self, positions: Ints) -> Ints:
        return positions * PARTS // len(self.ids)

    def counts_without_each_part(self) -> Ints:
        """[PARTS, words]"""
        inside = self._part_counts[:PARTS]
        return np.asarray(inside.sum(0) - inside)

    @cached_property
    def _part_counts(self) -> Ints:
        counts = np.zeros((PARTS + 1, len(self.words)), np.int64)
        for row, part in zip(counts, self.parts(), strict=True):
            for block in _blocks(part):
                np.add.at(row, block, 1)
        return counts


def load_corpus(
    documents: Iterable[Document],
    valid_documents: Iterable[Document] | None = None,
    more_words: Iterable[str] = (),
    tokenizer: Tokenizer = TOKENIZER,
) -> Corpus:
    """`more_words` and the parts of words with apostrophes get numbers too, though the text may lack them."""
    words, ids = _number(documents, tokenizer, "training", more_words)
    if valid_documents is not None:
        return Corpus(words, ids, validation_passages(valid_documents, tokenizer), ids[:0])
    if len(ids) < _SHORTEST_WITH_VALIDATION:
        return Corpus(words, ids, [], ids[:0])

    spans = _passages(words, ids, min(_VALID_TOKENS, int(_VALID_SHARE * len(ids))))
    valid = [[words[i] for i in ids[span]] for span in spans]
    held_out, size = np.concatenate([ids[span] for span in spans]), spans[0].start
    for span, following in pairwise([*spans, slice(len(ids), None)]):
        for block in _blocks(ids[span.stop : following.start]):
            ids[size : size + len(block)] = block
            size += len(block)
    return Corpus(words, ids[:size], valid, held_out)


def validation_passages(documents: Iterable[Document], tokenizer: Tokenizer) -> list[list[str]]:
    words, ids = _number(documents, tokenizer, "validation")
    return [[words[i] for i in ids[span]] for span in _passages(words, ids, _VALID_TOKENS)]


def next_line_start(words: list[str], ids: np.ndarray, position: int, reach: int = _LINE_SEARCH) -> int:
    """The first line start at or soon after a position, else the position itself."""
    for start in range(position, min(position + min(reach, _LINE_SEARCH), len(ids))):
        if words[ids[start - 1]] == "\n":
            return start
    return position


def _number(
    documents: Iterable[Document], tokenizer: Tokenizer, role: str, more_words: Iterable[str] = ()
) -> tuple[list[str], np.ndarray]:
    numbers: dict[str, int] = {}
    tokens = _tokens(documents, tokenizer)
    try:
        with tempfile.TemporaryFile() as file:  # it has no name, and goes when the mapping does
            while block := array("i", [numbers.setdefault(token, len(numbers)) for token in islice(tokens, _BLOCK)]):
                file.write(block)
            if not any(map(is_word, numbers)):
                raise WholewordError(f"the {role} text has no words; give text that has some")
            file.flush()
            ids = np.asarray(np.memmap(file, np.int32, "r+"))
    except OSError as error:
        raise WholewordError(
            f"cannot keep the {role} text in a temporary file: {error.strerror}; set TMPDIR"
        ) from error
    for word in [*more_words, *(part for token in numbers for part in parts_of(token))]:
        numbers.setdefault(word, len(numbers))
    words = sorted(numbers)
    places = np.argsort([numbers[word] for word in words])
    for part in _blocks(ids):
        part[:] = places[part]
    return words, ids


def _blocks(ids: np.ndarray) -> Iterator[np.ndarray]:
    return (ids[first : first + _BLOCK] for first in range(0, len(ids), _BLOCK))


def _tokens(documents: Iterable[Document], tokenizer: Tokenizer) -> Iterator[str]:
    for document in documents:
        unit = "\n"
        for unit in tokenizer.stream_units(document):
            yield from tokenizer.pieces(unit)
        if unit != "\n":
            yield "\n"


def _passages(words: list[str], ids: np.ndarray, total: int) -> list[slice]:
    """Evenly spaced passages of about `total` tokens in all."""
    if len(ids) <= total:
        return [slice(0, len(ids))]
    length, stride = total // _VALID_PASSAGES, len(ids) // _VALID_PASSAGES
    spare = (stride - length) // 2
    starts = [next_line_start(words, ids, index * stride + spare, spare) for index in range(_VALID_PASSAGES)]
    return [slice(start, start + length) for start in starts]
