"""Photos from a folder and a list of names."""

from pathlib import Path

import numpy as np

from matrex_core.corpus.files import FilePath, read_lines
from matrex_core.errors import InputError
from matrex_core.photos.feature_files import FeatureFile
from matrex_core.photos.layer import Photo, PhotoNames, Photos

__all__ = ["PhotoNames", "read_photos"]


def read_photos(place: FilePath, names: FilePath | None = None, *, encoding: str = "utf-8") -> Photos:
    """`names` has a line for each sentence: its photo's file in the folder `place`, or a blank for none.

    `place` may be one .npy file of features. Then `names` holds row numbers, and by default line i has row i.
    """
    if names is not None:
        lines = read_lines(names, encoding)
        return Photos.named(place, PhotoNames(lines, names, range(1, len(lines) + 1)))
    if not Path(place).is_file():
        raise InputError(f"{place} is no .npy file, so it needs a list that names each line's photo")
    count = len(FeatureFile(Path(place)))
    return Photos([Photo(Path(place), row) for row in range(count)], np.arange(count), str(place))
