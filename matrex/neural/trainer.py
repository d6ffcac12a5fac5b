"""The training loop: its clock, validation, early stopping and checkpoint averaging."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from matrex.neural.batches import TrainingBatches
from matrex.neural.checkpoints import Checkpoints
from matrex.neural.history import History, Validation
from matrex.neural.learner import Learner
from matrex.neural.schedule import dropout_rate, learning_rate
from matrex.neural.settings import Recipe
from matrex.neural.workers import Workers
from matrex_core.errors import InputError
from matrex_core.progress import log, progress

VALIDATIONS = 25  # In a whole run, unless they would come more often than both of these:
_VALIDATIONS_IN_AN_EPOCH, _UPDATES_FOR_A_VALIDATION = 4, 200
AVERAGED = 5  # How many of the best checkpoints.
SAVE_SECONDS = 60.0
_MOST_OVERHEAD = 0.05  # The share of a timed run that may go on validating, and of any run on saving.
_CLOSING_SECONDS = 3.0  # For saving and plotting.


@dataclass
class Trainer:
    learner: Learner
    batches: TrainingBatches
    recipe: Recipe
    workers: Workers
    dev_bleu: Callable[[Tensor], float]  # Of a vector of weights.
    checkpoints: Checkpoints | None
    started: float  # When the run began, by `time.monotonic`.
    budget: float = math.inf  # In seconds.
    history: History = field(default_factory=History)
    _best: dict[str, Tensor] = field(default_factory=dict)
    _validation_seconds: float = 0.0

    def resume(self, history: History, state: dict[str, Tensor]) -> None:
        self.history = history
        self.started -= history.seconds
        for name, values in self.learner.state.items():
            values.copy_(state.pop(name))
        self._best = state
        self._report(f"Resuming after {history.updates:,} updates.")

    def run(self, seed: int) -> Tensor:
        """Train, and return the weights to keep."""
        history, workers = self.history, self.workers
        planned = math.ceil(self.recipe.epochs * len(self.batches) / workers.count)
        most = max(_VALIDATIONS_IN_AN_EPOCH * self.recipe.epochs, planned // _UPDATES_FOR_A_VALIDATION)
        validations = min(VALIDATIONS, most)
        stream = self.batches.stream(seed, history.updates * workers.count + workers.rank, workers.count)
        history.seconds = workers.agree(self._seconds())
        validated, save_at = history.progress, history.seconds + SAVE_SECONDS
        with progress("Training", 1) as advance:
            advance(history.progress)
            while history.progress < 1 and history.since_best < self.recipe.patience:
                history.updates += 1
                rate = learning_rate(self.recipe, history.updates, history.progress)
                self.learner.update(
                    next(stream), history.updates, rate, dropout_rate(self.recipe, self._epochs)
                )
                before = history.progress
                self._advance(planned)
                advance(history.progress - before)
                if self._validation_due(validated, validations):
                    validated = history.progress
                    self._validate()
                if self.checkpoints and workers.leads and history.seconds >= save_at:
                    self.checkpoints.save(history, self.learner.state | self._best)
                    taken = self._seconds() - history.seconds
                    save_at = self._seconds() + max(SAVE_SECONDS, taken / _MOST_OVERHEAD)
        if history.progress < 1:
            self._report(f"Stopping early: dev BLEU has not risen in {history.since_best} validations.")
        return self._final_weights()

    @property
    def _epochs(self) -> float:
        return self.history.updates * self.workers.count / len(self.batches)

    def _seconds(self) -> float:
        return time.monotonic() - self.started

    def _advance(self, planned: int) -> None:
        """Spread the rest of the schedule over the updates or the time that is left, whichever is shorter."""
        history = self.history
        before, history.seconds = history.seconds, self.workers.agree(self._seconds())
        deadline = 0.99 * self.budget - 2.5 * self._validation_seconds - _CLOSING_SECONDS
        share = (history.seconds - before) / (deadline - before) if history.seconds < deadline else 1
        by_time = 1 - (1 - history.progress) * (1 - share)
        history.progress = min(max(history.updates / planned, by_time), 1)

    def _validation_due(self, validated: float, count: float) -> bool:
        reached = self.history.progress
        affordable = self._validation_seconds <= _MOST_OVERHEAD * (reached - validated) * self.budget
        return reached == 1 or (int(reached * count) > int(validated * count) and affordable)

    def _validate(self) -> None:
        history, weights = self.history, self.learner.state["average"]
        loss = self.learner.take_loss()
        if not math.isfinite(loss):
            raise InputError(f"training diverged by update {history.updates:,}; lower the learning rate")
        point = Validation(history.updates, self._epochs, history.seconds, loss, self._score(weights))
        history.validations.append(point)
        self._best[str(point.updates)] = weights.to("cpu", copy=True)
        self._best = {str(kept.updates): self._best[str(kept.updates)] for kept in history.best(AVERAGED)}
        self._report(
            f"{history.progress:4.0%}  {point.seconds / 60:.1f} min  epoch {point.epochs:.1f}  "
            f"update {point.updates:,}  loss {point.loss:.3f}  dev BLEU {point.bleu:.2f}"
        )

    def _score(self, weights: Tensor) -> float:
        before = self._seconds()
        bleu = self.workers.agree(self.dev_bleu(weights))
        self._validation_seconds = self.workers.agree(self._seconds() - before)
        return bleu

    def _final_weights(self) -> Tensor:
        best = self.history.best(1)[0]
        if len(self._best) > 1:
            average = torch.stack([self._best[name] for name in sorted(self._best)]).mean(0)
            if (bleu := self._score(average)) >= best.bleu:
                self._report(
                    f"Keeping the average of the {len(self._best)} best checkpoints: dev BLEU {bleu:.2f}."
                )
                return average
        self._report(f"Keeping the checkpoint of update {best.updates:,}: dev BLEU {best.bleu:.2f}.")
        return self._best[str(best.updates)]

    def _report(self, message: str) -> None:
        if self.workers.leads:
            log.info(message)
