"""From a parallel corpus to a neural translator."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, fields, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from matrex.neural.batches import Pieces, TrainingBatches
from matrex.neural.checkpoints import Checkpoints
from matrex.neural.coding import Coder
from matrex.neural.copy_lessons import copy_lessons
from matrex.neural.learner import Learner, flatten_weights
from matrex.neural.photos.resnet import DEFAULT_ENCODER
from matrex.neural.photos.sight import Sight
from matrex.neural.settings import Architecture, Recipe, default_recipe, photo_width
from matrex.neural.subwords import Subwords
from matrex.neural.trainer import Trainer
from matrex.neural.translator import Lengths, NeuralTranslator, build_network
from matrex.neural.workers import join_workers
from matrex_core.arrays import Array, Flags
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus, with_synthetic
from matrex_core.device import choose_device, device_name, torch_threads, training_precision
from matrex_core.errors import InputError, require_range
from matrex_core.metrics.scores import score
from matrex_core.photos.layer import Photos
from matrex_core.progress import log, notice
from matrex_core.storage import check_destination
from matrex_core.text.model import TextModel

_MOST_DEV_LINES = 2000
_REAL_FOR_EACH_SYNTHETIC = 0.5
_MOST_REPEATS = 8


def train_neural(
    corpus: ParallelCorpus,
    dev: ParallelCorpus,
    *,
    tokenized: bool = False,
    synthetic: ParallelCorpus | None = None,
    minutes: float | None = None,
    seed: int = 1,
    preset: str | Architecture | None = None,
    photos: bool = True,
    photo_encoder: str = DEFAULT_ENCODER,
    device: str | None = None,
    save_to: FilePath | None = None,
    restart: bool = False,
    started: float | None = None,
    **settings: Any,
) -> NeuralTranslator:
    """Train a translator, keeping the weights that do best on `dev`. `settings` are fields of `Recipe`.

    If the corpus has photos, the model attends to them, through the ResNet that `photo_encoder` names,
    unless `photos` is false.
    With `save_to`, the model is saved there, and a run that was killed resumes from its checkpoint unless
    told to `restart`. `minutes` count from the call, or from `started`, a reading of `time.monotonic`.
    """
    started = time.monotonic() if started is None else started
    _check_arguments(corpus, dev, minutes, seed, settings)
    corpus, real = with_synthetic(corpus, synthetic)
    if save_to is not None:
        check_destination(save_to)
    place = choose_device(device)
    gpu = place.type == "cuda"
    with (
        torch.cuda.device(place) if gpu else nullcontext(),
        torch.random.fork_rng([place] if gpu else []),
        torch_threads(),
        join_workers(place) as workers,
    ):
        text, tokens = TextModel.learn(corpus, tokenized=tokenized)
        rows = TrainingRows.of(tokens)
        tokens = tokens.select(_mixed_rows(rows.usable & real, rows.usable & ~real))
        size = max(len(tokens.source.tokens), len(tokens.target.tokens))
        recipe = default_recipe(size, preset, gpu=gpu, timed=minutes is not None)
        recipe = replace(recipe, **{name: value for name, value in settings.items() if value is not None})
        subwords = Subwords.learn(tokens, recipe.subwords)
        source, target = training_pieces(tokens, Coder(text, subwords), seed)

        sight, features = None, None
        if photos and tokens.source.photos.present.any():
            waited = time.monotonic()
            sight = Sight.learn(tokens.source.photos, photo_width(recipe.architecture), photo_encoder, place)
            sight.features(dev.source.photos, store=True)
            lessons = Photos.none(len(source) - len(tokens))
            features = sight.features(Photos.concatenate([tokens.source.photos, lessons]), store=True)
            started += time.monotonic() - waited  # Or a first run would be left with no time to learn in.
        identity = {"data": _digest(source, target, dev), "minutes": minutes, "seed": seed}
        identity |= {"tokenized": tokenized, "processes": workers.count, **asdict(recipe)}
        identity["photos"] = features.digest() if features else None
        checkpoints = None if save_to is None else Checkpoints(save_to, identity)
        saved = checkpoints and checkpoints.load(restart=restart)

        torch.manual_seed(seed)
        network = build_network(recipe.architecture, subwords, sight).to(place)
        translator = NeuralTranslator(
            text, subwords, recipe.architecture, network, _lengths(source, target), sight=sight
        )
        learner = Learner(network, recipe, workers)
        weights = flatten_weights(network)
        if workers.leads:
            rows.announce()
            pictured = f" ({tokens.source.photos.present.sum():,} with photos)" if sight else ""
            log.info(
                f"Training a {recipe.architecture.kind} of {len(weights):,} weights "
                f"on {len(tokens):,} pairs{pictured}, "
                f"with {workers.count} x {device_name(place)}."
            )
            if sight and not dev.source.photos.present.any():
                notice(
                    "The dev set has no photos, so checkpoints are chosen by their text-only translations."
                )
        trainer = Trainer(
            learner,
            TrainingBatches(
                source,
                target,
                recipe.batch_tokens,
                coarse=gpu,
                photos=features,
                precision=training_precision(place),
            ),
            recipe,
            workers,
            _dev_scorer(translator, weights, dev),
            checkpoints,
            started,
            math.inf if minutes is None else 60 * minutes,
        )
        if saved:
            trainer.resume(*saved)
        torch.manual_seed(hash((seed, workers.rank, trainer.history.updates)))  # For a GPU's dropout.
        weights.copy_(trainer.run(seed))
        if save_to is not None and checkpoints and workers.leads:
            translator.save(save_to)
            checkpoints.finish(trainer.history)
    return translator


def training_pieces(tokens: ParallelCorpus, coder: Coder, seed: int) -> tuple[Pieces, Pieces]:
    pairs = zip(tokens.source, tokens.target, strict=True)
    real = ((source, target, coder.copies(source, target)) for source, target in pairs)
    return coder.training_pairs(chain(real, copy_lessons(tokens, seed)))


def _mixed_rows(real: Flags, synthetic: Flags) -> Array:
    """An epoch's rows. Real pairs come more than once where synthetic ones would drown them."""
    repeats = np.clip(
        round(_REAL_FOR_EACH_SYNTHETIC * synthetic.sum() / max(real.sum(), 1)), 1, _MOST_REPEATS
    )
    return np.repeat(np.arange(len(real)), repeats * real + synthetic)


def _check_arguments(
    corpus: ParallelCorpus, dev: ParallelCorpus, minutes: float | None, seed: int, settings: dict[str, Any]
) -> None:
    require_corpus(corpus, "corpus")
    require_corpus(dev, "dev")
    if not (dev.source.lengths * dev.target.lengths).any():
        raise InputError("the dev set has no sentence pairs to measure progress on")
    if minutes is not None:
        require_range("minutes", minutes, 0.01, 1_000_000)
    require_range("the seed", seed, 0, 2**63 - 1)
    known = [field.name for field in fields(Recipe) if field.name != "architecture"]
    if unknown := settings.keys() - known:
        raise InputError(f"there is no setting {min(unknown)!r}; choose from {', '.join(known)}")


def _lengths(source: Pieces, target: Pieces) -> Lengths:
    """Quantiles, because a few stray pairs teach a network nothing about their length."""
    longest = int(np.clip(np.quantile(source.lengths, 0.999), 12, 250))
    return Lengths(longest, max(2.0, float(np.quantile(target.lengths / source.lengths, 0.99))))


def _digest(source: Pieces, target: Pieces, dev: ParallelCorpus) -> str:
    digest = hashlib.sha256()
    for side in (dev.source, *dev.references):
        digest.update(ascii(side.lines()).encode())
    for pieces in (source, target):
        digest.update(pieces.ids.data)
        digest.update(pieces.offsets.data)
    return digest.hexdigest()


def _dev_scorer(
    translator: NeuralTranslator, weights: Tensor, dev: ParallelCorpus
) -> Callable[[Tensor], float]:
    """`weights` is the vector that holds the translator's own."""
    dev = dev.select(np.arange(0, len(dev), math.ceil(len(dev) / _MOST_DEV_LINES)))
    text, references = translator.text, [side.lines() for side in dev.references]

    def dev_bleu(candidate: Tensor) -> float:
        weights.copy_(candidate)
        lines = translator.search(dev.source, 1)[0].best()
        scores = score(
            lines, references, language=text.target_language, tokenized=text.tokenized, metrics=["bleu"]
        )
        return scores["bleu"].score

    return dev_bleu
