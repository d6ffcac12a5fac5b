"""The native phrase-based decoder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from decoder_bridge import features
from decoder_bridge.candidates import Shortlist
from decoder_bridge.decoder_input import DecoderInput
from decoder_bridge.derivations import Derivations, Job, best_derivations
from decoder_bridge.forced import force
from decoder_bridge.nbest import FeatureLayout, NBestList, by_feature
from decoder_bridge.options import Lookup
from decoder_bridge.search import MAX_DISTORTION_LIMIT
from decoder_bridge.steps import Steps
from decoder_bridge.stored_shortlist import stored_shortlist
from decoder_bridge.tuning.tables import DevTables
from matrex_core.arrays import Doubles, gather_ranges, offsets_of, row_of_each, union
from matrex_core.corpus.links import Links
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_choice, require_range
from matrex_core.lm.class_model import lm_from_bundle
from matrex_core.lm.model import LanguageModel
from matrex_core.memory import memory_budget
from matrex_core.pages import resident
from matrex_core.parallel import shard_map, shards
from matrex_core.storage import Bundle
from phrase_tables.table import PhraseTable

MOST_POPS, MOST_OPTIONS = 100_000, 1_000_000
_SHARD_TOKENS = 400
_TUNING_TOKENS, _BUDGET_FOR_A_TOKEN = (2_000, 15_000), 300_000
_MOST_HYPOTHESES = 50_000_000  # For one line: about 4 GB.


@dataclass(frozen=True)
class SearchSettings:
    pop_limit: int = 400  # Hypotheses scored for each number of covered words.
    distortion_limit: int = 6
    table_limit: int = 20  # Options for each source phrase.

    def __post_init__(self) -> None:
        require_range("the pop limit", self.pop_limit, 1, MOST_POPS)
        require_range("the distortion limit", self.distortion_limit, 0, MAX_DISTORTION_LIMIT)
        require_range("the table limit", self.table_limit, 1, MOST_OPTIONS)


@dataclass(frozen=True, eq=False)
class Decoder:
    """Tokens in, n-best lists out."""

    table: PhraseTable
    lm: LanguageModel
    weights: Mapping[str, Sequence[float]] = field(default_factory=dict)  # If empty, the defaults.
    search: SearchSettings = SearchSettings()
    more_lms: Mapping[str, LanguageModel] = field(default_factory=dict)  # By feature name.
    native: ClassVar[bool] = True  # Whether it takes forced translations and walls, and tells its steps.

    def __post_init__(self) -> None:
        require_range("the number of language models", 1 + len(self.more_lms), 1, features.MOST_LMS)
        if taken := self.more_lms.keys() & features.layout():
            raise InputError(f"{min(taken)} is the name of another feature")
        if not self.weights:
            object.__setattr__(self, "weights", features.default_weights(self.lms, self.table.score_count))
        features.weight_vector(self.weights, self.layout)

    @property
    def lms(self) -> dict[str, LanguageModel]:
        return {features.MAIN_LM: self.lm, **self.more_lms}

    @property
    def layout(self) -> FeatureLayout:
        return features.layout(self.lms, self.table.score_count)

    @property
    def weight_vector(self) -> Doubles:
        return features.weight_vector(self.weights, self.layout)

    @property
    def unknown_weight(self) -> float:
        return float(self.weights.get(features.UNKNOWN_NAME, [1])[0])

    def parts(self) -> dict[str, Any]:
        """The arguments that give another kind of decoder the same model."""
        return {each.name: getattr(self, each.name) for each in fields(Decoder)}

    def with_weights(self, vector: Doubles) -> Self:
        """Features that the present weights leave out stay switched off."""
        named = by_feature(vector, self.layout)
        return replace(self, weights={name: named.get(name, values) for name, values in self.weights.items()})

    def table_for(self, source: Side | DecoderInput) -> PhraseTable:
        """The part of the table that can translate `source`."""
        pairs = self._look_up(source, None).candidates.phrases.pairs
        return self.table.subset(union(pairs[pairs >= 0]))

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist.build(
            self.table, list(self.lms.values()), self.weight_vector, self.search.table_limit
        )

    def with_search(self, **changes: int) -> Self:
        """A decoder with other SearchSettings, which shares this one's tables."""
        for name in changes:
            require_choice("setting of phrase-based search", name, vars(self.search))
        changed = replace(self, search=replace(self.search, **changes))
        if changed.search.table_limit == self.search.table_limit:
            vars(changed)["_shortlist"] = self._shortlist
        return changed

    def decode(self, source: Side | DecoderInput, n: int = 1) -> NBestList:
        """Up to `n` distinct translations of each line, with features and word links."""
        return self.decode_in_steps(source, n)[0]

    def decode_in_steps(self, source: Side | DecoderInput, n: int) -> tuple[NBestList, Steps | None]:
        """`decode`, and the phrases of each hypothesis, if this kind of decoder tells them."""
        require_range("the n-best size", n, 1)
        lookup = self._look_up(source, self._shortlist)
        return self._search(lookup, self.weight_vector, n, traced=True)

    def for_tuning(self, source: Side | DecoderInput, n: int) -> Callable[[Doubles], NBestList]:
        """A function from a weight vector to n-best lists. The table's options are scored only once."""
        given, lms = self._checked(source), list(self.lms.values())
        tables = DevTables(self.table, lms, given.tokens, self.search.table_limit)
        size = int(np.clip(memory_budget() // _BUDGET_FOR_A_TOKEN, *_TUNING_TOKENS))
        batches = [given.part(lines) for lines in shards(given.tokens.offsets, size)] or [given]
        unused = ~np.repeat([name in self.weights for name in self.layout], list(self.layout.values()))
        empty = np.zeros(0, np.int64)

        def decode(weights: Doubles) -> NBestList:
            weights = np.where(unused, 0, weights)
            small, whole = (
                replace(self, table=tables.best(weights)),
                Shortlist(empty, empty, empty, tables.lm_ids),
            )
            with resident(self.table.target_tokens):
                lookups = (small._look_up(batch, whole) for batch in batches)
                nbest = NBestList.concatenate(
                    [small._search(own, weights, n, traced=False)[0] for own in lookups]
                )
            nbest.features[:, unused] = 0
            return nbest

        return decode

    def _look_up(self, source: Side | DecoderInput, shortlist: Shortlist | None) -> Lookup:
        given = self._checked(source)
        lookup = Lookup.of(given, self.table, list(self.lms.values()), shortlist)
        return force(lookup, given.forced) if given.forced else lookup

    def _checked(self, source: Side | DecoderInput) -> DecoderInput:
        if not isinstance(source, Side | DecoderInput):
            raise InputError("the decoder takes a Side of tokens; make one with Side.from_lines")
        given = DecoderInput(source) if isinstance(source, Side) else source
        longest, most = given.tokens.lengths.max(initial=0), _MOST_HYPOTHESES // self.search.pop_limit
        if longest > most:
            start = " ".join(given.tokens[int(given.tokens.lengths.argmax())][:8])
            raise InputError(
                f"the line that starts {start[:60]!r} has {longest:,} tokens, but the most is {most:,} "
                f"at pop limit {self.search.pop_limit}; split it, or lower --pop-limit"
            )
        return given

    def _search(
        self, lookup: Lookup, weights: Doubles, n: int, *, traced: bool
    ) -> tuple[NBestList, Steps | None]:
        options = lookup.options(weights, self.search.table_limit, self.unknown_weight)
        limits = int(n), int(self.search.pop_limit), int(self.search.distortion_limit)
        job = Job(lookup.source.offsets, lookup.bounds, options.values, *limits)
        # A closure would take the whole table to a cluster's workers.
        work = partial(best_derivations, options.context, job)
        parts = shard_map(work, shards(job.offsets, _SHARD_TOKENS) or [range(0)])
        found = Derivations(*map(np.concatenate, zip(*parts, strict=True)))
        chosen, step_offsets = found.steps[:, 0], offsets_of(found.step_counts)
        first_word, end_word = (options.context.options[name][chosen] for name in ("first_word", "end_word"))
        pairs = options.pairs[chosen]
        lengths = np.where(pairs == features.ALIASED, 1, end_word - first_word)
        indices, phrase_offsets = gather_ranges(first_word, lengths)
        token_offsets = phrase_offsets[step_offsets]
        tokens = Side.from_ids(lookup.words, options.context.spellings[indices], token_offsets)
        links = steps = None
        if traced:
            steps = Steps.of(step_offsets, found.steps[:, 1:], lengths, pairs, self.table)
            inner = lookup.links(pairs)
            step = row_of_each(inner.offsets)
            target_starts = (phrase_offsets[:-1] - token_offsets[row_of_each(step_offsets)]).astype(np.int32)
            links = Links(
                inner.source + found.steps[step, 1],
                inner.target + target_starts[step],
                inner.offsets[step_offsets],
            )
        nbest = NBestList(offsets_of(found.counts), tokens, found.scores, found.features, self.layout, links)
        return nbest, steps

    def to_bundle(self) -> Bundle:
        weights = {name: list(map(float, values)) for name, values in self.weights.items()}
        lms = {f"lm{at}": lm.to_bundle() for at, lm in enumerate(self.lms.values())}
        return Bundle(
            "decoder",
            {"weights": weights, "search": asdict(self.search), "more_lms": list(self.more_lms)},
            self._shortlist._asdict(),
            parts={"table": self.table.to_bundle(), **lms},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        settings, names = bundle.settings, bundle.settings["more_lms"]
        lm, *more = (lm_from_bundle(bundle.parts[f"lm{at}"]) for at in range(1 + len(names)))
        table, search = PhraseTable.from_bundle(bundle.parts["table"]), SearchSettings(**settings["search"])
        decoder = cls(table, lm, settings["weights"], search, dict(zip(names, more, strict=True)))
        vars(decoder)["_shortlist"] = stored_shortlist(bundle, table, [lm, *more])
        return decoder
