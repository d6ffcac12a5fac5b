"""The phrase-based translator: text rules around a decoder."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from decoder_bridge.decoder import Decoder
from decoder_bridge.decoder_input import DecoderInput
from decoder_bridge.nbest import NBestList
from matrex.systems.translator import Translator
from matrex.systems.tuning import Tuning, usable_dev_pairs
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import require_choice
from matrex_core.kinds import from_bundle
from matrex_core.storage import Bundle
from matrex_core.text.model import PreparedSource, TextModel


def decoder_kind(name: str) -> Callable[..., Decoder]:
    """It fails at once if the decoder is an outside program that cannot be found."""
    require_choice("decoder", name, ["native", "moses", "moses2"])
    if name == "native":
        return Decoder
    from decoder_bridge.moses.decoder import MosesDecoder, find_moses

    find_moses(name)
    return partial(MosesDecoder, program=name)


@dataclass(frozen=True, eq=False)
class PhraseBasedTranslator(Translator):
    text: TextModel
    decoder: Decoder
    facts: dict[str, Any] = field(default_factory=dict)  # How it was trained and tuned.

    def __repr__(self) -> str:
        return f"<PhraseBasedTranslator from {self.text.source_language} to {self.text.target_language}>"

    def hypotheses(self, source: Side, n: int) -> NBestList:
        prepared = self.text.prepare_source(source)
        nbest = self.decoder.decode(self._decoder_input(prepared), n)
        if self.text.tokenized:
            return nbest
        finished = self.text.finish(prepared, nbest.sentence_of_each, nbest.tokens, nbest.links)
        return replace(nbest, finished=finished).distinct()

    def with_search(self, **changes: int) -> Self:
        """This translator with another `pop_limit`, `distortion_limit` or `table_limit`."""
        return replace(self, decoder=self.decoder.with_search(**changes))

    def with_decoder(self, name: str) -> Self:
        """This model, searched by `native`, `moses` or `moses2`."""
        return replace(self, decoder=decoder_kind(name)(**self.decoder.parts()))

    def tune(self, dev: ParallelCorpus, tuning: Tuning = Tuning(), *, seed: int = 1) -> Self:
        """This translator with weights tuned on `dev`, starting from its present ones."""
        dev = usable_dev_pairs(dev)
        pop_limit = min(self.decoder.search.pop_limit, tuning.pop_limit)
        searcher = replace(self.decoder, search=replace(self.decoder.search, pop_limit=pop_limit))
        decode = searcher.for_tuning(self._decoder_input(self.text.prepare_source(dev.source)), tuning.nbest)
        objective = tuning.token_objective(dev, self.text)
        tuned = tuning.run(decode, self.decoder.weight_vector, objective, seed)
        decoder = self.decoder.with_weights(tuned.weights)
        return replace(
            self, decoder=decoder, facts={**self.facts, "tuning": tuning.describe(tuned, objective)}
        )

    def _decoder_input(self, prepared: PreparedSource) -> DecoderInput:
        return DecoderInput(
            prepared.tokens, prepared.sentence_starts, None if self.text.tokenized else self.text.verbatim_key
        )

    def to_bundle(self) -> Bundle:
        settings = {"languages": [self.text.source_language, self.text.target_language], "facts": self.facts}
        return Bundle(
            "phrase-based",
            settings,
            parts={"text": self.text.to_bundle(), "decoder": self.decoder.to_bundle()},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(
            TextModel.from_bundle(bundle.parts["text"]),
            from_bundle(bundle.parts["decoder"]),
            bundle.settings["facts"],
        )
