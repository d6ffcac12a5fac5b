"""What photos cost: a training step with and without them, and memory as they grow in number.

    python benchmarks/photo_speed.py DATA/multi30k-images PHOTOS [--presets gru-laptop tiny] [--threads N]

PHOTOS is the folder of the photos. Steps include reading the features, from a store that is filled first.
"""

import argparse
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from processes import print_header, print_row

import matrex as mx
from matrex.neural.batches import TrainingBatches
from matrex.neural.coding import Coder
from matrex.neural.learner import Learner
from matrex.neural.photos.resnet import DEFAULT_ENCODER
from matrex.neural.photos.sight import Sight
from matrex.neural.settings import default_recipe, photo_width
from matrex.neural.subwords import Subwords
from matrex.neural.translator import build_network
from matrex.neural.workers import Workers
from matrex_core.device import choose_device, torch_threads, training_precision

# The same sentences and steps, with ever more distinct photos.
MEMORY = """
import sys, numpy as np, matrex as mx
data, folder, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
corpus = mx.read_parallel(f"{data}/train.en", f"{data}/train.de")
photos = mx.read_photos(folder, f"{data}/train.images")
corpus = corpus.with_photos(photos.select(np.arange(len(corpus)) % count))
mx.train_neural(corpus, corpus.select(np.arange(5)), preset="gru-laptop", epochs=1)
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024)
"""


def step_seconds(corpus: mx.ParallelCorpus, preset: str, steps: int) -> list[float]:
    device, (text, tokens) = choose_device(), mx.TextModel.learn(corpus)
    gpu = device.type == "cuda"
    recipe = default_recipe(len(tokens.target.tokens), preset, gpu=gpu, timed=False)
    subwords = Subwords.learn(tokens, recipe.subwords)
    pairs = Coder(text, subwords).training_pairs(
        (*pair, []) for pair in zip(tokens.source, tokens.target, strict=True)
    )
    photos, runs = corpus.source.photos, []
    for sight in (None, Sight.learn(photos, photo_width(recipe.architecture), DEFAULT_ENCODER, device)):
        batches = TrainingBatches(
            *pairs,
            recipe.batch_tokens,
            coarse=gpu,
            photos=sight and sight.features(photos, store=True),
            precision=training_precision(device),
        )
        runs.append(
            (
                Learner(build_network(recipe.architecture, subwords, sight).to(device), recipe, Workers()),
                batches,
            )
        )
    for _ in range(2):  # The first round sets up kernels.
        seconds = []
        for learner, batches in runs:
            start = time.perf_counter()
            for number, batch in enumerate(islice(batches.stream(1, 0, 1), steps), 1):
                learner.update(batch, number, 1e-4, recipe.dropout)
            learner.take_loss()
            seconds.append((time.perf_counter() - start) / steps)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("photos")
    parser.add_argument("--presets", nargs="*", default=["gru-laptop", "tiny", "gru-paper"])
    parser.add_argument("--counts", nargs="*", type=int, default=[70, 700, 6993])
    parser.add_argument("--steps", type=int, default=15)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    corpus = mx.read_parallel(options.data / "train.en", options.data / "train.de")
    corpus = corpus.with_photos(mx.read_photos(options.photos, options.data / "train.images"))
    print("Target: a step with photos costs at most twice one without, and memory stays level.")
    print_header("Preset", "Text, ms", "With photos, ms", "Ratio")
    with mx.use_threads(options.threads), torch_threads():
        for preset in options.presets:
            text, photos = step_seconds(corpus, preset, options.steps)
            print_row(preset, f"{1000 * text:.0f}", f"{1000 * photos:.0f}", f"{photos / text:.2f}")
    print_header("Photos", "Peak MB of an epoch")
    for count in options.counts:
        command = [sys.executable, "-c", MEMORY, options.data, options.photos, str(count)]
        print_row(f"{count:,}", subprocess.check_output(command, text=True).strip())


if __name__ == "__main__":
    main()
