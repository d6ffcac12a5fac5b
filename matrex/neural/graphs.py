"""CUDA graphs. A small network's kernels finish sooner than Python can launch them one by one."""

from collections.abc import Callable, Hashable

import torch
from torch import Tensor


class Graphed:
    """Records a function of tensors once for each shape of its inputs, and replays it.

    The function must leave its results in tensors made beforehand, and be safe to run twice.
    """

    def __init__(self, function: Callable[..., None], device: torch.device) -> None:
        self._function, self._device = function, device
        self._recorded: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}
        self._stream = torch.cuda.Stream(device)
        self._memory = torch.cuda.graph_pool_handle()  # Graphs never overlap, so they share one.

    def __call__(self, *inputs: Tensor) -> None:
        shapes = tuple(values.shape for values in inputs)
        if shapes not in self._recorded:
            self._recorded[shapes] = self._record([values.to(self._device) for values in inputs])
        graph, places = self._recorded[shapes]
        for place, values in zip(places, inputs, strict=True):
            place.copy_(values.pin_memory(), non_blocking=True)
        graph.replay()

    def _record(self, places: list[Tensor]) -> tuple[torch.cuda.CUDAGraph, list[Tensor]]:
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize(self._device)
        with torch.cuda.stream(self._stream):
            self._function(*places)  # Libraries set themselves up on first use, which cannot be recorded.
        with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
            self._function(*places)
        return graph, places
