import pytest

import matrex as mx

NAMES = [
    "I sold my iPhone to NATO.",
    "Mr. Lee left the U.S. on Monday.",
    "Is the iPhone new?",
    "They joined NATO, I think.",
]


@pytest.fixture(scope="session")
def english():
    return mx.Side.from_lines(mx.phrasebook("en", "es").source.lines() + NAMES * 3, "en")


@pytest.fixture(scope="session")
def restorers(english):
    return {
        method: mx.train_restorer(english, method=method)
        for method in ("vote", "majority", "lm", "translation")
    }
