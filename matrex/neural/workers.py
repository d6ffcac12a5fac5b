"""The processes that torchrun starts to train one model together."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Workers:
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that reports and writes files."""
        return self.rank == 0

    def add_up(self, values: Tensor) -> Tensor:
        if self.count > 1:
            distributed.all_reduce(values)
        return values

    def agree(self, value: float) -> float:
        """The leader's value. Every decision must be the same everywhere, but clocks and rounding differ."""
        return self.add_up(torch.tensor(value * self.leads, dtype=torch.float64)).item()


@contextmanager
def join_workers(device: torch.device) -> Iterator[Workers]:
    ours = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized()
    if ours:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        joined = distributed.is_available() and distributed.is_initialized()
        yield Workers(distributed.get_rank(), distributed.get_world_size()) if joined else Workers()
    finally:
        if ours:
            distributed.destroy_process_group()
