"""Everything that a phrase-based translator learns from, as tokens."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from matrex.systems.out_of_domain import OutOfDomain, selected
from matrex_core.arrays import Flags
from matrex_core.corpus.parallel import ParallelCorpus, with_synthetic
from matrex_core.corpus.side import Side
from matrex_core.progress import log
from matrex_core.syntax.layer import trees_of, with_first_trees
from matrex_core.text.model import TextModel
from matrex_core.text.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class TrainingData:
    text: TextModel
    tokens: ParallelCorpus  # The user's own pairs, then those selected from elsewhere, then synthetic ones.
    own: Flags
    trusted: Flags  # All but the synthetic.
    monolingual: Side | None
    foreign: ParallelCorpus | None  # All out-of-domain pairs.

    @classmethod
    def prepare(
        cls,
        corpus: ParallelCorpus,
        *,
        tokenized: bool,
        tokenizers: tuple[Tokenizer | None, Tokenizer | None],
        synthetic: ParallelCorpus | None,
        monolingual: Side | None,
        out_of_domain: OutOfDomain | None,
        parse: bool,
    ) -> Self:
        """With `parse`, the own pairs get their trees now, once."""
        both, own = with_synthetic(corpus, synthetic)
        text, tokens = TextModel.learn(
            both,
            tokenized=tokenized,
            monolingual=monolingual,
            source_tokenizer=tokenizers[0],
            target_tokenizer=tokenizers[1],
        )
        first, foreign, trusted = tokens if own.all() else tokens.select(own), None, own
        if out_of_domain:
            foreign = text.prepare(out_of_domain.corpus)
            if out_of_domain.selector is not None:
                chosen = selected(out_of_domain.selector, first, foreign)
                log.info(f"Selected {len(chosen):,} of {len(foreign):,} out-of-domain pairs.")
                tokens = first.followed_by(chosen).followed_by(tokens.select(~own))
                own, trusted = (
                    np.arange(len(tokens)) < count for count in (len(first), len(first) + len(chosen))
                )
        sides = []
        for name in ("source", "target"):
            side = replace(getattr(first, name), layers=getattr(corpus, name).layers)
            sides.append(
                with_first_trees(
                    getattr(tokens, name), side.with_trees(trees_of(side, name)) if parse else side
                )
            )
        extra = None if monolingual is None else text.prepare_target(monolingual)
        return cls(text, ParallelCorpus(*sides), own, trusted, extra, foreign)

    def target_text(self, rows: Flags) -> Side:
        """The target side of some pairs, and the monolingual text."""
        side = replace(self.tokens.target, layers={}).select(rows)
        return side if self.monolingual is None else Side.concatenate([side, self.monolingual])
