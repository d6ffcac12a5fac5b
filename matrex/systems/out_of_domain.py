"""What a translator takes from parallel text of another domain."""

from dataclasses import dataclass

import numpy as np

from alignment.aligner import Aligner, require_aligner
from alignment.native.aligner import NativeAligner
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.selection import Selector
from matrex_core.errors import InputError, require_choice
from phrase_tables.table_smoothing import MODES


@dataclass(frozen=True, eq=False)
class OutOfDomain:
    """`smoothing` is a mode of table smoothing, or None. The pairs that `selector` chooses join the training
    data. With `lm`, the target side gives a further language model."""

    corpus: ParallelCorpus
    smoothing: str | None = "oov"
    selector: Selector | None = None
    lm: bool = False
    aligner: Aligner = NativeAligner()  # For smoothing.

    def __post_init__(self) -> None:
        require_corpus(self.corpus, "the out-of-domain corpus")
        require_aligner(self.aligner)
        if not (self.corpus.source.has_text() & self.corpus.target.has_text()).any():
            raise InputError("the out-of-domain corpus has no pair with text on both sides")
        if self.selector is not None and not hasattr(self.selector, "select"):
            raise InputError(f"a selector is an object such as CrossEntropySelector(), not {self.selector!r}")
        if self.smoothing is not None:
            require_choice("mode of table smoothing", self.smoothing, MODES)
        elif self.selector is None and not self.lm:
            raise InputError(
                "nothing would use the out-of-domain corpus; choose smoothing, selection or a language model"
            )


def selected(selector: Selector, in_domain: ParallelCorpus, candidates: ParallelCorpus) -> ParallelCorpus:
    kept = np.asarray(selector.select(in_domain, candidates))
    if kept.dtype != bool or kept.shape != (len(candidates),):
        raise InputError(f"{type(selector).__name__}.select must give True or False for each pair")
    return candidates.select(kept)
