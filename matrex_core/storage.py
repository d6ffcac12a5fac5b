"""Models on disk: a JSON manifest that points to an immutable subfolder of data files."""

import math
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from matrex_core.arrays import Array
from matrex_core.damage import require_sound, within
from matrex_core.errors import ModelError
from matrex_core.spill import whole_file

FORMAT_VERSION = 1
MANIFEST = "matrex-model.json"
_LOCK = ".matrex-lock"
_DATA_FOLDER = re.compile(r"data-[0-9a-f]{16}")
_FILE_NAME = re.compile(r"\w[\w.-]*")
_BYTES_SUMMED_ON_LOADING = 16 << 20  # Of arrays, the smallest first: about 10 ms.


@dataclass(frozen=True)
class Bundle:
    """What an object stores. Classes give one from `to_bundle` and are rebuilt by `from_bundle`."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)  # Anything that JSON holds.
    arrays: dict[str, Array] = field(default_factory=dict)  # .npy files, mapped on loading.
    blobs: dict[str, bytes] = field(default_factory=dict)  # Files in other formats, by file name.
    parts: dict[str, "Bundle"] = field(default_factory=dict)
    mapped: dict[str, np.memmap] = field(default_factory=dict)  # Like blobs, for files too large to read.

    def array(self, name: str, dtype: DTypeLike, *shape: int | None, ids: range | None = None) -> Array:
        """An array that kernels can trust to have this type and shape, where None is any length.

        With `ids`, every value is read, so give them only for arrays no larger than a vocabulary.
        """
        array, wanted, what = self.arrays[name], np.dtype(dtype), f"{name} in its {self.kind}"
        if array.dtype != wanted and array.dtype.kind in ("f" if wanted.kind == "f" else "iu"):
            # A transform of the user's own may have made it wider.
            array = array.astype(wanted) if np.can_cast(wanted, array.dtype) else array
        require_sound(array.dtype == wanted, f"type of {what}")
        fits = all(size in (None, own) for size, own in zip(shape, array.shape, strict=False))
        require_sound(fits and array.ndim == len(shape), f"shape of {what}")
        return array if ids is None else within(array, ids.start, ids.stop, what)


class _File(msgspec.Struct):
    name: str
    size: int
    crc32: int


class _Part(msgspec.Struct, omit_defaults=True):
    kind: str
    settings: dict[str, Any] = {}
    arrays: dict[str, _File] = {}
    blobs: dict[str, _File] = {}
    parts: dict[str, "_Part"] = {}
    mapped: dict[str, _File] = {}

    def files(self) -> Iterator[_File]:
        yield from (*self.arrays.values(), *self.blobs.values(), *self.mapped.values())
        for part in self.parts.values():
            yield from part.files()


class _StoredArray(np.memmap):
    unverified: _File | None = None


class _Versioned(msgspec.Struct):
    format: int


class _Manifest(_Versioned):
    folder: str
    model: _Part


def check_destination(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse a place where saving would fail, or bury other files or `inputs`. Call it before long work."""
    folder = Path(path)
    if any(folder.resolve() == Path(given).resolve() for given in inputs):
        raise ModelError(f"will not overwrite {folder}: it is an input")
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not existing.is_dir():
        raise ModelError(f"cannot save a model at {folder}: {existing} is a file")
    if not os.access(existing, os.W_OK):
        raise ModelError(f"cannot save a model at {folder}: {existing} is not writable")
    if existing == folder and not (folder / MANIFEST).exists():
        if not all(entry.name == _LOCK or _DATA_FOLDER.fullmatch(entry.name) for entry in folder.iterdir()):
            raise ModelError(f"{folder} holds other files and is not a model; choose a new or empty folder")


def save_bundle(bundle: Bundle, path: str | os.PathLike[str]) -> None:
    """Write a new subfolder, then switch the manifest to it: an earlier model stays whole until then."""
    from filelock import FileLock

    check_destination(path)
    folder = Path(path)
    data = folder / f"data-{secrets.token_hex(8)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            try:
                _remove_unused_data(folder, data)  # What a killed save left may be the room that this needs.
                data.mkdir()
                manifest = _Manifest(FORMAT_VERSION, data.name, _write_part(bundle, data, ""))
                _write_file(data / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
                _sync_folder(data)
                (data / MANIFEST).replace(folder / MANIFEST)
                _sync_folder(folder)  # Or a power cut could keep the old manifest, and not its files.
            finally:
                _remove_unused_data(folder, data)
    except OSError as error:
        raise ModelError(f"cannot save the model at {folder}: {error.strerror or error}") from error


def load_bundle(path: str | os.PathLike[str]) -> Bundle:
    """It checks every file's size, and the sums of small files and of those that are read whole."""
    return _load(Path(path), _BYTES_SUMMED_ON_LOADING)[0]


def verify(path: str | os.PathLike[str]) -> int:
    """Check every file of a model against its checksum, and return how many there are."""
    return len(list(_load(Path(path), math.inf)[1].model.files()))


def verify_arrays(arrays: Iterable[Array]) -> None:
    """Check the sums of those that loading only mapped. Call it before reading all of them anyway."""
    for array in arrays:
        base: Any = array
        while isinstance(getattr(base, "base", None), np.ndarray):
            base = base.base
        if isinstance(base, _StoredArray) and base.unverified:
            with suppress(FileNotFoundError):  # The model has been replaced since.
                _require_sum(Path(str(base.filename)), base.unverified)
            base.unverified = None


def _load(folder: Path, bytes_to_sum: float) -> tuple[Bundle, _Manifest]:
    while True:
        manifest = _read_manifest(folder)
        files = sorted(manifest.model.files(), key=lambda file: file.size)
        totals = accumulate(file.size for file in files)
        summed = {file.name for file, total in zip(files, totals, strict=True) if total <= bytes_to_sum}
        try:
            return _read_part(manifest.model, folder / manifest.folder, summed), manifest
        except FileNotFoundError as error:
            # A save may have replaced the model since we read its manifest.
            if _read_manifest(folder).folder == manifest.folder:
                raise ModelError(f"the model is damaged: {error.filename} is missing") from error
        except OSError as error:
            raise ModelError(f"cannot read {error.filename or folder}: {error.strerror}") from error


def _remove_unused_data(folder: Path, attempt: Path) -> None:
    """Drop what the manifest does not point to: older versions, and what failed or killed saves left."""
    try:
        current = _read_manifest(folder).folder if (folder / MANIFEST).exists() else None
        unused = [entry for entry in folder.iterdir() if entry.name != current]
    except ModelError:
        unused = [attempt]
    for entry in unused:
        if _DATA_FOLDER.fullmatch(entry.name):
            shutil.rmtree(entry, ignore_errors=True)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Some file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write_part(bundle: Bundle, data: Path, prefix: str) -> _Part:
    verify_arrays(bundle.arrays.values())  # New sums would hide old damage for good.
    return _Part(
        bundle.kind,
        bundle.settings,
        {name: _write_file(data / f"{prefix}{name}.npy", array) for name, array in bundle.arrays.items()},
        {name: _write_file(data / f"{prefix}{name}", blob) for name, blob in bundle.blobs.items()},
        {name: _write_part(part, data, f"{prefix}{name}.") for name, part in bundle.parts.items()},
        {name: _write_file(data / f"{prefix}{name}", file.data) for name, file in bundle.mapped.items()},
    )


def _write_file(path: Path, content: Array | bytes | memoryview) -> _File:
    if isinstance(content, np.ndarray) and (scratch := whole_file(content)):
        try:
            path.hardlink_to(scratch)
        except OSError:  # It is on another disk.
            shutil.copyfile(scratch, path)
        content = b""
    with path.open("ab") as file:
        if isinstance(content, bytes | memoryview):
            file.write(content)
        else:
            # np.save would report a full disk without its cause.
            content = np.asarray(content, order="C")
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(content))
            file.write(content.reshape(-1).view(np.uint8).data)
        file.flush()
        os.fsync(file.fileno())
    return _File(path.name, path.stat().st_size, _checksum(path))


def _checksum(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc


def _read_manifest(folder: Path) -> _Manifest:
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise ModelError(f"{folder} is not a model: {cause}")
    content = (folder / MANIFEST).read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format
        if version > FORMAT_VERSION:
            raise ModelError(f"{folder} has model format {version}; upgrade MaTrEx to read it")
        manifest = msgspec.json.decode(content, type=_Manifest)
    except msgspec.DecodeError as error:
        raise ModelError(f"the model is damaged: {folder / MANIFEST}: {error}") from error
    if not all(map(_FILE_NAME.fullmatch, [manifest.folder, *(file.name for file in manifest.model.files())])):
        raise ModelError(f"the model is damaged: {folder / MANIFEST} points outside its folder")
    return manifest


def _read_part(part: _Part, data: Path, summed: set[str]) -> Bundle:
    def checked(file: _File) -> Path:
        path = data / file.name
        if (size := path.stat().st_size) != file.size:
            raise ModelError(f"the model is damaged: {path} has {size} bytes instead of {file.size}")
        if file.name in summed:
            _require_sum(path, file)
        return path

    def blob(file: _File) -> bytes:
        content = checked(file).read_bytes()
        if file.name not in summed:
            _require_sum(data / file.name, file, content)
        return content

    def mapped(file: _File) -> np.memmap:
        _require_sum(checked(file), file)  # Another library reads all of it, and may trust it.
        return np.memmap(data / file.name, mode="r")

    return Bundle(
        part.kind,
        part.settings,
        {name: _map_array(checked(file), file, file.name in summed) for name, file in part.arrays.items()},
        {name: blob(file) for name, file in part.blobs.items()},
        {name: _read_part(inner, data, summed) for name, inner in part.parts.items()},
        {name: mapped(file) for name, file in part.mapped.items()},
    )


def _require_sum(path: Path, file: _File, content: bytes | None = None) -> None:
    if (_checksum(path) if content is None else zlib.crc32(content)) != file.crc32:
        raise ModelError(f"the model is damaged: {path} does not match its checksum")


def _map_array(path: Path, file: _File, summed: bool) -> Array:
    with path.open("rb") as stream:
        try:
            np.lib.format.read_magic(stream)
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
            start, size = stream.tell(), math.prod(shape) * dtype.itemsize
            sound = start + size == file.size and start % 16 == 0 and min(shape, default=0) >= 0
        except Exception:  # NumPy evaluates the header as Python, which can fail in many ways.
            sound = False
    if not sound or by_column or dtype.hasobject:
        raise ModelError(f"the model is damaged: {path} is not an array file")
    # The file does not say that records are aligned, and to Numba that would be another type.
    aligned = np.dtype([(name, dtype[name]) for name in dtype.names or ()], align=True)
    # Copy-on-write, because Numba would compile every kernel again for read-only arrays.
    stored = _StoredArray(path, aligned if dtype.names and aligned == dtype else dtype, "c", start, shape)
    stored.unverified = None if summed else file
    return np.asarray(stored)
