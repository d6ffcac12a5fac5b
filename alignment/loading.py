"""Open a saved aligner of any kind."""

from typing import Any

from matrex_core.corpus.files import FilePath
from matrex_core.errors import ModelError
from matrex_core.kinds import load_model


def load_aligner(path: FilePath) -> Any:
    """What `fit` gave, or the TextAligner, that was saved there."""
    model = load_model(path)
    if not hasattr(model, "align"):
        raise ModelError(
            f"{path} holds a {type(model).__name__}, not an aligner; save one with: matrex align --save"
        )
    return model
