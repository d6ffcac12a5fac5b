"""The results of steps and stages on disk, in the format of models."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import msgspec

from matrex_core.arrays import Array
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import PHOTOS, Side
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.errors import ModelError
from matrex_core.kinds import bundle_of, from_bundle, load_model, register_model
from matrex_core.photos.layer import Photo, Photos
from matrex_core.storage import Bundle, save_bundle, verify

PACKAGES = "matrex_core", "alignment", "phrase_tables", "decoder_bridge", "matrex"
_MOST_PARTS = 100  # A longer list holds words.
_LINKS = "source", "target", "offsets"


def save_value(value: Any, folder: Path) -> tuple[Any, bool]:
    """The value as later runs will have it, and whether it could be stored."""
    try:
        bundle = bundle_for(value)
        # A class may have registered no way to be opened, or inherit the saving of a class that it changes.
        if _foreign_classes(from_bundle(bundle)) != _foreign_classes(value):
            return value, False
    except ModelError:
        return value, False
    save_bundle(bundle, folder)
    return load_model(folder), True


def load_value(folder: Path) -> Any:
    verify(folder)
    return load_model(folder)


def _foreign_classes(value: object) -> set[type]:
    """The classes of others among its parts that extend classes of ours."""
    if type(value) in (list, tuple) and len(value) <= _MOST_PARTS:  # type: ignore[arg-type]
        return set().union(*map(_foreign_classes, value))  # type: ignore[call-overload]
    ours = [kind.__module__.partition(".")[0] in PACKAGES for kind in type(value).__mro__]
    if not any(ours):
        return set()
    return set().union(
        [] if ours[0] else [type(value)], *map(_foreign_classes, _fields(value) if ours[0] else ())
    )


def _fields(value: Any) -> list[object]:
    return [getattr(value, own.name) for own in fields(value)] if is_dataclass(value) else []


def bundle_for(value: Any) -> Bundle:
    if isinstance(value, ParallelCorpus):
        sides = value.source, *value.references
        return Bundle("step-corpus", parts={f"side{at}": bundle_for(side) for at, side in enumerate(sides)})
    if isinstance(value, Side):
        return _side_bundle(value)
    if isinstance(value, Links):
        return Bundle("step-links", arrays={name: getattr(value, name) for name in _LINKS})
    if _is_plain(value):
        return Bundle("step-plain", blobs={"value.json": msgspec.json.encode(value)})
    return bundle_of(value)


def _is_plain(value: Any) -> bool:
    """Whether JSON gives it back as it is."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(own) for key, own in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, int, bool) or (type(value) is float and value - value == 0)


def _side_bundle(side: Side) -> Bundle:
    photos = side.photos.compact()
    if side.layers.keys() - {PHOTOS} or any(isinstance(photo.content, bytes) for photo in photos.album):
        raise ModelError("its layers cannot be stored")
    arrays: dict[str, Array] = {
        "words": side.vocabulary.to_array(),
        "tokens": side.tokens,
        "offsets": side.offsets,
    }
    if PHOTOS not in side.layers:
        return Bundle("step-side", {"language": side.language}, arrays)
    album = msgspec.json.encode([(str(photo.content), *photo[1:]) for photo in photos.album])
    return Bundle(
        "step-side", {"language": side.language}, arrays | {"photos": photos.index}, {"album.json": album}
    )


def _open_side(bundle: Bundle) -> Side:
    arrays = bundle.arrays
    side = Side(
        Vocabulary.from_array(arrays["words"]), arrays["tokens"], arrays["offsets"], **bundle.settings
    )
    if "photos" not in arrays:
        return side
    album = [Photo(Path(path), *rest) for path, *rest in msgspec.json.decode(bundle.blobs["album.json"])]
    if not all(Path(str(photo.content)).is_file() for photo in album):
        raise ModelError("its photos have moved")
    return side.with_photos(Photos(album, arrays["photos"]))


def _open_corpus(bundle: Bundle) -> ParallelCorpus:
    source, target, *more = map(_open_side, bundle.parts.values())
    return ParallelCorpus(source, target, more)


register_model("step-corpus", _open_corpus)
register_model("step-side", _open_side)
register_model("step-links", lambda bundle: Links(**bundle.arrays, origin="the stored links"))
register_model("step-plain", lambda bundle: msgspec.json.decode(bundle.blobs["value.json"]))
