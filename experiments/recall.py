"""Fit the weights with which the CRF scores a person's n-grams: python -m experiments.recall CORPORA CHAT NOVELS

CHAT and NOVELS are models of en-chat and cs-novels. An episode is some earlier writing, and what is written next.
It rewrites `keyboard/recall.json`.
"""

import json
import math
import random
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch

import wholeword
from wholeword.inference.crf import true_log_prob
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.state import contexts_along
from wholeword.keyboard import recall
from wholeword.text.tokenizer import tokenize
from wholeword.training.torch_ops import TorchOps

_UNITS = 16
_STEPS = 300
_MESSAGES = 150  # that are written next

Episode = tuple[wholeword.Model, list[str], list[str]]
Example = tuple[recall.Candidates, str, float]  # with the token that came, and its log probability without them


def message_episodes(models: list[wholeword.Model], messages: list[str], rng: random.Random) -> Iterator[Episode]:
    """People who say new things, who repeat themselves, who have a routine, and whose favourite sentences change."""
    for size in (5, 100, 300, 1000, 4500):
        for repeats in (0.1, 0.7):
            pool = rng.sample(messages, len(messages))
            earlier, new = pool[:size], pool[-_MESSAGES:]
            yield rng.choice(models), earlier, [rng.choice(earlier) if rng.random() < repeats else own for own in new]
    for size in (20, 100, 400):
        routine = rng.sample(messages, size)
        again = [own if rng.random() < 0.7 else rng.choice(routine + messages[:size]) for own in routine]
        yield rng.choice(models), routine, again[: _MESSAGES // 2]
    for size in (100, 300, 1000, 3000):
        favourites, said = rng.sample(messages, 60), []
        for _ in range(size + _MESSAGES // 3):
            if rng.random() < 0.3:
                favourites[rng.randrange(len(favourites))] = rng.choice(messages)
            said.append(
                favourites[int(len(favourites) ** rng.random()) - 1] if rng.random() < 0.6 else rng.choice(messages)
            )
        yield rng.choice(models), said[:size], said[size:]


def writer_episodes(model: wholeword.Model, text: str, sizes: list[int]) -> Iterator[Episode]:
    """Running text, after so many characters of the same document."""
    documents = sorted(text.split("\n\n"), key=len, reverse=True)
    for size, document in zip(sizes, documents, strict=False):
        middle = document.index("\n", min(size, len(document) - 8000)) + 1
        yield model, [document[:middle]], [document[middle : middle + 6000]]


def examples_of(model: wholeword.Model, earlier: list[str], later: list[str]) -> Iterator[Example]:
    session = model.session()
    session.learn("\n".join(earlier))
    memory = session._memory
    for text in later:
        tokens = ["\n", *tokenize(text + "\n")]
        for place, context in enumerate(contexts_along(model.network, tokens[1:]), 1):
            context = memory.words.mixed_into(context)
            if found := recall.candidates(memory.index, context, tokens[max(0, place - 10) : place]):
                yield found, tokens[place], true_log_prob(model.network, Query(context), tokens[place])
        session.learn(text)


def fit(examples: list[Example]) -> dict[str, list]:
    torch.manual_seed(0)
    facts = torch.tensor(np.concatenate([found.facts for found, _, _ in examples]))
    places = torch.tensor(np.repeat(np.arange(len(examples)), [len(found.words) for found, _, _ in examples]))
    is_true = torch.tensor([word == token for found, token, _ in examples for word in found.words])
    base = torch.tensor([math.exp(max(log_prob, -30)) for _, _, log_prob in examples])
    weights = {
        "units": torch.randn(facts.shape[1], _UNITS) * 0.2,
        "unit_bias": torch.zeros(_UNITS),
        "output": torch.randn(_UNITS) * 0.1,
        "direct": torch.zeros(facts.shape[1]),
        "bias": torch.tensor(-4.0),
    }
    optimizer = torch.optim.Adam([own.requires_grad_() for own in weights.values()], 0.03)
    schedule, ops = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS), TorchOps(torch.device("cpu"))
    for _ in range(_STEPS):
        gains = recall.log_gains(ops, weights, facts).exp()
        gained, totals = (torch.zeros(len(base)).index_add(0, places, own) for own in (gains * is_true, gains))
        loss = (totals.log1p() - (base + gained).log()).mean()
        optimizer.zero_grad()
        (loss + 3e-4 * (weights["units"].square().sum() + weights["output"].square().sum())).backward()
        optimizer.step()
        schedule.step()
    print(f"{-base.log().mean():.3f} nats a token without the person's n-grams, and {loss:.3f} with them")
    return {name: own.detach().double().round(decimals=3).tolist() for name, own in weights.items()}


def main(corpora: Path, chat: wholeword.Model, novels: wholeword.Model) -> None:
    def text(corpus: str, split: str = "valid") -> str:
        return (corpora / corpus / f"{split}.txt").read_text("utf-8")

    messages = list(filter(None, text("en-aac", "train").splitlines()))
    episodes = [
        *message_episodes([chat, chat, wholeword.train(language="en")], messages, random.Random(0)),
        *writer_episodes(novels, text("cs-novels"), [3000, 20_000, 60_000, 80_000]),
        *writer_episodes(chat, text("en-chat"), [30_000, 10_000]),
        (chat, [text("en-podcasts")[:-6000]], [text("en-podcasts")[-6000:]]),
    ]
    weights = fit([example for episode in episodes for example in islice(examples_of(*episode), 1200)])
    Path(recall.__file__).with_name("recall.json").write_text(json.dumps(weights) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(wholeword.load, sys.argv[2:]))
