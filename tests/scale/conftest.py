import sys

import pytest

import matrex as mx
from matrex_core import buckets


@pytest.fixture
def small_shards(monkeypatch):
    """So that the phrasebook is cut up as a large corpus is."""
    mx.train  # noqa: B018  # Imports every module that has the name.
    original = buckets.shard_size
    for module in list(sys.modules.values()):
        if vars(module or sys).get("shard_size") is original:
            monkeypatch.setattr(module, "shard_size", lambda _: 3_000)
    monkeypatch.setattr("matrex_core.lm.arcs._LEAST_WINDOW", 500)


@pytest.fixture
def content():
    """Every setting and array of a model, as bytes."""

    def of(bundle):
        arrays = {name: array.tobytes() for name, array in bundle.arrays.items()}
        return bundle.settings, arrays, {name: of(part) for name, part in bundle.parts.items()}

    return lambda model: of(model.to_bundle())
