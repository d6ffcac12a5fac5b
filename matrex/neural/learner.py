"""One update of a network's weights from one batch."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adamw import adamw

from matrex.neural.batches import Batch
from matrex.neural.graphs import Graphed
from matrex.neural.loss import output_gradients
from matrex.neural.network import Network
from matrex.neural.settings import Recipe
from matrex.neural.subwords import END, PAD
from matrex.neural.workers import Workers
from matrex_core.device import training_precision

_MOST_GRADIENT_NORM = 1.0
_AVERAGED_SHARE = 0.05  # Of the updates so far: the reach of the moving average.


class Learner:
    """Mixed precision: a copy of the network computes in bfloat16, and Adam works on float32 weights.

    All weights lie in one vector, so that casting, clipping, Adam and averaging are one call each.
    """

    def __init__(self, network: Network, recipe: Recipe, workers: Workers) -> None:
        self._recipe, self._workers = recipe, workers
        self._network = copy.deepcopy(network).to(training_precision(network.device))
        self._working = flatten_weights(self._network)
        self._working_gradient = torch.zeros_like(self._working)
        weights = flatten_weights(network).clone()
        self.state = {
            "weights": weights,
            "average": weights.clone(),
            "gradient_mean": torch.zeros_like(weights),
            "gradient_square": torch.zeros_like(weights),
            "updates": weights.new_zeros(()),
        }
        self._batch_loss, self._loss = weights.new_zeros(2), weights.new_zeros(2)
        self._run: Callable[..., None] | None = None

    def update(self, batch: Batch, number: int, rate: float, dropout: float) -> None:
        """Make the `number`-th update, counted from one."""
        if (
            self._run is None or dropout != self._network.dropout.rate
        ):  # A graph holds the rate it was made with.
            self._network.dropout.rate, device = dropout, self._network.device
            self._run = Graphed(self._differentiate, device) if device.type == "cuda" else self._differentiate
        self._network.dropout.offsets.seed(number * self._workers.count + self._workers.rank)
        state = self.state
        self._working.copy_(state["weights"])
        self._run(*(torch.as_tensor(values) for values in batch if values is not None))
        self._loss += self._batch_loss
        gradient = self._workers.add_up(self._working_gradient.float())
        # Dividing by a constant gives a token the same weight in a full batch and in an epoch's last one.
        tokens = self._recipe.batch_tokens * self._workers.count * (2 if self._recipe.consistency else 1)
        gradient /= (gradient.dot(gradient).sqrt() / _MOST_GRADIENT_NORM).clamp(min=tokens)
        adamw(
            [state["weights"]],
            [gradient],
            [state["gradient_mean"]],
            [state["gradient_square"]],
            [],
            [state["updates"]],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=rate,
            weight_decay=self._recipe.weight_decay,
            eps=1e-9,
            maximize=False,
        )
        state["average"].lerp_(state["weights"], 1 / (1 + _AVERAGED_SHARE * number))

    def take_loss(self) -> float:
        """Cross-entropy for each target piece since the last call."""
        total, pieces = self._workers.add_up(self._loss).tolist()
        self._loss.zero_()
        return total / max(pieces, 1)

    def _differentiate(self, source: Tensor, target: Tensor, photos: Tensor | None = None) -> None:
        network, recipe = self._network, self._recipe
        passes = 2 if recipe.consistency else 1
        previous = functional.pad(target[:, :-1], (1, 0), value=END)
        view = None
        if photos is not None and network.photo_attention:
            view = network.photo_attention.view(photos, len(source) if passes == 2 else 0)
        vectors = network(source.repeat(passes, 1), previous.repeat(passes, 1), view)
        vectors = vectors.view(passes, target.numel(), -1)
        weights = network.output_weights
        output = output_gradients(
            vectors, weights, target.flatten(), recipe.label_smoothing, recipe.consistency
        )
        gradients = torch.autograd.grad(
            [vectors, weights], list(network.parameters()), [output.vectors, output.weights]
        )
        torch.cat([gradient.flatten() for gradient in gradients], out=self._working_gradient)
        torch.stack([output.cross_entropy, (target != PAD).sum().float()], out=self._batch_loss)


def flatten_weights(network: Network) -> Tensor:
    """Move a network's weights into one vector, through which they can all be set."""
    vector = torch.nn.utils.parameters_to_vector(network.parameters()).detach()
    torch.nn.utils.vector_to_parameters(vector, network.parameters())
    return vector
