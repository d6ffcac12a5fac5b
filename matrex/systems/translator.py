"""What every kind of translator offers."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import numpy as np

from decoder_bridge.nbest import NBestList, batches
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError, ModelError
from matrex_core.parallel import use_threads
from matrex_core.photos.layer import GivenPhotos
from matrex_core.progress import progress
from matrex_core.storage import Bundle, save_bundle


@runtime_checkable
class Translator(Protocol):
    """Subclass this and write `hypotheses`. To be saved, add `to_bundle` and see `register_model`."""

    def hypotheses(self, source: Side, n: int) -> NBestList:
        """Up to `n` distinct translations of each line of a batch. An empty line has one, which is empty."""
        ...

    def to_bundle(self) -> Bundle:
        raise ModelError(f"{type(self).__name__} cannot be saved: it has no to_bundle method")

    def translate(
        self, sentences: Sentences, *, photos: GivenPhotos = None, threads: int | None = None
    ) -> list[str]:
        """One finished line for each line given. `photos` are as for `Side.with_photos`."""
        source = as_side(sentences).with_photos(photos)
        with use_threads(threads):
            return [text for batch in self.nbest_batches(source, 1) for text in batch.best()]

    def nbest(
        self, sentences: Sentences, n: int, *, photos: GivenPhotos = None, threads: int | None = None
    ) -> NBestList:
        """The `n` best distinct translations of each line."""
        with use_threads(threads):
            return NBestList.concatenate(list(self.nbest_batches(as_side(sentences).with_photos(photos), n)))

    def nbest_batches(self, sentences: Sentences, n: int) -> Iterator[NBestList]:
        """`nbest`, a batch of lines at a time, so that memory does not grow with the output."""
        source = as_side(sentences)
        with progress("Translating", len(source)) as advance:
            for batch in batches(source, n):
                yield self.hypotheses(source.select(np.arange(batch.start, batch.stop)), n)
                advance(len(batch))

    def save(self, path: FilePath) -> None:
        """Write a model folder, which `matrex.load` opens."""
        save_bundle(self.to_bundle(), path)


def require_translator(value: object) -> None:
    if not isinstance(value, Translator):
        raise InputError(f"expected a translator, not a {type(value).__name__}; open one with matrex.load")


def with_search(translator: Translator, **changes: int) -> Translator:
    """Change the search of whatever kind of translator has one with those settings."""
    if not hasattr(translator, "with_search"):
        raise InputError(f"a {type(translator).__name__} has no search settings")
    return translator.with_search(**changes)
