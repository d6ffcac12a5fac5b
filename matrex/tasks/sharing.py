"""Phrase-based training as several steps, so that systems share alignments and tuning runs share a model."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

from alignment.aligner import Aligner, checked_links
from alignment.native.aligner import NativeAligner
from matrex.systems.out_of_domain import OutOfDomain
from matrex.systems.training import tuned_weights, with_weights
from matrex.systems.tuning import Tuning
from matrex.tasks.calls import STEPS, Call, digest
from matrex.tasks.steps import Steps
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus


def shared_training(call: Call, name: str) -> Call:
    arguments = dict(call.arguments)
    if not arguments.get("tune_aligner"):
        arguments["aligner"] = _remembering(arguments)
    foreign = arguments.get("out_of_domain")
    if isinstance(foreign, Call) and foreign.function is OutOfDomain:
        arguments["out_of_domain"] = replace(
            foreign, arguments=foreign.arguments | {"aligner": _remembering(foreign.arguments)}
        )
    tuning = arguments.get("tuning", Call(Tuning, {}))
    if arguments.get("tune_aligner") or (tuning and not arguments.get("dev")):
        return replace(call, arguments=arguments)  # The seed has a say in the model itself.
    dev, seed = arguments.pop("dev", None), arguments.pop("seed")
    model = replace(call, arguments=arguments | {"tuning": None})
    if not tuning:
        return model
    weights = Call(
        tuned_weights, {"model": model, "dev": dev, "tuning": tuning, "seed": seed}, f"{name}: tune"
    )
    return Call(with_weights, {"model": model, "tuned": weights})


def _remembering(arguments: dict[str, Any]) -> Call:
    aligner = arguments.get("aligner", Call(NativeAligner, {}))
    # Another aligner may read more of the corpus than its tokens, such as trees.
    identity = digest([aligner, arguments["corpus"] if "aligner" in arguments else None])
    return Call(_Remembering, {"aligner": aligner, "identity": identity, "steps": STEPS})


@dataclass(frozen=True)
class _Remembering:
    aligner: Aligner
    identity: str
    steps: Steps

    def align(self, corpus: ParallelCorpus) -> Links:
        tokens = hashlib.sha256()
        for side in (corpus.source, corpus.target):
            for array in (side.vocabulary.to_array(), side.tokens, side.offsets):
                tokens.update(hashlib.sha256(array.tobytes()).digest())
        key = digest([self.identity, tokens.hexdigest()])
        return self.steps.within(key, "align", lambda: checked_links(self.aligner, corpus))
