"""Whole tokens from one step: each piece's probability is shared among the known tokens that begin with it."""

from collections import Counter

import numpy as np

from wholeword.pretrained.pieces import Kind, Pieces
from wholeword.pretrained.transformer import Transformer
from wholeword.text.tokenizer import can_grow, is_token, tokenize
from wholeword.text.vocabulary import Vocabulary

_PROBED_COMMON, _PROBED_RARE = 2500, 1500  # pieces
_BATCH = 250
_RIDGE = 0.3
_PRIOR = 3  # occurrences that a piece's own wholeness counts as
_LISTED_WORDS = 50_000
_LISTED_TOKENS = 10_000_000  # the length of text that the word lists count as


def first_token(piece: bytes) -> str:
    """Empty if it holds only part of one."""
    token = "".join(tokenize(piece.decode("utf-8", "replace"))[:1])
    return token if "\ufffd" not in token and is_token(token) else ""


def wholeness_of(transformer: Transformer, pieces: Pieces) -> np.ndarray:
    """[pieces]: the chance that a word ends with the piece that begins it, as " toilet" does and " toi" does not.

    The model is asked of some pieces, and their embeddings predict it for the others.
    """
    words = np.flatnonzero([can_grow(t := first_token(own)) and t.encode() == own for own in pieces.bytes])
    rng, start = np.random.default_rng(0), pieces.start()
    rest = rng.permutation(words[_PROBED_COMMON:])  # the first are the commonest
    probed = np.concatenate([words[:_PROBED_COMMON], rest[:_PROBED_RARE]])
    windows = np.stack([np.full(len(probed), start.before[0]), probed], 1)
    batches = (transformer.batch(windows[first : first + _BATCH]) for first in range(0, len(probed), _BATCH))
    asked = np.concatenate([probs @ pieces.ends[Kind.WORD] for probs in batches]).clip(0.01, 0.99)

    inputs = transformer.embeddings[words] - transformer.embeddings[words].mean(0)
    known, logits = inputs[words.searchsorted(probed)], np.log(asked / (1 - asked))
    gram = (known.T @ known).astype(float)
    gram += _RIDGE * gram.diagonal().mean() * np.eye(len(gram))
    guessed = inputs @ np.linalg.solve(gram, known.T @ (logits - logits.mean())) + logits.mean()
    wholeness = np.ones(len(pieces.bytes))
    wholeness[words] = 1 / (1 + np.exp(-guessed))
    wholeness[probed] = asked
    return wholeness.astype(np.float16)


class FirstPieces:
    """A token's share of its first piece is its count, with the piece's wholeness as a prior for the piece itself."""

    def __init__(self, pieces: Pieces, wholeness: np.ndarray, vocabulary: Vocabulary) -> None:
        counts = Counter(vocabulary.counts)
        if vocabulary.listed:
            commonest = vocabulary.listed.commonest(_LISTED_WORDS).items()
            counts.update({word: _LISTED_TOKENS * frequency for word, frequency in commonest})
        shares, totals = Counter[tuple[str, int]](), np.full(len(pieces.bytes), float(_PRIOR))
        for piece, (own, whole) in enumerate(zip(pieces.bytes, wholeness.tolist(), strict=True)):
            if token := first_token(own):
                shares[token, piece] = _PRIOR * whole
        for token, count in counts.items():
            if pieces.spells(spelling := pieces.encode(token), token):
                shares[token, spelling[0]] += count
                totals[spelling[0]] += count
        self.words = sorted({token for token, _ in shares})
        self.ids = dict(zip(self.words, range(len(self.words)), strict=True))
        self.rows = np.arange(len(self.words))
        self._words, self._pieces = np.array([(self.ids[token], piece) for token, piece in shares]).T.copy()
        self._shares = np.fromiter(shares.values(), float, len(shares)) / totals[self._pieces]

    def spread(self, probs: np.ndarray) -> np.ndarray:
        """From [pieces] to [words]. What a piece leaves to unknown words is dropped."""
        return np.bincount(self._words, probs[self._pieces] * self._shares, len(self.words)).astype(np.float32)
