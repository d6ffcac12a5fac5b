"""The phrase-based translator: text rules around a decoder."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

from decoder_bridge.decoder import Decoder
from decoder_bridge.decoder_input import DecoderInput
from decoder_bridge.features import TABLE_NAME
from decoder_bridge.nbest import NBestList
from matrex.systems.constraints import Constraints
from matrex.systems.explanation import Derived
from matrex.systems.memory import TranslationMemory
from matrex.systems.translator import Translator
from matrex.systems.tuning import Tuning, usable_dev_pairs
from matrex.systems.unknown_words import Rewritten, UnknownWords
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import require_choice
from matrex_core.kinds import from_bundle
from matrex_core.storage import Bundle
from matrex_core.text.forced import terms_of
from matrex_core.text.model import PreparedSource, TextModel
from phrase_tables.table import TableTransform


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
    memory: TranslationMemory | None = None
    back_off: bool = False  # Whether known words stand in for unknown ones.

    def __repr__(self) -> str:
        return f"<PhraseBasedTranslator from {self.text.source_language} to {self.text.target_language}>"

    def hypotheses(self, source: Side, n: int) -> NBestList:
        prepared = self.text.prepare_source(source)
        rewritten = self._decoder_input(prepared)
        nbest, steps = self.decoder.decode_in_steps(rewritten.given, n)
        nbest = replace(nbest, links=rewritten.original_links(nbest.links, nbest.sentence_of_each))
        if not self.text.tokenized:
            finished = self.text.finish(prepared, nbest.sentence_of_each, nbest.tokens, nbest.links)
            nbest = replace(nbest, finished=finished)
        nbest = nbest.revealed()
        explain = Derived(source, prepared, rewritten, nbest, steps).explain
        nbest = replace(nbest, explainers=[partial(explain, row) for row in range(len(nbest.scores))])
        return nbest if self.text.tokenized and terms_of(source) is None else nbest.distinct()

    @property
    def explains(self) -> bool:
        return self.decoder.native

    @property
    def obeys_terms(self) -> bool:
        return self.decoder.native

    @cached_property
    def _constraints(self) -> Constraints:
        return Constraints(self.text)

    def with_search(self, **changes: int) -> Self:
        """This translator with another `pop_limit`, `distortion_limit` or `table_limit`."""
        return replace(self, decoder=self.decoder.with_search(**changes))

    def with_decoder(self, name: str) -> Self:
        """This model, searched by `native`, `moses` or `moses2`."""
        memory = self.memory if name == "native" else None  # Moses cannot be offered its translations.
        return replace(self, decoder=decoder_kind(name)(**self.decoder.parts()), memory=memory)

    def transformed(self, transform: TableTransform) -> Self:
        """With another table. Its further scores have no weight until the next tuning."""
        table, weights = transform.transform(self.decoder.table), dict(self.decoder.weights)
        weights[TABLE_NAME] = [*weights.get(TABLE_NAME, []), *[0.0] * table.score_count][: table.score_count]
        return replace(self, decoder=replace(self.decoder, table=table, weights=weights))

    def with_dictionary(self, dictionary: ParallelCorpus, mode: str = "all") -> Self:
        """With its table smoothed by words or terms and their translations."""
        from phrase_tables.table_smoothing import TableSmoothing  # Translating needs none of training.

        text, terms = self.text.with_terms(dictionary)
        return replace(self, text=text).transformed(TableSmoothing.from_dictionary(terms, mode))

    def tune(self, dev: ParallelCorpus, tuning: Tuning = Tuning(), *, seed: int = 1) -> Self:
        """This translator with weights tuned on `dev`, starting from its present ones."""
        dev = usable_dev_pairs(dev)
        pop_limit = min(self.decoder.search.pop_limit, tuning.pop_limit)
        searcher = replace(self.decoder, search=replace(self.decoder.search, pop_limit=pop_limit))
        decode = searcher.for_tuning(
            self._decoder_input(self.text.prepare_source(dev.source)).given, tuning.nbest
        )
        objective = tuning.token_objective(dev, self.text)
        tuned = tuning.run(decode, self.decoder.weight_vector, objective, seed)
        decoder = self.decoder.with_weights(tuned.weights)
        return replace(
            self, decoder=decoder, facts={**self.facts, "tuning": tuning.describe(tuned, objective)}
        )

    def _decoder_input(self, prepared: PreparedSource) -> Rewritten:
        given = DecoderInput(
            prepared.tokens, prepared.sentence_starts, None if self.text.tokenized else self.text.verbatim_key
        )
        given = given if self.memory is None else self.memory.offer(given)
        rewritten = Rewritten(given)
        if self.back_off:
            rewritten = UnknownWords(self.decoder.table, self.text.source_language).rewrite(given)
        if not self.decoder.native:
            return rewritten
        return Rewritten(self._constraints.on(rewritten.given), rewritten.places)

    def to_bundle(self) -> Bundle:
        settings = {
            "languages": [self.text.source_language, self.text.target_language],
            "facts": self.facts,
            "back_off": self.back_off,
        }
        parts = {
            name: part.to_bundle() for name in ("text", "decoder", "memory") if (part := getattr(self, name))
        }
        return Bundle("phrase-based", settings, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(
            TextModel.from_bundle(bundle.parts["text"]),
            from_bundle(bundle.parts["decoder"]),
            bundle.settings["facts"],
            TranslationMemory.from_bundle(bundle.parts["memory"]) if "memory" in bundle.parts else None,
            bundle.settings.get("back_off", False),
        )
