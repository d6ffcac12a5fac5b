"""Language models in KenLM's binary format, which only KenLM can read."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from matrex_core.arrays import Flags, Floats
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_extra
from matrex_core.lm.arpa_reader import read_arpa
from matrex_core.lm.arpa_writer import arpa_spelling
from matrex_core.lm.scorer import SentenceScorer
from matrex_core.storage import Bundle

_MAGIC = b"mmap lm "
_FILE = "model.kenlm"


class KenLanguageModel(SentenceScorer):
    """Needs the `kenlm` extra."""

    def __init__(self, path: FilePath) -> None:
        require_extra("kenlm", "kenlm")
        import kenlm

        settings = kenlm.Config()
        settings.show_progress = False
        try:
            self._model = kenlm.Model(str(path), settings)
        except OSError as error:
            raise InputError(f"KenLM cannot read {path}: {error}") from error
        self._content = np.memmap(path, mode="r")  # Can still be saved after the file is replaced.

    def knows(self, words: Sequence[str]) -> Flags:
        return np.array([arpa_spelling(word) in self._model for word in words], bool)

    def token_log_probs(self, side: Side) -> Floats:
        lines = side.map_words(arpa_spelling).lines()
        scores = [score for line in lines for score, _, _ in self._model.full_scores(line)]
        return np.array(scores, np.float32) * np.float32(math.log(10))

    def to_bundle(self) -> Bundle:
        return Bundle("kenlm", mapped={_FILE: self._content})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(str(bundle.mapped[_FILE].filename))


def is_binary(path: FilePath) -> bool:
    if not Path(path).is_file():  # A pipe can be read only once.
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_lm(path: FilePath) -> SentenceScorer:
    """Read an ARPA file, or a binary one of KenLM's."""
    return KenLanguageModel(path) if is_binary(path) else read_arpa(path)
