"""Models on disk: a JSON manifest that points to an immutable subfolder of data files."""

import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from matrex_core.arrays import Array
from matrex_core.errors import ModelError
from matrex_core.spill import whole_file

FORMAT_VERSION = 1
MANIFEST = "matrex-model.json"
_LOCK = ".matrex-lock"
_DATA_FOLDER = re.compile(r"data-[0-9a-f]{16}")
_FILE_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class Bundle:
    """What an object stores. Classes give one from `to_bundle` and are rebuilt by `from_bundle`."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)  # Anything that JSON holds.
    arrays: dict[str, Array] = field(default_factory=dict)  # .npy files, mapped on loading.
    blobs: dict[str, bytes] = field(default_factory=dict)  # Files in other formats, by file name.
    parts: dict[str, "Bundle"] = field(default_factory=dict)
    mapped: dict[str, np.memmap] = field(default_factory=dict)  # Like blobs, for files too large to read.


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
                data.mkdir()
                manifest = _Manifest(FORMAT_VERSION, data.name, _write_part(bundle, data, ""))
                _write_file(data / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
                (data / MANIFEST).replace(folder / MANIFEST)
            finally:
                _remove_unused_data(folder, data)
    except OSError as error:
        raise ModelError(f"cannot save the model at {folder}: {error.strerror or error}") from error


def load_bundle(path: str | os.PathLike[str]) -> Bundle:
    folder = Path(path)
    while True:
        manifest = _read_manifest(folder)
        try:
            return _read_part(manifest.model, folder / manifest.folder)
        except FileNotFoundError as error:
            # A save may have replaced the model since we read its manifest.
            if _read_manifest(folder).folder == manifest.folder:
                raise ModelError(f"the model is damaged: {error.filename} is missing") from error


def verify(path: str | os.PathLike[str]) -> int:
    """Check every file of a model against its checksum, and return how many there are."""
    load_bundle(path)
    manifest = _read_manifest(Path(path))
    files = list(manifest.model.files())
    for file in files:
        stored = Path(path, manifest.folder, file.name)
        if _checksum(stored) != file.crc32:
            raise ModelError(f"the model is damaged: {stored} does not match its checksum")
    return len(files)


def _remove_unused_data(folder: Path, attempt: Path) -> None:
    """Drop what the manifest does not point to: older versions, and what failed or killed saves left."""
    try:
        current = _read_manifest(folder).folder
        unused = [entry for entry in folder.iterdir() if entry.name != current]
    except ModelError:
        unused = [attempt]
    for entry in unused:
        if _DATA_FOLDER.fullmatch(entry.name):
            shutil.rmtree(entry, ignore_errors=True)


def _write_part(bundle: Bundle, data: Path, prefix: str) -> _Part:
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


def _read_part(part: _Part, data: Path) -> Bundle:
    return Bundle(
        part.kind,
        part.settings,
        {name: _map_array(_checked(file, data)) for name, file in part.arrays.items()},
        {name: _checked(file, data).read_bytes() for name, file in part.blobs.items()},
        {name: _read_part(inner, data) for name, inner in part.parts.items()},
        {name: np.memmap(_checked(file, data), mode="r") for name, file in part.mapped.items()},
    )


def _checked(file: _File, data: Path) -> Path:
    path = data / file.name
    if (size := path.stat().st_size) != file.size:
        raise ModelError(f"the model is damaged: {path} has {size} bytes instead of {file.size}")
    return path


def _map_array(path: Path) -> Array:
    try:
        # Copy-on-write, because Numba would compile every kernel again for read-only arrays.
        array = np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
    except ValueError as error:
        raise ModelError(f"the model is damaged: {path} is not an array file") from error
    # The file does not say that records are aligned, and to Numba that would be another type.
    aligned = np.dtype([(name, array.dtype[name]) for name in array.dtype.names or ()], align=True)
    return array.view(aligned) if array.dtype.names and aligned == array.dtype else array
