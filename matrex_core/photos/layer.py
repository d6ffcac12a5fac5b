"""Which photo each line of a side has."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from matrex_core.arrays import Array, Flags, offsets_of
from matrex_core.corpus.files import FilePath, display_name
from matrex_core.errors import InputError
from matrex_core.photos.feature_files import FeatureFile

NO_PHOTO = -1


class PhotoNames(NamedTuple):
    names: Sequence[str]  # A blank one means no photo.
    origin: FilePath
    lines: Sequence[int]  # Where in that file each stands.


class Photo(NamedTuple):
    content: Path | bytes  # A picture or, in a .npy file, its features.
    row: int | None = None  # In a .npy file of many.
    named_at: str = ""

    @property
    def is_features(self) -> bool:
        return isinstance(self.content, Path) and (self.row is not None or self.content.suffix == ".npy")

    def error(self, cause: str) -> InputError:
        name = f"the photo {self.content}" if isinstance(self.content, Path) else "the photo"
        return InputError(f"{self.named_at}{': ' * bool(self.named_at)}{name} {cause}")


@dataclass(frozen=True, eq=False, repr=False)
class Photos:
    """It holds names, not pictures: a photo is opened when a model needs it."""

    album: Sequence[Photo]
    index: Array  # Each line's place in the album, or NO_PHOTO.
    origin: str = "the list of photos"

    @classmethod
    def of(cls, photos: Iterable[FilePath | bytes | None]) -> Self:
        """For each line the path of a photo, the bytes of its file, or None."""
        from matrex_core.photos.pixels import read_pixels

        if isinstance(photos, str | bytes | os.PathLike) or not isinstance(photos, Iterable):
            raise InputError("photos must be a list with a path, bytes or None for each line")
        album, index = list[Photo](), []
        for number, given in enumerate(photos):
            if not isinstance(given, str | bytes | os.PathLike | None):
                raise InputError(f"a photo is a path, bytes or None, not a {type(given).__name__}")
            index.append(NO_PHOTO if given in (None, "") else len(album))
            if isinstance(given, bytes):
                album.append(Photo(given, named_at=f"item {number}"))
                read_pixels(album[-1])  # Its sender may be gone by the time that it is needed.
            elif given:
                album.append(_existing(Photo(Path(given), named_at=f"item {number}")))
        return cls(album, np.array(index, np.int64))

    @classmethod
    def named(cls, place: FilePath, listed: PhotoNames) -> Self:
        """Files in the folder `place` or, if that is a .npy file, its rows by number."""
        place = Path(place)
        if not place.exists():
            raise InputError(f"there is no folder of photos at {place}")
        rows = len(FeatureFile(place)) if place.is_file() else None
        album, numbers, index = list[Photo](), {"": NO_PHOTO}, []
        for name, line in zip(map(str.strip, listed.names), listed.lines, strict=True):
            if name not in numbers:
                numbers[name], where = len(album), f"{display_name(listed.origin)}, line {line}"
                if rows is None:
                    album.append(_existing(Photo(place / name.replace("\\", "/"), None, where)))
                elif name.isdecimal() and len(name) < 19 and int(name) < rows:
                    album.append(Photo(place, int(name), where))
                else:
                    raise InputError(f"{where}: expected a row of {place}, 0 to {rows - 1}, not {name!r}")
            index.append(numbers[name])
        return cls(album, np.array(index, np.int64), display_name(listed.origin))

    @classmethod
    def none(cls, lines: int) -> Self:
        return cls([], np.full(lines, NO_PHOTO))

    @classmethod
    def concatenate(cls, parts: Sequence["Photos"]) -> Self:
        firsts = offsets_of([len(part.album) for part in parts])
        index = [part.index + first * part.present for part, first in zip(parts, firsts, strict=False)]
        return cls([photo for part in parts for photo in part.album], np.concatenate(index))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, line: int) -> Photo | None:
        return None if self.index[line] == NO_PHOTO else self.album[self.index[line]]

    def __repr__(self) -> str:
        return f"<Photos for {self.present.sum():,} of {len(self):,} lines>"

    @property
    def present(self) -> Flags:
        return self.index != NO_PHOTO

    def select(self, rows: Array) -> Self:
        return replace(self, index=self.index[rows])

    def compact(self) -> Self:
        """Without the photos that no line has."""
        used, index = np.unique(np.append(self.index, NO_PHOTO), return_inverse=True)
        return replace(self, album=[self.album[at] for at in used[1:].tolist()], index=index[:-1] - 1)

    def for_lines(self, count: int) -> Self:
        if len(self) < count or self.present[count:].any():  # Editors leave blank lines at the end.
            raise InputError(
                f"the text has {count:,} lines but {self.origin} has {len(self):,}; "
                "they must match line by line, with a blank for a line that has no photo"
            )
        return replace(self, index=self.index[:count])


GivenPhotos = Photos | Iterable[FilePath | bytes | None] | None


def _existing(photo: Photo) -> Photo:
    if not os.path.isfile(photo.content):  # noqa: PTH113  # Path's raises for a name that is too long.
        raise photo.error("is missing")
    return photo
