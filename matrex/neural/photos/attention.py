"""The gated attention over a photo's regions, of Calixto, Liu and Campbell 2017.

Departure: each region is first reduced to `width` values. All that follows is linear in the regions, so this
only limits the rank, and it takes the 1,024 channels out of every step of the decoder.
"""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from matrex.neural.dropout import Dropout


class PhotoSize(NamedTuple):
    channels: int
    width: int


class View(NamedTuple):
    """What a decoder sees of each sentence's photo. In training, the last sentences may be left out."""

    keys: Tensor  # (sentences, regions, size)
    regions: Tensor  # (sentences, regions, width); zeros without a photo, so nothing is read.


class PhotoAttention(nn.Module):
    def __init__(self, photo: PhotoSize, query_size: int, dropout: Dropout) -> None:
        super().__init__()
        channels, width = photo
        self.width, self.dropout, size = width, dropout, max(width // 4, 1)
        self.reduce = nn.Linear(channels, width, bias=False)
        self.key = nn.Linear(width, size, bias=False)
        self.query = nn.Linear(query_size, size)
        self.score = nn.Linear(size, 1, bias=False)
        self.gate = nn.Sequential(nn.Linear(query_size, 1), nn.Sigmoid())
        self.weigh = nn.Softmax(-1)

    def view(self, features: Tensor, rows: int = 0) -> View:
        """From (sentences, regions, channels). Normalising suits features of any scale, and keeps zeros.

        With `rows`, it is for two passes over a batch of so many sentences.
        """
        regions = self.reduce(features.to(self.reduce.weight))
        regions = functional.layer_norm(regions, (self.width,))
        if rows:
            regions = functional.pad(regions, (0, 0, 0, 0, 0, rows - len(regions))).repeat(2, 1, 1)
        regions = self.dropout(regions)
        return View(self.key(regions), regions)

    def forward(self, queries: Tensor, gating: Tensor, view: View | None) -> Tensor:
        """Both are (sentences, rows, size), and the result is (sentences, rows, width)."""
        if view is None:
            return queries.new_zeros(*queries.shape[:2], self.width)
        seeing, blind = len(view.keys), len(queries) - len(view.keys)
        scores = self.score((self.query(queries[:seeing])[:, :, None] + view.keys[:, None]).tanh_())[..., 0]
        read = self.gate(gating[:seeing]) * (self.weigh(scores) @ view.regions)
        return functional.pad(read, (0, 0, 0, 0, 0, blind)) if blind else read
