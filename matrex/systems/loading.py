"""Open a saved translator of any kind."""

from matrex.systems.translator import Translator
from matrex_core.corpus.files import FilePath
from matrex_core.errors import ModelError
from matrex_core.kinds import load_model


def load(path: FilePath) -> Translator:
    """Open a translator's folder. Its tables are mapped, not read, so size hardly matters."""
    model = load_model(path)
    if not isinstance(model, Translator):
        advice = "; use it with: matrex rerank apply" if hasattr(model, "rerank") else ""
        raise ModelError(f"{path} holds a {type(model).__name__}, which does not translate{advice}")
    return model
