"""Dropout that costs a CPU one multiplication."""

import random
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

_OFFSETS = 1 << 20


class Dropout:
    """One for a whole network. It does nothing until a trainer sets its rate.

    On a CPU, drawing a mask takes longer than the layer that it follows. So masks are windows, at random
    offsets, on one long sequence that is drawn once.
    """

    def __init__(self) -> None:
        self.rate = 0.0
        self.offsets = random.Random(0)

    def __call__(self, values: Tensor) -> Tensor:
        if not self.rate:
            return values
        return functional.dropout(values, self.rate) if values.is_cuda else values * self._mask(values)

    def _mask(self, like: Tensor) -> Tensor:
        sequence = _sequence(self.rate, like.dtype, _OFFSETS + (1 << like.numel().bit_length()))
        start = self.offsets.randrange(_OFFSETS)
        return sequence[start : start + like.numel()].view(like.shape)


@cache
def _sequence(rate: float, dtype: torch.dtype, length: int) -> Tensor:
    kept = torch.rand(length, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)
