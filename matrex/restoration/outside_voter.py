"""A restorer of the user's own, as a voter."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex.restoration.restorer import Restorer
from matrex.restoration.roles import Punctuator, certain
from matrex_core.arrays import Array, Floats
from matrex_core.corpus.side import Side, as_side
from matrex_core.errors import InputError
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.storage import Bundle
from matrex_core.text.transcript import Transcript


@dataclass(frozen=True, eq=False)
class OutsideVoter(Punctuator):
    """Any restorer, heard through the text that it gives."""

    restorer: Restorer

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        restored = Transcript.of(as_side(self.restorer.restore(keys.lines()), language=keys.language))
        if not np.array_equal(restored.keys.offsets, keys.offsets):
            raise InputError(f"{type(self.restorer).__name__}.restore added or dropped words")
        return certain(restored.marks)

    def to_bundle(self) -> Bundle:
        return Bundle("outside-voter", parts={"restorer": bundle_of(self.restorer)})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(from_bundle(bundle.parts["restorer"]))
