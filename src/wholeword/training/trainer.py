"""The two stages of training: the likelihood of the base weights, then the CRF."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from wholeword.network.network import Network
from wholeword.network.ops import NUMPY, Array
from wholeword.network.weights import draw, layout
from wholeword.progress import Progress, Report
from wholeword.scoring import token_bits
from wholeword.settings import Settings
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.batches import batches
from wholeword.training.corpus import Corpus
from wholeword.training.crf import CrfLoss
from wholeword.training.lanes import Lane, threads_for
from wholeword.training.optimiser import Gradients, Optimiser
from wholeword.training.recipe import Recipe
from wholeword.training.streams import WordTable
from wholeword.training.team import Team
from wholeword.training.torch_ops import TorchOps
from wholeword.training.views import VALIDATION_VIEW, WHOLE_VIEW, followers_by_view

Arrays = dict[str, np.ndarray]

_FIRST_CHECK = 0.05  # of the first stage; checks are also at least this far apart
_CHECK_TIME_SHARE = 0.025  # for checks within an epoch, which serve only to show progress
_PATIENCE = 2  # checks without a gain before training stops
_FEWEST_STEPS = 150  # the limit on epochs gives way to this on a short text
_CRF_STEP_COST = 3  # in steps of the first stage; it sizes the CRF stage where no clock does


@dataclass(frozen=True)
class Budget:
    """A stage ends at `deadline` or after `steps`, whichever comes first."""

    deadline: float = math.inf
    steps: float = math.inf


class Trainer:
    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        recipe: Recipe,
        seed: int,
        device: torch.device,
        report: Report | None = None,
        clock: Callable[[], float] = time.monotonic,
        team: Team | None = None,
    ) -> None:
        self.team = team or Team()
        self.corpus, self.settings, self.recipe = corpus, settings, recipe
        self.seed, self.device, self.report, self.clock = seed, device, report, clock
        lexicon_size = recipe.lexicon_size if settings.has("lexicon") else 0
        self.vocabulary = Vocabulary.build(corpus.counts(), lexicon_size, recipe.affix_count)
        self.counts = None
        if settings.has("counts"):
            self.counts = self.vocabulary.prefix_counts_for(corpus.counts_without_each_part())
        self.table = WordTable(self.vocabulary)
        self.followers = (
            followers_by_view(corpus, self.vocabulary, self.table.folded) if settings.has_followers else None
        )
        self.lanes = self._lanes_for(recipe)
        self.batch_size = recipe.batch_size
        self.steps = self.tokens = 0
        self.valid_bits: float | None = None  # of the base weights, per character
        self._deadline = math.inf
        self._check_seconds = 0.0

    @property
    def epochs(self) -> float:
        return self.tokens / len(self.corpus.ids)

    def run(self, deadline: float | None = None, epochs: float | None = None) -> Network:
        """Train until a time on the clock, or for exactly some epochs."""
        share = self.recipe.crf_share if self.settings.has("crf") else 0.0
        began = self.clock()
        if deadline is None:
            assert epochs is not None
            tokens = epochs * len(self.corpus.ids)
            crf_tokens = tokens * share / (1 if self.recipe.crf_trains_network else _CRF_STEP_COST)
            steps = math.ceil((tokens - crf_tokens * self.recipe.crf_trains_network) / self.batch_size)
            crf_steps = math.ceil(crf_tokens / self.recipe.for_crf(self.team.size).batch_size)
            weights = self.fit_base(Budget(steps=steps), stop_early=False)
            crf_budget = Budget(steps=crf_steps)
        else:
            self._deadline = deadline
            steps = max(_FEWEST_STEPS, math.ceil(self.recipe.max_epochs * len(self.corpus.ids) / self.batch_size))
            weights = self.fit_base(Budget(deadline - share * (deadline - began), steps), stop_early=True)
            now = self.clock()
            crf_budget = Budget(min(deadline, now + (now - began) * share / (1 - share)))
        if share:
            weights = self.fit_crf(weights, crf_budget)
        return self.finished(weights)

    def fit_base(self, budget: Budget, stop_early: bool) -> Arrays:
        """The best averaged weights that validation saw."""
        recipe = self.recipe
        best = draw(layout(self.settings, self.vocabulary), self.seed)
        best["speller.context"] *= recipe.context_boost
        trained = [name for name in best if not name.startswith("crf.")]
        optimiser = Optimiser(
            TorchOps(self.device), best, trained, recipe.rate, recipe.decay, recipe.averaging, recipe.whitened()
        )
        checked = checked_steps = stale = 0.0
        checked_time, gradients = self.clock(), self.team.learner(optimiser)

        def learn(lane: Lane) -> Gradients:
            network = self._network(optimiser, TorchOps(self.device, recipe.dropout(self.epochs), lane.rng))
            return gradients(lambda: -lane.read(network).log_probs(network, recipe.alone_weight).mean())

        with threads_for(len(self.lanes)) as pool:
            for progress in self._schedule(budget, "words", self.batch_size):
                optimiser.step(list(pool.map(learn, self.lanes)), progress, pool.map)
                epoch_passed = (self.steps - checked_steps) * self.batch_size >= len(self.corpus.ids)
                time_to_spare = stop_early and (self.clock() - checked_time) * _CHECK_TIME_SHARE > self._check_seconds
                is_due = checked + _FIRST_CHECK <= progress < 1 - _FIRST_CHECK
                if is_due and self.team.most(epoch_passed or time_to_spare):
                    weights = optimiser.averaged()
                    best, stale = (weights, 0) if self._validate(weights) else (best, stale + 1)
                    checked, checked_steps, checked_time = progress, self.steps, self.clock()
                    if stop_early and stale >= _PATIENCE:
                        return best
        weights = optimiser.averaged()
        return weights if self._validate(weights) else best

    def fit_crf(self, weights: Arrays, budget: Budget, loss_type: type[CrfLoss] = CrfLoss) -> Arrays:
        recipe = self.recipe.for_crf(self.team.size)
        lanes = self.lanes if recipe == self.recipe else self._lanes_for(recipe)
        dropout = recipe.dropout(self.epochs) if recipe.crf_trains_network else 0.0
        trained = [name for name in weights if recipe.crf_trains_network or name.startswith("crf.")]
        optimiser = Optimiser(TorchOps(self.device), weights, trained, recipe.crf_rate, recipe.decay, recipe.averaging)
        gradients = self.team.learner(optimiser)

        def loss_of(lane: Lane) -> Array | None:
            network = self._network(optimiser, TorchOps(self.device, dropout, lane.rng))
            searcher, lesson = replace(network, weights=optimiser.current(), ops=NUMPY), lane.read(network)
            loss = loss_type(recipe, self.table, lane.rng)(network, searcher, lesson)
            if loss is not None and recipe.base_weight:
                loss = loss - recipe.base_weight * lesson.log_probs(network).mean()
            return loss if loss is not None and loss.requires_grad else None

        with threads_for(len(lanes)) as pool:
            for progress in self._schedule(budget, "crf", recipe.batch_size):
                losses = [partial(loss_of, lane) for lane in lanes]
                optimiser.step(list(pool.map(gradients, losses)), progress)
        return optimiser.averaged()

    def finished(self, weights: Arrays) -> Network:
        """The network for use. The held-out text rejoins the counts, so that none of the text is lost."""
        vocabulary = replace(self.vocabulary, counts=self.corpus.counts(with_held_out=True))
        # The file holds half precision. Rounding now makes the model equal to its file.
        weights = {name: weight.astype(np.float16).astype(np.float32) for name, weight in weights.items()}
        return Network(self.settings, vocabulary, weights, self.followers and self.followers.view(WHOLE_VIEW))

    def _lanes_for(self, recipe: Recipe) -> list[Lane]:
        memory = self.settings.memory if self.settings.has_memory else 0
        return [
            Lane(
                batches(self.corpus, recipe, memory, self.seed, lane),
                self.table,
                np.random.default_rng([self.seed, lane]),
            )
            for lane in range(self.team.rank, recipe.lanes, self.team.size)
        ]

    def _network(self, optimiser: Optimiser, ops: TorchOps) -> Network:
        return Network(self.settings, self.vocabulary, optimiser.weights, self.followers, ops, self.counts)

    def _schedule(self, budget: Budget, stage: str, batch_size: int) -> Iterator[float]:
        """Yields the stage's progress, from 0 towards 1, once for each step; and at least once."""
        began, steps, progress = self.clock(), 0, 0.0
        while progress < 1:
            yield progress
            steps += 1
            self.steps += 1
            self.tokens += batch_size
            now = self.clock()
            seconds = budget.deadline - began - (self._check_seconds if stage == "words" else 0)
            progress = self.team.most(max(steps / max(budget.steps, 1), (now - began) / max(seconds, 1e-9)))
            if self.report:
                left = (now - began) * (1 / min(max(progress, 1e-9), 1) - 1)
                if stage == "words" and self.settings.has("crf"):
                    left += (now - began + left) * self.recipe.crf_share / (1 - self.recipe.crf_share)
                left = max(0.0, min(left, self._deadline - now))
                self.report(Progress(stage, left, self.tokens, self.valid_bits))

    def _validate(self, weights: Arrays) -> bool:
        """Whether these are the best weights so far. With no validation text, the latest always are."""
        if not self.corpus.valid:
            return True
        settings = self.settings if self.settings.method == "full" else _as_baseline(self.settings)
        network = Network(settings, self.vocabulary, weights, self.followers and self.followers.view(VALIDATION_VIEW))
        began = self.clock()
        bits = sum(sum(token_bits(network, passage)) for passage in self.corpus.valid)
        bits = self.team.most(bits / sum(len(token) for passage in self.corpus.valid for token in passage))
        self._check_seconds = self.clock() - began
        if self.valid_bits is not None and not bits < self.valid_bits:
            return False
        self.valid_bits = bits
        return True


def _as_baseline(settings: Settings) -> Settings:
    return replace(settings, method="baseline", scorer="hidden", normaliser="tail")
