"""How a model gets the features of photos: from its ResNet, or from its user's files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from matrex.neural.photos.attention import PhotoSize
from matrex.neural.photos.resnet import ResNet
from matrex.neural.photos.store import FeatureStore
from matrex_core.arrays import Array
from matrex_core.photos.feature_files import FeatureFile
from matrex_core.photos.layer import NO_PHOTO, Photo, Photos
from matrex_core.storage import Bundle


@dataclass(frozen=True, eq=False)
class Features:
    """Where the features of some lines' photos are. They are read only when they are asked for."""

    places: Sequence[tuple[FeatureStore | FeatureFile | Array, int]]  # Something with rows, and a row.
    index: Array  # Each line's place, or NO_PHOTO.
    shape: tuple[int, int]

    def read(self, index: Array, out: Tensor) -> Tensor:
        """Into the first rows of `out`, which is (photos, regions, channels). No photo is all zeros."""
        for row, at in zip(out, index.tolist(), strict=False):
            if at == NO_PHOTO:
                row.zero_()
            else:
                rows, own = self.places[at]
                row.copy_(torch.from_numpy(np.require(rows[own], requirements="W")))
        return out[: len(index)]

    def digest(self) -> str:
        digest = hashlib.sha256(self.index.data)
        for rows, own in self.places:
            digest.update(rows[own][0].tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Sight:
    shape: tuple[int, int]  # The regions and channels of a photo's features.
    width: int  # The network reduces each region to so many values.
    encoder: ResNet | None  # None if the model was trained on its user's own features.

    @classmethod
    def learn(cls, photos: Photos, width: int, encoder: str, device: torch.device) -> Self:
        if own := next((photo for photo in photos.compact().album if photo.is_features), None):
            return cls(_file_of(own, {}).shape, width, None)
        resnet = ResNet.load(encoder, device)
        return cls(resnet.shape, width, resnet)

    @property
    def size(self) -> PhotoSize:
        return PhotoSize(self.shape[1], self.width)

    def features(self, photos: Photos, *, store: bool) -> Features:
        """Each is checked. Those that are not in the store are added if `store`, else held in memory."""
        photos, files = photos.compact(), dict[Path, FeatureFile]()
        pictures = [photo for photo in photos.album if not photo.is_features]
        extracted = iter(self._extracted(pictures, store) if pictures else ())
        places = [
            self._given(photo, files) if photo.is_features else next(extracted) for photo in photos.album
        ]
        return Features(places, photos.index, self.shape)

    def _extracted(self, pictures: list[Photo], store: bool) -> list[tuple[FeatureStore | Array, int]]:
        if self.encoder is None:
            raise pictures[0].error("is a picture, but the model works on features from .npy files")
        rows = self._store.add(pictures) if store else self._store.find(pictures)
        new, step = (
            [photo for photo, row in zip(pictures, rows, strict=True) if row is None],
            self.encoder.batch_size,
        )
        batches = (self.encoder.features(new[at : at + step]) for at in range(0, len(new), step))
        fresh = ((batch, row) for batch in batches for row in range(len(batch)))
        return [next(fresh) if row is None else (self._store, row) for row in rows]

    def _given(self, photo: Photo, files: dict[Path, FeatureFile]) -> tuple[FeatureFile, int]:
        file, row = _file_of(photo, files), photo.row or 0
        if file.shape != self.shape:
            raise photo.error(f"has regions and channels {file.shape}, but the model takes {self.shape}")
        if not np.abs(file[row]).max() <= np.finfo(np.float16).max:
            raise photo.error(f"has, in row {row}, a value that is not finite in half precision")
        return file, row

    @cached_property
    def _store(self) -> FeatureStore:
        assert self.encoder
        return FeatureStore(self.encoder)

    def to_bundle(self) -> Bundle:
        parts = {"encoder": self.encoder.to_bundle()} if self.encoder else {}
        return Bundle("sight", {"shape": self.shape, "width": self.width}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle, device: torch.device) -> Self:
        encoder = ResNet.from_bundle(bundle.parts["encoder"], device) if bundle.parts else None
        return cls(tuple(bundle.settings["shape"]), bundle.settings["width"], encoder)


def _file_of(photo: Photo, opened: dict[Path, FeatureFile]) -> FeatureFile:
    assert isinstance(photo.content, Path)
    if photo.content not in opened:
        opened[photo.content] = FeatureFile(photo.content, single=photo.row is None)
    return opened[photo.content]
