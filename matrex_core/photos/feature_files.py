"""Photos' features in .npy files, as regions by channels."""

import mmap
from pathlib import Path
from typing import Any

import numpy as np

from matrex_core.arrays import Array
from matrex_core.errors import InputError


class FeatureFile:
    """A row for each photo or, if `single`, one photo."""

    def __init__(self, path: Path, *, single: bool = False) -> None:
        self.path, self._single = path, single
        try:
            whole = np.lib.format.open_memmap(path, "r")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {path} as a .npy file of features: {error}") from error
        self._layout: Any = whole.offset, whole.dtype, whole.shape, "F" if np.isfortran(whole) else "C"
        array = self._map()
        if (
            array.dtype not in (np.float16, np.float32, np.float64)
            or not 2 <= array.ndim <= 4
            or not array.size
        ):
            raise InputError(
                f"{path} holds {array.dtype} values of shape {array.shape[single:]}, but a photo's features "
                "are floats, as (regions, channels), a square grid of channels, or one vector"
            )
        self._rows, self.shape = len(array), _regions(array[0]).shape

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, row: int) -> Array:
        """Each row has a mapping of its own, so that what was read does not pile up in memory."""
        return _regions(self._map()[row])

    def _map(self) -> Array:
        offset, dtype, shape, order = self._layout
        array = np.ndarray(shape, dtype, map_file(self.path), offset, order=order)
        return array[None] if self._single and not (array.ndim > 1 and len(array) == 1) else array


def map_file(path: Path) -> mmap.mmap:
    """Read-only: the system would count a private mapping of a large file against its memory."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _regions(features: Array) -> Array:
    if features.ndim == 3 and features.shape[0] != features.shape[1]:  # PyTorch puts channels first.
        return features.reshape(len(features), -1).T
    return features.reshape(-1, features.shape[-1])
