"""Which class opens each kind of saved model. Packages that hold one another's models look them up here."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from matrex_core.corpus.files import FilePath
from matrex_core.errors import MatrexError, ModelError
from matrex_core.storage import Bundle, load_bundle

Loader = Callable[[Bundle], Any]

# By name, so that opening one kind imports no other.
_CLASSES = {
    "rule-tokenizer": "matrex_core.text.rules.RuleTokenizer",
    "chinese-tokenizer": "matrex_core.text.chinese.ChineseTokenizer",
    "arabic-tokenizer": "matrex_core.text.arabic.ArabicTokenizer",
    "subword-tokenizer": "matrex_core.text.subwords.SubwordTokenizer",
    "language-model": "matrex_core.lm.model.LanguageModel",
    "class-language-model": "matrex_core.lm.class_model.ClassLanguageModel",
    "kenlm": "matrex_core.lm.kenlm_model.KenLanguageModel",
    "native-aligner": "alignment.native.model.NativeModel",
    "packing-aligner": "alignment.packing.PackingModel",
    "syntax-aligner": "alignment.syntax.aligner.SyntaxModel",
    "neural-aligner": "alignment.neural.NeuralModel",
    "text-aligner": "alignment.raw.TextAligner",
    "decoder": "decoder_bridge.decoder.Decoder",
    "moses-decoder": "decoder_bridge.moses.decoder.MosesDecoder",
    "phrase-based": "matrex.systems.phrase_based.PhraseBasedTranslator",
    "pivot": "matrex.systems.pivot.Pivot",
    "restorer": "matrex.restoration.restorer.TrainedRestorer",
    "hidden-event-model": "matrex.restoration.hidden_event.HiddenEventModel",
    "cased-model": "matrex.restoration.cased_model.CasedModel",
    "restoring-translation": "matrex.restoration.translation.TranslationModel",
    "gap-classifier": "matrex.restoration.classifier.GapClassifier",
    "punctuation-tagger": "matrex.restoration.tagger.Tagger",
    "majority-vote": "matrex.restoration.votes.MajorityVote",
    "weighted-vote": "matrex.restoration.votes.WeightedVote",
    "outside-voter": "matrex.restoration.outside_voter.OutsideVoter",
    "speech": "matrex.restoration.speech.SpeechTranslator",
    "neural": "matrex.neural.translator.NeuralTranslator",
    "reranked": "matrex.systems.reranking.translator.RerankedTranslator",
    "reranker": "matrex.systems.reranking.reranker.Reranker",
    "lm-rescorer": "matrex.systems.reranking.lm_rescorer.LmRescorer",
}
_loaders: dict[str, Loader] = {}


def register_model(kind: str, loader: Loader) -> None:
    """Let MaTrEx open aligners, translators and rescorers of your own, whose `to_bundle` gives this
    `kind`."""
    _loaders[kind] = loader


def bundle_of(model: object) -> Bundle:
    if not hasattr(model, "to_bundle"):
        raise ModelError(f"{type(model).__name__} cannot be saved: it has no to_bundle method")
    return model.to_bundle()


def from_bundle(bundle: Bundle) -> Any:
    if bundle.kind in _loaders:
        return _loaders[bundle.kind](bundle)
    if bundle.kind not in _CLASSES:
        raise ModelError(f"MaTrEx knows no kind {bundle.kind!r}; see register_model and register_tokenizer")
    module, _, name = _CLASSES[bundle.kind].rpartition(".")
    return getattr(import_module(module), name).from_bundle(bundle)


def load_model(path: FilePath) -> Any:
    bundle = load_bundle(path)
    try:
        return from_bundle(bundle)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
    except (MatrexError, MemoryError, ImportError, OSError):
        raise
    except Exception as error:  # Its settings and files also pass through other libraries.
        raise ModelError(f"the model at {path} is damaged: {type(error).__name__}: {error}") from error


def load_model_with(method: str, path: FilePath, otherwise: str) -> Any:
    """A model that has this method. `otherwise` ends the error, with the remedy."""
    if not hasattr(model := load_model(path), method):
        raise ModelError(f"{path} holds a {type(model).__name__}, {otherwise}")
    return model
