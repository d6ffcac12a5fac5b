"""Training and beam search on a CPU, in target pieces a second, beside JoeyNMT.

    python benchmarks/neural_speed.py MODEL MULTI30K/tok --joeynmt PYTHON

MODEL is a Transformer trained on that data with --tokenized. PYTHON is an interpreter that has JoeyNMT.
Both toolkits get the same pieces and the same weights, so their searches do the same work.
"""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import asdict
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch

import matrex as mx
from matrex.neural.batches import Pieces, TrainingBatches
from matrex.neural.coding import Coder
from matrex.neural.learner import Learner
from matrex.neural.settings import default_recipe
from matrex.neural.training import training_pieces
from matrex.neural.translator import NeuralTranslator
from matrex.neural.workers import Workers
from matrex_core.device import choose_device, device_name, training_precision

PAIRS = 4000
DROPOUT = 0.3


def training_speed(model: NeuralTranslator, source: Pieces, target: Pieces, tokens: int) -> float:
    """Over one epoch, after one to warm up."""
    recipe = default_recipe(tokens, model.architecture, gpu=False, timed=False)
    batches = TrainingBatches(source, target, recipe.batch_tokens, coarse=False)
    learner, stream = Learner(model.network, recipe, Workers()), batches.stream(1, 0, 1)
    for _ in range(2):
        start = time.perf_counter()
        for number, batch in enumerate(islice(stream, len(batches)), 1):
            learner.update(batch, number, 1e-4, DROPOUT)
    return target.lengths.sum() / (time.perf_counter() - start)


def run_joeynmt(python: str, model: NeuralTranslator, files: dict[str, Pieces]) -> dict:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, pieces in files.items():
            lines = (" ".join(map(str, pieces.ids[a:b])) for a, b in pairwise(pieces.offsets))
            mx.write_lines(lines, folder / file)
        np.savez(folder / "weights.npz", **{k: v.numpy() for k, v in model.network.state_dict().items()})
        settings = {"writable": model.subwords.writable, "beam": model.beam, "dropout": DROPOUT}
        (folder / "settings.json").write_text(json.dumps(settings | asdict(model.architecture)))
        driver = Path(__file__).with_name("neural_joeynmt.py")
        run = subprocess.run([python, driver, folder], capture_output=True, text=True)
        if run.returncode:
            raise SystemExit(run.stderr)
        return json.loads((folder / "results.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--joeynmt", metavar="PYTHON", required=True)
    arguments = parser.parse_args()
    model, cpu = mx.load(arguments.model), choose_device("cpu")
    model.network.to(cpu)
    train = mx.read_parallel(arguments.data / "train.en.gz", arguments.data / "train.de.gz")
    dev = mx.read_side(arguments.data / "dev.en")
    coder = Coder(model.text, model.subwords)
    source, target = training_pieces(train.select(np.arange(PAIRS)), coder, 1)

    training = training_speed(model, source, target, len(train.source.tokens))
    for _ in range(2):
        start = time.perf_counter()
        ours = model.nbest(dev, 1)
        search = ours.features[:, 1].sum() / (time.perf_counter() - start)

    sources = Pieces.of(map(coder.source_ids, dev))
    files = {"train.src": source, "train.trg": target, "dev.src": sources, "dev.trg": sources}
    peer = run_joeynmt(arguments.joeynmt, model, files)
    same = sum(
        coder.target_ids(sentence, tokens) == ids
        for sentence, tokens, ids in zip(dev, ours.tokens, peer["translations"], strict=True)
    )
    print(f"{device_name(cpu)}, torch {torch.__version__}, MaTrEx trains in {training_precision(cpu)}")
    print(f"{'Target pieces a second':26}{'MaTrEx':>8}{'JoeyNMT':>9}{'Ratio':>7}  JoeyNMT by batch size")
    for name, speed in {"training": training, "search": search}.items():
        best = max(peer[name].values())
        print(f"{name:26}{speed:8,.0f}{best:9,.0f}{speed / best:7.1f}  {peer[name]}")
    print(f"Identical translations: {same:,} of {len(dev):,}")


if __name__ == "__main__":
    main()
