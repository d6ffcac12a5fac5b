"""The features of photos on disk, found by the photos' content, so that each is extracted once."""

import hashlib
import os
import shutil
from collections.abc import Sequence

import numpy as np
from filelock import FileLock

from matrex.neural.photos.resnet import ResNet
from matrex_core.arrays import Array
from matrex_core.cache import cache_folder
from matrex_core.errors import InputError
from matrex_core.photos.layer import Photo
from matrex_core.progress import log, progress

_KEY_BYTES = 16
_AT_ONCE = 128  # A kill loses at most so many.


class FeatureStore:
    """Two files that only grow: rows of features, and their keys. A row counts once its key is written."""

    def __init__(self, encoder: ResNet) -> None:
        self.folder, self._encoder = cache_folder(f"photos-{encoder.digest}"), encoder
        self._features, self._keys = self.folder / "features.f16", self.folder / "keys"
        self._row_bytes = 2 * encoder.shape[0] * encoder.shape[1]
        self._rows: dict[bytes, int] = {}

    def __getitem__(self, row: int) -> Array:
        """Each row has a mapping of its own, so that what was read does not pile up in memory."""
        return np.memmap(self._features, np.float16, "c", row * self._row_bytes, self._encoder.shape)

    def find(self, photos: Sequence[Photo]) -> list[int | None]:
        self._catch_up()
        return [self._rows.get(_key(photo)) for photo in photos]

    def add(self, photos: Sequence[Photo]) -> list[int]:
        """The row of each photo, once those that were missing have been extracted."""
        keys = list(map(_key, photos))
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                self._catch_up()
                missing = {
                    key: photo for key, photo in zip(keys, photos, strict=True) if key not in self._rows
                }
                if missing:
                    self._extract(list(missing), list(missing.values()))
        except OSError as error:
            raise self._no_room(error.strerror or str(error)) from error
        return [self._rows[key] for key in keys]

    def _catch_up(self) -> None:
        if not (self._keys.exists() and self._features.exists()):
            self._rows.clear()
            return
        count = min(self._keys.stat().st_size // _KEY_BYTES, self._features.stat().st_size // self._row_bytes)
        if count != len(self._rows):
            keys = self._keys.read_bytes()
            self._rows = {keys[row * _KEY_BYTES : (row + 1) * _KEY_BYTES]: row for row in range(count)}

    def _extract(self, keys: list[bytes], photos: list[Photo]) -> None:
        size, step = len(keys) * self._row_bytes, self._encoder.batch_size
        if size > shutil.disk_usage(self.folder).free:
            raise self._no_room(f"they need {size / 1e9:.1f} GB")
        log.info(f"Extracting the features of {len(keys):,} photos: {size / 1e9:.1f} GB in {self.folder}.")
        with (
            self._features.open("ab") as features,
            self._keys.open("ab", buffering=0) as written,
            progress("Extracting features", len(keys)) as advance,
        ):
            written.truncate(len(self._rows) * _KEY_BYTES)  # A kill may have left part of a batch.
            features.truncate(len(self._rows) * self._row_bytes)
            for start in range(0, len(keys), _AT_ONCE):
                part, own = photos[start : start + _AT_ONCE], keys[start : start + _AT_ONCE]
                for at in range(0, len(part), step):
                    features.write(self._encoder.features(part[at : at + step]).data)
                features.flush()
                os.fsync(features.fileno())
                written.write(b"".join(own))
                self._rows |= {key: row for row, key in enumerate(own, len(self._rows))}
                advance(len(part))

    def _no_room(self, cause: str) -> InputError:
        return InputError(
            f"cannot store photos' features in {self.folder}: {cause}; set MATREX_CACHE to another folder"
        )


def _key(photo: Photo) -> bytes:
    if isinstance(photo.content, bytes):
        return hashlib.sha256(photo.content).digest()[:_KEY_BYTES]
    try:
        with photo.content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()[:_KEY_BYTES]
    except OSError as error:
        raise photo.error(f"cannot be read: {error.strerror}") from error
