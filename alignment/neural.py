"""The neural aligner: a pretrained encoder's sense of which words are alike, with another aligner's links."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from alignment.aligner import Aligner, TrainedAligner, fitted, link_probabilities, require_aligner
from alignment.native.aligner import NativeAligner
from alignment.native.model import NativeModel
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.weighted_links import LEAST_LISTED, WeightedLinks
from matrex_core.errors import require_extra, require_range
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.storage import Bundle

if TYPE_CHECKING:
    from matrex_core.encoders import Encoder

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
_THRESHOLD = 0.3
_GUIDANCE, _SHARPNESS, _NULL_WEIGHT = 1e5, 4, 30.0
_GUIDED_SHARE, _UNGUIDED_SHARE = 0.5, 0.25


@dataclass(frozen=True)
class NeuralAligner:
    """`encoder` is a name on the Hugging Face hub or a folder, and `layer` the one whose vectors are
    compared."""

    aligner: Aligner = NativeAligner()
    encoder: FilePath = DEFAULT_ENCODER
    layer: int = 8
    device: str | None = None

    def __post_init__(self) -> None:
        require_aligner(self.aligner)
        require_range("the encoder's layer", self.layer, 1)
        require_extra("neural", "torch", "transformers")

    def align(self, corpus: ParallelCorpus) -> Links:
        return self.fit(corpus).align(corpus)

    def fit(self, corpus: ParallelCorpus) -> "NeuralModel":
        """Only the other aligner learns."""
        self._loaded  # noqa: B018  # A wrong name should fail before the work.
        return NeuralModel(self, fitted(self.aligner, corpus))

    @cached_property
    def _loaded(self) -> "Encoder":
        from matrex_core.device import choose_device
        from matrex_core.encoders import Encoder

        return Encoder.load(str(self.encoder), choose_device(self.device), self.layer)


@dataclass(frozen=True, eq=False, repr=False)
class NeuralModel(TrainedAligner):
    """It is saved with the encoder's name, not its weights."""

    settings: NeuralAligner
    aligner: Aligner

    def align(self, corpus: ParallelCorpus) -> Links:
        return self.link_probabilities(corpus).above(_THRESHOLD)

    def link_probabilities(self, corpus: ParallelCorpus) -> WeightedLinks:
        """The native model hears the encoder first, and adds what it knows of positions and of this
        corpus."""
        from alignment.similarity import similar_words

        require_corpus(corpus, "corpus")
        similar = similar_words(self.settings._loaded, corpus)
        if isinstance(self.aligner, NativeModel):
            factors = replace(similar, weights=1 + _GUIDANCE * similar.weights**_SHARPNESS)
            other, share = self.aligner.guided(corpus, factors, _NULL_WEIGHT), _GUIDED_SHARE
        else:
            other, share = link_probabilities(self.aligner, corpus), _UNGUIDED_SHARE
        parts = [
            (*part.links.tokens(corpus), part.weights * own)
            for part, own in ((similar, 1 - share), (other, share))
        ]
        return WeightedLinks.between_tokens(parts, corpus).pruned(LEAST_LISTED)

    def to_bundle(self) -> Bundle:
        name = self.settings.encoder
        settings = {
            "encoder": str(Path(name).resolve() if Path(name).is_dir() else name),
            "layer": self.settings.layer,
        }
        return Bundle("neural-aligner", settings, parts={"aligner": bundle_of(self.aligner)})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(NeuralAligner(**bundle.settings), from_bundle(bundle.parts["aligner"]))
