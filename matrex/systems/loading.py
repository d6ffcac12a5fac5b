"""Open a saved translator of any kind."""

from collections.abc import Callable
from importlib import import_module

from matrex.systems.translator import Translator
from matrex_core.corpus.files import FilePath
from matrex_core.errors import MatrexError, ModelError
from matrex_core.storage import Bundle, load_bundle

Loader = Callable[[Bundle], Translator]


def _imported_on_use(module: str, name: str) -> Loader:
    return lambda bundle: getattr(import_module(module), name).from_bundle(bundle)


_loaders: dict[str, Loader] = {
    "phrase-based": _imported_on_use("matrex.systems.phrase_based", "PhraseBasedTranslator"),
    "neural": _imported_on_use("matrex.neural.translator", "NeuralTranslator"),
}


def register_model(kind: str, loader: Loader) -> None:
    """Let `load` open translators of your own, whose `to_bundle` gives this `kind`."""
    _loaders[kind] = loader


def translator_from_bundle(bundle: Bundle) -> Translator:
    if bundle.kind not in _loaders:
        raise ModelError(
            f"a model of kind {bundle.kind!r} is no translator that MaTrEx knows; see register_model"
        )
    return _loaders[bundle.kind](bundle)


def load(path: FilePath) -> Translator:
    """Open a model folder. Its tables are mapped, not read, so size hardly matters."""
    bundle = load_bundle(path)
    try:
        return translator_from_bundle(bundle)
    except MatrexError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"the model at {path} is damaged: {type(error).__name__}: {error}") from error
