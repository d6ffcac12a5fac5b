import os
import subprocess
import sys

import pytest

import matrex as mx


@pytest.fixture(autouse=True)
def _one_thread():
    with mx.use_threads(1):
        yield


@pytest.fixture(scope="session")
def pairs():
    return mx.phrasebook("en", "es").select(list(range(0, 1500, 12)))


@pytest.fixture(scope="session")
def translator(pairs):
    """With a class model, and a table limit so low that it has a shortlist."""
    return mx.train(pairs, tuning=None, classes=5, search=mx.SearchSettings(20, 4, 2), threads=1)


@pytest.fixture
def files(pairs, translator, tmp_path):
    mx.write_lines(pairs.source.lines(), tmp_path / "a.en")
    mx.write_lines(pairs.target.lines(), tmp_path / "a.es")
    translator.save(tmp_path / "model")
    return tmp_path


@pytest.fixture
def process(tmp_path):
    """Run `matrex` in a process of its own, after some Python that sets up a fault."""

    def run(*arguments, fault="", **environment):
        code = f"import os, resource, signal\n{fault}\nfrom matrex.cli.main import main\nmain()"
        (tmp_path / "temporary").mkdir(exist_ok=True)
        return subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "temporary")} | environment,
            capture_output=True,  # The pipes stay open until any janitor has finished.
            text=True,
            timeout=300,
        )

    return run
