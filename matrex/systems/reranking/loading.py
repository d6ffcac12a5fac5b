"""Open rescorers and rerankers."""

from pathlib import Path

from matrex.systems.reranking.lm_rescorer import LmRescorer
from matrex.systems.reranking.reranker import Reranker
from matrex.systems.reranking.rescorer import Rescorer
from matrex.systems.reranking.translator import RerankedTranslator
from matrex_core.corpus.files import FilePath
from matrex_core.errors import ModelError
from matrex_core.kinds import load_model, load_model_with
from matrex_core.lm.kenlm_model import read_lm


def load_rescorer(path: FilePath) -> Rescorer:
    """Open a neural model's folder, or a language model as ARPA or in KenLM's binary format."""
    if not Path(path).is_dir():
        return LmRescorer(read_lm(path))
    return load_model_with("rescore", path, "which cannot rescore: give a neural or a language model")


def load_reranker(path: FilePath) -> Reranker:
    """Open a saved reranker, or that of a reranked translator."""
    model = load_model(path)
    reranker = model.reranker if isinstance(model, RerankedTranslator) else model
    if not isinstance(reranker, Reranker):
        raise ModelError(f"{path} holds no reranker; make one with: matrex rerank train")
    return reranker
