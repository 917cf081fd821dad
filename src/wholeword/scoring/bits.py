"""The bits of each word of a text, as a stream."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np

from wholeword.inference.crf import true_log_prob
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.state import CHUNK, Chunk, read, start_state
from wholeword.network.network import Network
from wholeword.runtime.threads import run_all
from wholeword.text.tokenizer import is_blank

_CHUNKS_AT_ONCE = 64


@dataclass(frozen=True)
class WordScore:
    word: str  # a word, a punctuation mark or a line end
    bits: float  # with those of the spaces before it
    line: int  # from 1
    start: int  # offsets in the normalised text
    end: int


def score_stream(
    network: Network, chunks: Iterable[str], by_line: bool = False, chunk: int = CHUNK
) -> Iterator[WordScore]:
    return score_units(network, network.vocabulary.tokenizer.stream_units(chunks), by_line, chunk)


def score_units(
    network: Network, units: Iterable[str], by_line: bool = False, chunk: int = CHUNK
) -> Iterator[WordScore]:
    network.settings.check_has_bits()
    return _rows(_unit_bits(network, units, by_line, chunk))


def token_bits(network: Network, tokens: Iterable[str], by_line: bool = False, chunk: int = CHUNK) -> Iterator[float]:
    jobs = _chunk_jobs(network, iter(tokens), by_line, chunk)
    for first in jobs:
        yield from first()  # alone, so that a short text starts no threads
        # A pretrained model has threads of its own, and must read in order. Small chunks are for short waits.
        if second := chunk >= CHUNK and not network.pretrained and next(jobs, None):
            for bits in run_all(chain([second], islice(jobs, _CHUNKS_AT_ONCE))):
                yield from bits


def _chunk_jobs(
    network: Network, tokens: Iterator[str], by_line: bool, chunk: int
) -> Iterator[Callable[[], list[float]]]:
    """Reading must go in order; weighing what was read need not."""
    state = start_state(network)
    return (partial(_bits, network, own) for own in read(network, state, tokens, state if by_line else None, chunk))


def _bits(network: Network, chunk: Chunk) -> list[float]:
    mixture = chunk.mixture(network)
    if network.settings.method != "crf":  # the only method with a beam before the first letter
        return _as_bits(mixture.log_probs(chunk.tokens)[0])
    words = enumerate(chunk.tokens.texts)
    return _as_bits(np.array([true_log_prob(network, Query(mixture.context(place)), word) for place, word in words]))


def _as_bits(log_probs: np.ndarray) -> list[float]:
    bits: list[float] = np.abs(np.minimum(log_probs, 0) / math.log(2)).tolist()  # rounding may pass certainty
    return bits


def _unit_bits(network: Network, units: Iterable[str], by_line: bool, chunk: int) -> Iterator[tuple[str, float]]:
    waiting: deque[tuple[str, int]] = deque()  # units that were read ahead, and their numbers of tokens

    def tokens() -> Iterator[str]:
        for unit in units:
            parts = network.vocabulary.tokenizer.pieces(unit)
            waiting.append((unit, len(parts)))
            yield from parts

    bits = token_bits(network, tokens(), by_line, chunk)
    for first in bits:
        unit, size = waiting.popleft()
        yield unit, first + sum(islice(bits, size - 1))


def _rows(scored: Iterable[tuple[str, float]]) -> Iterator[WordScore]:
    """Spare white space is charged to the next row; at the end of the text it makes a row of its own."""
    line, end, carried, blank = 1, 0, 0.0, ""
    for unit, bits in scored:
        end += len(unit)
        carried += bits
        blank = unit if len(unit) == 1 and unit != "\n" and is_blank(unit) else ""
        if not blank:
            word = unit.removeprefix(" ")
            yield WordScore(word, carried, line, end - len(word), end)
            line, carried = line + (word == "\n"), 0.0
    if blank:
        yield WordScore(blank, carried, line, end - 1, end)
