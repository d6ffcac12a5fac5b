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


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MATREX_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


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


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random BERT with a window of 36 pieces. It knows only that a word is like itself."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder, pieces = (
        tmp_path_factory.mktemp("encoder"),
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{at}" for at in range(300)), "##x"],
    )
    transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    network = transformers.BertModel(
        transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=40, **sizes)
    )
    network.embeddings.position_embeddings.weight.data *= 0.1
    network.save_pretrained(folder)
    return folder
