"""The role of modules that give hypotheses further features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Protocol, runtime_checkable

import numpy as np

from decoder_bridge.nbest import NBestList
from matrex_core.arrays import Doubles
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError


@runtime_checkable
class Rescorer(Protocol):
    """To be saved, a rescorer also needs `to_bundle`: see `register_model`."""

    def rescore(self, source: Side, nbest: NBestList) -> Mapping[str, Doubles]:
        """By feature name, a value for every hypothesis."""
        ...


def rescore(sentences: Sentences, nbest: NBestList, rescorers: Sequence[Rescorer]) -> NBestList:
    """The same hypotheses in the same order, with the rescorers' features after their own."""
    source = as_side(sentences)
    require_rescorers(rescorers)
    if len(source) != len(nbest):
        raise InputError(f"the source has {len(source):,} lines but the n-best list has {len(nbest):,}")
    layout, columns = dict(nbest.layout), [nbest.features]
    for rescorer in rescorers:
        for name, values in rescorer.rescore(source, nbest).items():
            if np.shape(values) != nbest.scores.shape or not np.isfinite(values).all():
                raise InputError(f"{type(rescorer).__name__} must give each hypothesis one finite {name}")
            layout[next(f"{name}{number}" for number in count() if f"{name}{number}" not in layout)] = 1
            columns.append(np.array(values, np.float32)[:, None])
    return replace(nbest, features=np.hstack(columns), layout=layout)


def require_rescorers(rescorers: Sequence[Rescorer]) -> None:
    if not isinstance(rescorers, list | tuple):
        raise InputError(f"rescorers must be a list, not a {type(rescorers).__name__}")
    for rescorer in rescorers:
        if not isinstance(rescorer, Rescorer):
            raise InputError(
                f"a {type(rescorer).__name__} cannot rescore; "
                "use a neural model, an LmRescorer, or what load_rescorer gives"
            )
