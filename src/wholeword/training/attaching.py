"""Attach a pretrained model to a trained network, and fit how the two are weighed on the validation text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from wholeword.inference.joining import Candidates, Joined, candidates_at, odds_and_gains
from wholeword.inference.state import read, start_state
from wholeword.network.network import Network
from wholeword.pretrained.attached import Pretrained, load_pretrained
from wholeword.pretrained.files import pinned
from wholeword.pretrained.first_pieces import first_token, wholeness_of
from wholeword.runtime.kernels import clock
from wholeword.training.corpus import Corpus
from wholeword.training.torch_ops import TorchOps

# Fitted to GPT-2 and SmolLM2 together, on chat, messages and an encyclopedia. A short text hardly moves them.
SHARE_WEIGHTS = np.array([3.0, -0.6, -2.4, 0.1, 1.0], np.float32)
WORD_WEIGHTS = np.array(
    [[1.0, 0.4, -0.15, 0.25, -0.4, 0, -0.05, 0.3], [0.7, 0.2, 0.25, -0.45, 0.4, -0.2, 0.45, -0.1]], np.float32
).ravel()

_PRIMER_TRIES, _PRIMER_LENGTHS, _PRIMER_CHARACTERS = 100, range(15, 80), 900
_ALONE = 14  # log odds
_TRUST = 20.0  # in the starting weights: the precision of a Gaussian prior


class Example(NamedTuple):
    candidates: Candidates
    token: str
    log_ours: float
    log_theirs: float


def chosen(name: str | None, earlier: Pretrained | None) -> Pretrained | None:
    """The named one, with the starting weights unless it is the earlier one, perhaps in another folder."""
    if name is None:
        return earlier
    name, revision = pinned(name)
    loaded = load_pretrained(name, revision)
    if earlier and earlier.revision == revision:
        pretrained = replace(earlier, name=name)
    else:
        pretrained = Pretrained(name, revision, "", wholeness_of(*loaded), SHARE_WEIGHTS, WORD_WEIGHTS)
    return pretrained.holding(loaded)


def words_of(pretrained: Pretrained | None) -> dict[str, float]:
    """Its pieces that are words, by Zipf's law: a tokenizer lists the commonest first."""
    assert pretrained
    tokens = zip(map(first_token, pretrained.loaded.pieces.bytes), pretrained.wholeness.tolist(), strict=True)
    words = [token[1:] for token, whole in tokens if token[:1] == " " and token[1:].isalpha() and whole > 0.5]
    return {word: 0.1 / rank for rank, word in enumerate(words or ["a"], 1)}


def changed(pretrained: Pretrained, **changes: object) -> Pretrained:
    return replace(pretrained, **changes).holding(pretrained.loaded)  # type: ignore[arg-type]


def primed(pretrained: Pretrained, corpus: Corpus) -> Pretrained:
    """With some short lines from all over the text. They tell it what to expect in an empty box."""
    starts = np.linspace(0, len(corpus.ids), _PRIMER_TRIES, endpoint=False, dtype=int).tolist()
    stretches = ("".join([corpus.words[at] for at in corpus.ids[start : start + 100]]) for start in starts)
    lines = dict.fromkeys(
        line for own in stretches for line in own.split("\n")[1:-1][:1] if len(line) in _PRIMER_LENGTHS
    )
    step = math.ceil(sum(map(len, lines)) / _PRIMER_CHARACTERS) or 1
    return changed(pretrained, primer="\n".join(list(lines)[::step]))


def unfitted(pretrained: Pretrained) -> Pretrained:
    return changed(pretrained, share_weights=SHARE_WEIGHTS, word_weights=WORD_WEIGHTS)


def alone(pretrained: Pretrained) -> Pretrained:
    """Ours keeps a millionth, so that no word is impossible."""
    odds = np.eye(len(SHARE_WEIGHTS), dtype=np.float32)[0] * _ALONE
    return changed(pretrained, share_weights=odds, word_weights=0 * WORD_WEIGHTS)


def examples_of(network: Network, passages: Sequence[Sequence[str]], deadline: float = math.inf) -> Iterator[Example]:
    for passage in passages:
        for chunk in read(network, start_state(network), passage):
            if clock() > deadline:
                return
            joined = chunk.mixture(network)
            assert isinstance(joined, Joined)
            ours = joined.base.log_probs(chunk.tokens)[0].tolist()
            for place, token in enumerate(chunk.tokens.texts):
                theirs = joined.theirs(place)
                found = candidates_at(joined.base.context(place), theirs)
                yield Example(found, token, ours[place], *theirs.log_probs([token]))


def fitted(
    pretrained: Pretrained, network: Network, passages: Sequence[Sequence[str]], deadline: float
) -> tuple[Pretrained, float | None]:
    """`network` has not counted the validation text."""
    examples = examples_of(replace(network, pretrained=pretrained), passages, deadline)
    return fitted_to(pretrained, list(examples))


def fitted_to(pretrained: Pretrained, examples: Sequence[Example]) -> tuple[Pretrained, float | None]:
    """With the likeliest weights, and the bits per character that they give."""
    if not examples:
        return pretrained, None
    ops, found = TorchOps(torch.device("cpu")), [example.candidates for example in examples]
    facts = [
        torch.tensor(np.stack([own.place_facts for own in found])),
        torch.tensor(np.concatenate([own.word_facts for own in found])),
        torch.tensor(np.concatenate([own.rescaled for own in found])),
    ]
    places = torch.tensor(np.repeat(np.arange(len(found)), [len(own.words) for own in found]))
    is_true = torch.tensor([word == own.token for own in examples for word in own.candidates.words], dtype=torch.bool)
    log_ours, log_theirs = torch.tensor([own[2:] for own in examples], dtype=torch.float64).T
    starts = [torch.tensor(own, dtype=torch.float64) for own in (pretrained.share_weights, pretrained.word_weights)]
    weights = [start.clone().requires_grad_() for start in starts]

    def nats() -> torch.Tensor:
        odds, gains = odds_and_gains(ops, weights[0], weights[1], *facts)
        gained, totals = (torch.zeros_like(odds).index_add(0, places, own) for own in (gains * is_true, gains))
        ours = log_ours + torch.log1p((gained * torch.exp(-log_ours.clamp(min=-30))).clamp(min=-0.999))
        return (torch.logaddexp(odds, totals.log1p()) - torch.logaddexp(ours, odds + log_theirs)).sum()

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = nats() + sum(
            _TRUST / 2 * ((own - start) ** 2).sum() for own, start in zip(weights, starts, strict=True)
        )
        total.backward()
        return total

    optimizer = torch.optim.LBFGS(weights, max_iter=50, line_search_fn="strong_wolfe")
    optimizer.step(loss)
    share_weights, word_weights = (own.detach().float().numpy() for own in weights)
    bits = float(nats().detach()) / math.log(2) / sum(len(example.token) for example in examples)
    return changed(pretrained, share_weights=share_weights, word_weights=word_weights), bits
