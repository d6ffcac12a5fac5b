import random
from importlib.util import find_spec

import pytest

import matrex as mx

collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]

NOUNS = {"dog": "hund", "cat": "kater", "man": "mann", "bird": "vogel", "tree": "baum", "ball": "kreisel"}
ADJECTIVES = {"red": "rot", "big": "gross", "old": "alt", "wet": "nass"}
VERBS = {"sees": "sieht", "finds": "findet", "wants": "will"}


def toy_pairs(count, seed):
    """A language that puts its verb last."""
    rng = random.Random(seed)

    def phrase():
        words = [rng.choice(list(table.items())) for table in (ADJECTIVES, NOUNS)]
        return [("the", "der"), *words[rng.randrange(2) :]]

    sources, targets = [], []
    for _ in range(count):
        subject, verb, thing = phrase(), rng.choice(list(VERBS.items())), phrase()
        sources.append(" ".join(word for word, _ in [*subject, verb, *thing]) + " .")
        targets.append(" ".join(word for _, word in [*subject, *thing, verb]) + " .")
    return mx.ParallelCorpus(sources, targets, source_lang="en", target_lang="de")


@pytest.fixture(scope="session")
def toy():
    return toy_pairs(600, 1), toy_pairs(30, 2)


@pytest.fixture
def toy_files(toy, tmp_path):
    """The arguments of `matrex nmt train` that name its inputs."""
    train, dev = toy[0].select(list(range(100))), toy[1].select(list(range(5)))
    sides = {"train.en": train.source, "train.de": train.target, "dev.en": dev.source, "dev.de": dev.target}
    for name, side in sides.items():
        mx.write_lines(side.lines(), tmp_path / name)
    source, target, dev_source, dev_ref = (str(tmp_path / name) for name in sides)
    return [source, target, "--dev-source", dev_source, "--dev-ref", dev_ref]


@pytest.fixture(scope="session")
def train_toy(toy):
    from matrex.neural.settings import Architecture
    from matrex.neural.training import train_neural

    sizes = {"transformer": Architecture("transformer", 32, 64, 1, 2), "gru": Architecture("gru", 32, 32)}

    def train(kind="transformer", corpus=None, **settings):
        defaults = {"tokenized": True, "device": "cpu", "epochs": 40, "dropout": 0.1, "learning_rate": 0.02}
        with mx.use_threads(1):
            return train_neural(corpus or toy[0], toy[1], preset=sizes[kind], **defaults | settings)

    return train


@pytest.fixture(scope="session", params=["transformer", "gru"])
def model(request, train_toy):
    return train_toy(request.param)


@pytest.fixture(autouse=True)
def _one_thread():
    """These networks are too small to gain from more, and a busy machine makes threads wait on each other."""
    from matrex_core.device import torch_threads

    with mx.use_threads(1), torch_threads():
        yield


def pytest_runtest_setup(item):
    import torch

    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
