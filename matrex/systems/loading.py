"""Open a saved model of any kind."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from matrex.systems.translator import Translator
from matrex_core.corpus.files import FilePath
from matrex_core.errors import MatrexError, ModelError
from matrex_core.storage import Bundle, load_bundle

Loader = Callable[[Bundle], Any]


def _imported_on_use(module: str, name: str) -> Loader:
    return lambda bundle: getattr(import_module(module), name).from_bundle(bundle)


_loaders: dict[str, Loader] = {
    "phrase-based": _imported_on_use("matrex.systems.phrase_based", "PhraseBasedTranslator"),
    "decoder": _imported_on_use("decoder_bridge.decoder", "Decoder"),
    "moses-decoder": _imported_on_use("decoder_bridge.moses.decoder", "MosesDecoder"),
    "neural": _imported_on_use("matrex.neural.translator", "NeuralTranslator"),
    "reranked": _imported_on_use("matrex.systems.reranking.translator", "RerankedTranslator"),
    "reranker": _imported_on_use("matrex.systems.reranking.reranker", "Reranker"),
    "lm-rescorer": _imported_on_use("matrex.systems.reranking.lm_rescorer", "LmRescorer"),
    "language-model": _imported_on_use("matrex_core.lm.model", "LanguageModel"),
    "class-language-model": _imported_on_use("matrex_core.lm.class_model", "ClassLanguageModel"),
    "kenlm": _imported_on_use("matrex_core.lm.kenlm_model", "KenLanguageModel"),
}


def register_model(kind: str, loader: Loader) -> None:
    """Let MaTrEx open translators and rescorers of your own, whose `to_bundle` gives this `kind`."""
    _loaders[kind] = loader


def from_bundle(bundle: Bundle) -> Any:
    if bundle.kind not in _loaders:
        raise ModelError(f"MaTrEx knows no model of kind {bundle.kind!r}; see register_model")
    return _loaders[bundle.kind](bundle)


def load_model(path: FilePath) -> Any:
    bundle = load_bundle(path)
    try:
        return from_bundle(bundle)
    except MatrexError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"the model at {path} is damaged: {type(error).__name__}: {error}") from error


def load(path: FilePath) -> Translator:
    """Open a translator's folder. Its tables are mapped, not read, so size hardly matters."""
    model = load_model(path)
    if not isinstance(model, Translator):
        advice = "; use it with: matrex rerank apply" if hasattr(model, "rerank") else ""
        raise ModelError(f"{path} holds a {type(model).__name__}, which does not translate{advice}")
    return model
