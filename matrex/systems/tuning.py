"""How a translator's weights are tuned: by which optimiser, towards which metric, for how long."""

from collections.abc import Callable
from dataclasses import dataclass

from decoder_bridge.nbest import NBestList
from decoder_bridge.tuning.loop import OPTIMIZERS, Optimizer, Tuned, tune_weights
from matrex_core.arrays import Doubles, Flags
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.errors import InputError, require_choice, require_range
from matrex_core.metrics.objectives import OBJECTIVES, Objective
from matrex_core.metrics.scores import metric_splitter
from matrex_core.progress import notice
from matrex_core.text.model import TextModel

FEWEST_SENTENCES = 100  # Weights tuned on fewer fit those sentences alone.


@dataclass(frozen=True)
class Tuning:
    optimizer: str | Optimizer = "mira"
    metric: str = "bleu"
    rounds: int = 5
    nbest: int = 100
    pop_limit: int = 100

    def __post_init__(self) -> None:
        if isinstance(self.optimizer, str):
            require_choice("optimizer", self.optimizer, OPTIMIZERS)
        require_choice("tuning metric", self.metric, OBJECTIVES)
        require_range("the number of tuning rounds", self.rounds, 0)
        require_range("the n-best size", self.nbest, 2, 10_000)

    def token_objective(self, dev: ParallelCorpus, text: TextModel) -> Objective:
        """The metric over a model's own tokens, cut further where the metric would cut them."""
        references = [text.prepare_target(side) for side in dev.references]
        if text.tokenized:
            return OBJECTIVES[self.metric](references, None)
        split = metric_splitter(text.target_language, dev.target)
        return OBJECTIVES[self.metric](references, lambda token: split(text.surface(token)))

    def text_objective(self, dev: ParallelCorpus, *, tokenized: bool) -> Objective:
        """The metric over finished text."""
        split = None if tokenized else metric_splitter(None, dev.target)
        return OBJECTIVES[self.metric](dev.references, split)

    def run(
        self, decode: Callable[[Doubles], NBestList], weights: Doubles, objective: Objective, seed: int
    ) -> Tuned:
        require_range("the seed", seed, 0)
        optimizer = OPTIMIZERS[self.optimizer] if isinstance(self.optimizer, str) else self.optimizer
        tuned = tune_weights(decode, weights, objective, optimizer, self.rounds, seed)
        if tuned.sentences < FEWEST_SENTENCES:
            notice(f"The dev set has only {tuned.sentences} sentences, so the weights may fit them alone.")
        return tuned

    def describe(self, tuned: Tuned, objective: Objective) -> str:
        name = self.optimizer if isinstance(self.optimizer, str) else type(self.optimizer).__name__
        gain = f"{objective.name} {tuned.untuned_score:.1f} to {tuned.score:.1f}"
        return f"{name.upper()} on {tuned.sentences:,} sentences, {gain}"


def usable_dev_pairs(dev: ParallelCorpus) -> ParallelCorpus:
    usable = dev_rows_with_text(dev)
    return dev if usable.all() else dev.select(usable)


def dev_rows_with_text(dev: ParallelCorpus) -> Flags:
    require_corpus(dev, "dev")
    usable = dev.source.has_text() & dev.target.has_text()
    if not usable.any():
        raise InputError("the dev set has no pair with text on both sides")
    return usable
