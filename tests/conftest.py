import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from matrex.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("MATREX_DATA"):
        pytest.skip("needs real data: set MATREX_DATA")
    return Path(os.environ["MATREX_DATA"]).resolve()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run `matrex` in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, stdin="", program=run):
        capsys.readouterr()
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as stream:
            stream.write(stdin)
            stream.seek(0)
            monkeypatch.setattr(sys, "stdin", stream)
            status = program([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
