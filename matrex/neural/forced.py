"""The log probability of given translations."""

import numpy as np
import torch
from torch import Tensor

from matrex.neural.batches import Pieces
from matrex.neural.network import Grouping, Network
from matrex.neural.photos.attention import View
from matrex.neural.subwords import END
from matrex_core.arrays import Array, Doubles


@torch.inference_mode()
def forced_scores(
    network: Network, source: Pieces, targets: Pieces, sentence_of: Array, view: View | None = None
) -> Doubles:
    """ln P(target | its source sentence), END included.

    The decoder walks the tree of the targets' prefixes a level at a time, so a shared prefix is run once.
    """

    def tensor(values: Array) -> Tensor:
        return torch.from_numpy(values.astype(np.int64)).to(network.device)

    state = network.start(tensor(source.padded()), view)
    table, totals = targets.padded(), np.zeros(len(targets))
    unfinished = np.arange(len(targets))
    # Rows are a level's distinct prefixes, in the order of their sentences.
    sentence_of_row, row_of = np.arange(len(source)), sentence_of.astype(np.int64)
    previous = np.full(len(source), END)
    for column in table.T:
        rank = np.arange(len(previous)) - np.searchsorted(sentence_of_row, sentence_of_row)
        width = int(rank.max()) + 1
        grouping = Grouping(len(source), width, tensor(sentence_of_row * width + rank))
        scores = network.log_probabilities(network.step(state, tensor(previous), grouping))
        ids = column[unfinished]
        totals[unfinished] += scores[tensor(row_of), tensor(ids)].cpu().numpy()
        unfinished = unfinished[ids != END]
        prefixes, row_of = np.unique((row_of * network.output_ids + ids)[ids != END], return_inverse=True)
        parents, previous = np.divmod(prefixes, network.output_ids)
        sentence_of_row = sentence_of_row[parents]
        state.keep_rows(tensor(parents))
    return totals
