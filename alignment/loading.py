"""Open a saved aligner of any kind."""

from typing import Any

from matrex_core.corpus.files import FilePath
from matrex_core.kinds import load_model_with


def load_aligner(path: FilePath) -> Any:
    """What `fit` gave, or the TextAligner, that was saved there."""
    return load_model_with("align", path, "not an aligner; save one with: matrex align --save")
