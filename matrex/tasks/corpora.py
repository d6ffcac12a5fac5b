"""A corpus with all its layers, as a task's [data] tables describe it."""

import hashlib
import shutil
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from matrex_core.cache import cache_folder
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.readers import read_parallel, read_photo_names
from matrex_core.errors import InputError
from matrex_core.photos.files import read_photos
from matrex_core.photos.layer import Photos


def read_corpus(
    source: FilePath,
    target: FilePath | Sequence[FilePath] = (),
    *,
    columns: Sequence[str | int] | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str = "utf-8",
    trees: Sequence[FilePath] | None = None,
    photos: FilePath | None = None,
    photo_list: FilePath | None = None,
    photo_column: str | int | None = None,
) -> ParallelCorpus:
    """`read_parallel`, with a list of references as `target`. `photos` may also be a tar or zip archive."""
    if any(pair is not None and len(pair) != 2 for pair in (columns, trees)):
        raise InputError("columns and trees each take two values: the source's and the target's")
    if photos is None and (photo_list or photo_column):
        raise InputError("the names of photos need photos, the folder that holds them")
    pair = (columns[0], columns[1]) if columns else None
    targets = target if isinstance(target, list | tuple) else [target]
    corpus = read_parallel(
        source, *targets, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=pair
    )
    if trees:
        from matrex_core.syntax.files import read_trees

        corpus = corpus.with_trees(*(read_trees(path, encoding=encoding) for path in trees))
    if photos is None:
        return corpus
    place = _unpacked(Path(photos))
    if photo_column:
        return corpus.with_photos(
            Photos.named(place, read_photo_names(source, photo_column, pair, encoding=encoding))
        )
    return corpus.with_photos(read_photos(place, photo_list, encoding=encoding))


def _unpacked(place: Path) -> Path:
    """Once, into the cache. An archive that holds just one folder stands for that folder."""
    if not place.is_file() or place.suffix == ".npy":
        return place
    with place.open("rb") as file:
        folder = cache_folder(f"archive-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    partial, whole = folder / "partial", folder / "files"
    with FileLock(folder / "lock"):
        if not whole.exists():
            try:
                if zipfile.is_zipfile(place) and not tarfile.is_tarfile(place):
                    shutil.unpack_archive(place, partial, "zip")
                else:
                    shutil.unpack_archive(place, partial, "tar", filter="data")
            except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
                raise InputError(f"cannot unpack the photos in {place}: {error}") from error
            partial.mkdir(exist_ok=True)
            partial.rename(whole)
    inside = [entry for entry in whole.iterdir() if entry.name != "__MACOSX" and entry.name[0] != "."]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else whole
