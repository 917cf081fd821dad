"""Training: the likelihood of the words, which the CRF joins towards the end. A beam's CRF has a second stage."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import torch

from wholeword.counts.ngrams import NGrams
from wholeword.counts.prefixes import count_listed, count_prefixes
from wholeword.counts.skipgrams import SkipGrams
from wholeword.errors import WholewordError
from wholeword.network.network import Network, frequencies_of
from wholeword.network.ops import NUMPY, Array
from wholeword.runtime import kernels
from wholeword.runtime.progress import Progress, Report
from wholeword.scoring.bits import token_bits
from wholeword.settings import Settings
from wholeword.training.batches import batches
from wholeword.training.checkpoints import Checkpoints
from wholeword.training.corpus import Corpus
from wholeword.training.cpu_ops import ops_for
from wholeword.training.crf import CrfLoss
from wholeword.training.distributed import Processes
from wholeword.training.optimizer import Arrays, Gradients, Optimizer, Snapshot, are_sound
from wholeword.training.origins import Scratch
from wholeword.training.recipe import Recipe
from wholeword.training.stages import COOLING_FROM, Budget, Stage
from wholeword.training.torch_ops import TorchOps
from wholeword.training.views import VALIDATION_VIEW, WHOLE_VIEW, ngrams_by_view
from wholeword.training.workers import Worker, threads_for

_FIRST_CHECK = 0.05  # of the first stage; checks are also at least this far apart
_CHECK_TIME_SHARE = 0.025  # for checks within an epoch, which serve only to show progress
_PATIENCE = 2  # checks without a gain before training goes back to the best, and cools
_MOST_FAILED_STEPS = 10
_FEWEST_STEPS = 150  # the limit on epochs gives way to this on a short text
_UNCHECKED_STEPS = 8  # for a text too short to validate on, which would soon crowd out a word list
_CRF_STEP_COST = 3  # in steps of the first stage; it sizes the CRF stage where no clock does
_CARRIED = ("steps", "tokens", "valid_bits", "_best", "_began", "_deadline")  # from a checkpoint


class Trainer:
    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        recipe: Recipe,
        seed: int,
        device: torch.device,
        report: Report | None = None,
        clock: Callable[[], float] = kernels.clock,
        processes: Processes | None = None,
        origin: Scratch | None = None,
        checkpoints: Checkpoints | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> None:
        self.processes, self.origin = processes or Processes(), origin or Scratch()
        self.corpus, self.settings, self.recipe = corpus, settings, recipe
        self.seed, self.device, self.report, self.clock = seed, device, report, clock
        self.vocabulary = self.origin.vocabulary(corpus, settings, recipe)
        views = self.origin.counts(corpus, corpus.counts_without_each_part())
        self.frequencies = frequencies_of(self.vocabulary, views)
        self.counts = self._valid_counts = None
        if settings.has("counts"):
            listed = count_listed(self.vocabulary)
            self.counts = count_prefixes(self.vocabulary, views, listed)
            self._valid_counts = count_prefixes(self.vocabulary, self.vocabulary.counts_by_id[None], listed)
        self.ngrams = None
        if settings.has_ngrams:
            own = ngrams_by_view(corpus, self.vocabulary, recipe.ngram_scale)
            self.ngrams = self.origin.ngrams(self.vocabulary, own)
        self.skipgrams = self.origin.skipgrams(corpus, self.vocabulary) if settings.has_skipgrams else None
        self.workers = self._workers_for(recipe)
        self.batch_size = recipe.batch_size
        self.steps = self.tokens = 0
        self.valid_bits: float | None = None  # per character; without a beam's CRF
        self.unfinished: str | None = None  # why: "stopped" or "diverged"
        self._checkpoints, self._stop = checkpoints, stop
        self._best: Arrays = {}
        self._saved: Snapshot = {}
        self._began, self._deadline = 0.0, math.inf

    @property
    def epochs(self) -> float:
        return self.tokens / len(self.corpus.ids)

    def run(self, deadline: float | None = None, epochs: float | None = None, saved: Snapshot | None = None) -> Network:
        """Train until a time on the clock, or for exactly some epochs; from the start, or from a checkpoint."""
        share = self.recipe.crf_share if self.settings.has_beam_crf else 0.0
        self._began, self._deadline = self.clock(), math.inf if deadline is None else deadline
        if saved:
            self._resume(saved)
        if epochs is None:
            steps = max(_FEWEST_STEPS, math.ceil(self.recipe.max_epochs * len(self.corpus.ids) / self.batch_size))
            steps = _UNCHECKED_STEPS if self.vocabulary.listed and not self.corpus.valid else steps
            budget = Budget(self._deadline - share * (self._deadline - self._began), steps)
        else:
            tokens = epochs * len(self.corpus.ids)
            crf_tokens = tokens * share / (1 if self.recipe.crf_trains_network else _CRF_STEP_COST)
            budget = Budget(steps=math.ceil((tokens - crf_tokens * self.recipe.crf_trains_network) / self.batch_size))

        is_past_base = saved and saved["stage"]["name"] == "crf"
        weights = self._best if is_past_base else self.fit_base(budget, stop_early=epochs is None)
        if share and not self.unfinished:
            if epochs is None:
                now = self.clock()
                budget = Budget(min(self._deadline, now + (now - self._began) * share / (1 - share)))
            else:
                budget = Budget(steps=math.ceil(crf_tokens / self.recipe.for_crf(self.processes.size).batch_size))
            weights = self.fit_crf(weights, budget)
        return self.finished(weights)

    def fit_base(self, budget: Budget, stop_early: bool) -> Arrays:
        """The best averaged weights that validation saw."""
        recipe = self.recipe
        start = self.origin.weights(self.settings, self.vocabulary, recipe, self.seed)
        trained = [name for name in start if self.settings.has_step_crf or not name.startswith("crf.")]
        optimizer = Optimizer(
            ops_for(self.device), start, trained, recipe.rate, recipe.decay, recipe.averaging, recipe.soap()
        )
        stage = self._enter("words", budget, optimizer, self.workers)
        gradients = self.processes.learner(optimizer)

        def learn(worker: Worker) -> Gradients:
            network = self.network_of(optimizer, ops_for(self.device, recipe.dropout(self.epochs), worker.rng))
            objective = network, recipe.alone_weight, recipe.step_crf_places * self._has_crf_joined(stage.progress)
            return gradients(lambda: -worker.read(network).log_probs(*objective).mean())

        with threads_for(len(self.workers)) as pool:
            for progress in self._schedule(stage, self.batch_size, optimizer, self.workers):
                found = list(pool.map(learn, self.workers))
                optimizer.step(found, progress, pool.map)
                stage.failed_steps = 0 if any(found) else stage.failed_steps + 1
                if stage.failed_steps >= _MOST_FAILED_STEPS:
                    break
                if self._is_check_due(stage, stop_early):
                    self._check(stage, optimizer.averaged())
                    if stop_early and stage.stale_checks >= _PATIENCE and progress < COOLING_FROM:
                        optimizer.go_back_to(self._best)
                        stage.cool()
        if stage.failed_steps >= min(_MOST_FAILED_STEPS, max(stage.steps, 1)) or not are_sound(optimizer.current()):
            self.unfinished = "diverged"
        if stage.failed_steps < stage.steps:
            self._check(stage, optimizer.averaged())
        if not self._best:
            raise WholewordError("the loss stopped being finite before there was a model to keep; try another seed")
        return self._best

    def fit_crf(self, weights: Arrays, budget: Budget, loss_type: type[CrfLoss] = CrfLoss) -> Arrays:
        recipe = self.recipe.for_crf(self.processes.size)
        workers = self.workers if recipe == self.recipe else self._workers_for(recipe)
        trained = [name for name in weights if recipe.crf_trains_network or name.startswith("crf.")]
        optimizer = Optimizer(ops_for(self.device), weights, trained, recipe.crf_rate, recipe.decay, recipe.averaging)
        stage = self._enter("crf", budget, optimizer, workers)
        epochs_before = (self.tokens - stage.steps * recipe.batch_size) / len(self.corpus.ids)
        dropout = recipe.dropout(epochs_before) if recipe.crf_trains_network else 0.0
        gradients = self.processes.learner(optimizer)

        def loss_of(worker: Worker) -> Array | None:
            network = self.network_of(optimizer, ops_for(self.device, dropout, worker.rng))
            searcher, batch = replace(network, weights=optimizer.current(), ops=NUMPY), worker.read(network)
            loss = loss_type(recipe, worker.rng)(network, searcher, batch)
            if loss is not None and recipe.base_weight:
                loss = loss - recipe.base_weight * batch.log_probs(network).mean()
            return loss if loss is not None and loss.requires_grad else None

        with threads_for(len(workers)) as pool:
            for progress in self._schedule(stage, recipe.batch_size, optimizer, workers):
                losses = [partial(loss_of, worker) for worker in workers]
                optimizer.step(list(pool.map(gradients, losses)), progress)
                if not are_sound(optimizer.current()):
                    self.unfinished = "diverged"
                    return weights
        return optimizer.averaged()

    def finished(self, weights: Arrays) -> Network:
        """The network for use."""
        vocabulary = self.origin.finished(self.corpus, self.vocabulary)
        # The file holds half precision. Rounding now makes the model equal to its file.
        weights = {name: weight.astype(np.float16).astype(np.float32) for name, weight in weights.items()}
        return Network(self.settings, vocabulary, weights, *self._tables(WHOLE_VIEW))

    def _tables(self, view: int) -> tuple[NGrams | None, SkipGrams | None]:
        skipgrams = None if self.skipgrams is None else self.skipgrams[[view % len(self.skipgrams)]]
        return self.ngrams and self.ngrams.view(view), skipgrams

    def _has_crf_joined(self, progress: float) -> bool:
        return self.settings.has_step_crf and progress >= self.recipe.step_crf_from

    def _workers_for(self, recipe: Recipe) -> list[Worker]:
        memory = self.settings.memory if self.settings.has_memory else 0
        return [
            Worker(
                batches(self.corpus, recipe, memory, self.seed, worker),
                np.random.default_rng([self.seed, worker]),
            )
            for worker in range(self.processes.rank, recipe.workers, self.processes.size)
        ]

    def network_of(self, optimizer: Optimizer, ops: TorchOps) -> Network:
        """The network in training, with a view of the counts for each part of the corpus."""
        tables = self.ngrams, self.skipgrams
        return Network(self.settings, self.vocabulary, optimizer.weights, *tables, ops, self.counts, self.frequencies)

    def _resume(self, saved: Snapshot) -> None:
        """The clock is set back to the checkpoint's time, so that every deadline still holds."""
        self._saved, clock = saved, self.clock
        for name in _CARRIED:
            setattr(self, name, saved[name])
        gap = clock() - saved["time"]
        self.clock = lambda: clock() - gap

    def _enter(self, name: str, budget: Budget, optimizer: Optimizer, workers: list[Worker]) -> Stage:
        saved, self._saved = self._saved, {}
        if not saved:
            return Stage(name, budget.deadline, budget.steps, began=(now := self.clock()), checked_time=now)
        optimizer.restore(saved["optimiser"])
        for worker, snapshot in zip(workers, saved["lanes"], strict=True):
            worker.restore(snapshot)
        return Stage(**saved["stage"])

    def _schedule(self, stage: Stage, batch_size: int, optimizer: Optimizer, workers: list[Worker]) -> Iterator[float]:
        """Yields the stage's progress once for each step. Between steps it reports, checkpoints and may stop."""
        while stage.progress < 1 and not self.unfinished:
            yield stage.progress
            stage.steps += 1
            self.steps += 1
            self.tokens += batch_size
            now = self.clock()
            stage.progress = self.processes.most(stage.progress_at(now))
            self._report(stage, now)
            if self._stop and self.processes.most(self._stop()):
                self.unfinished = "stopped"
            if self._checkpoints and (self.unfinished or self._checkpoints.is_due()) and are_sound(optimizer.current()):
                parts = {"optimiser": optimizer.snapshot(), "lanes": [worker.snapshot() for worker in workers]}
                carried = {name: getattr(self, name) for name in _CARRIED}
                self._checkpoints.write(parts | carried | {"stage": asdict(stage), "time": now})

    def _report(self, stage: Stage, now: float) -> None:
        if self.report:
            spent, share = now - stage.began, self.recipe.crf_share
            left = spent * (1 / min(max(stage.progress, 1e-9), 1) - 1)
            if stage.name == "words" and self.settings.has_beam_crf:
                left += (spent + left) * share / (1 - share)
            name = "crf" if self._has_crf_joined(stage.progress) else stage.name
            self.report(Progress(name, max(0.0, min(left, self._deadline - now)), self.tokens, self.valid_bits))

    def _is_check_due(self, stage: Stage, is_timed: bool) -> bool:
        epoch_passed = (stage.steps - stage.checked_steps) * self.batch_size >= len(self.corpus.ids)
        time_to_spare = is_timed and (self.clock() - stage.checked_time) * _CHECK_TIME_SHARE > stage.check_seconds
        is_far_enough = stage.checked_progress + _FIRST_CHECK <= stage.progress < 1 - _FIRST_CHECK
        return is_far_enough and not stage.cooling and bool(self.processes.most(epoch_passed or time_to_spare))

    def _check(self, stage: Stage, weights: Arrays) -> None:
        """Keep these weights if they are the best so far. With no validation text, any sound ones are."""
        began, is_best = self.clock(), are_sound(weights)
        if is_best and self.corpus.valid:
            bits = self.processes.most(self._valid_bits_of(weights))
            if is_best := bits < (math.inf if self.valid_bits is None else self.valid_bits):
                self.valid_bits = bits
        self._best, stage.stale_checks = (
            (weights, 0) if is_best else (self._best, stage.stale_checks + bool(self._best))
        )
        stage.checked_progress, stage.checked_steps, stage.checked_time = stage.progress, stage.steps, self.clock()
        stage.check_seconds = stage.checked_time - began

    def _valid_bits_of(self, weights: Arrays) -> float:
        network = self.for_validation(weights)
        bits = sum(sum(token_bits(network, passage)) for passage in self.corpus.valid)
        return bits / sum(len(token) for passage in self.corpus.valid for token in passage)

    def for_validation(self, weights: Arrays) -> Network:
        """With counts that lack the validation text."""
        settings = self.settings
        if settings.method != "full":
            settings = replace(settings, method="baseline", scorer="hidden", normaliser="tail")
        return Network(settings, self.vocabulary, weights, *self._tables(VALIDATION_VIEW), NUMPY, self._valid_counts)
