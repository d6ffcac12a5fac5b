import pytest

import matrex as mx


@pytest.fixture(scope="session")
def xl_wa(data):
    """All of a language's pairs, and the gold links of the first, which are its dev set."""

    def read(language):
        folder = data / f"xl-wa/en-{language}"
        sides = (
            [line for part in ("dev", "train", "test") for line in mx.read_lines(folder / f"{part}.{side}")]
            for side in ("en", language)
        )
        return mx.ParallelCorpus(*sides), mx.read_gold_links(folder / "dev.links")

    return read
