"""Where a model looks in a photo for each word that it writes, and a picture of that."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from matrex.neural.batches import Pieces
from matrex.neural.coding import Coder
from matrex.neural.subwords import END, TARGET
from matrex.neural.translator import NeuralTranslator
from matrex.systems.translator import Translator
from matrex_core.arrays import Floats, offsets_of
from matrex_core.corpus.files import FilePath, open_output
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_choice
from matrex_core.photos.layer import Photo, Photos
from matrex_core.photos.pixels import read_pixels

MOST_WORDS = 100
_COLUMNS = 6


@dataclass(frozen=True, eq=False)
class Gaze:
    photo: Photo
    translation: str
    words: list[str]
    weights: Floats  # (words, regions): the mean over a word's pieces. Each row sums to one.
    gates: Floats  # For each word, from 0 to 1: how much of what it saw the decoder let in.

    def draw(self, path: FilePath) -> None:
        """The photo once for each word, lit where the model looked. The name ends in .png, .svg or .pdf."""
        from matplotlib.figure import Figure

        from matrex_core.fonts import fonts_for

        kind, side = Path(path).suffix.lower(), math.isqrt(self.weights.shape[1])
        require_choice("kind of picture", kind, [".png", ".svg", ".pdf"])
        if side * side != self.weights.shape[1]:
            raise InputError("the model's regions form no square grid, so they cannot be drawn")
        pixels = np.ones((1, 1, 3)) if self.photo.is_features else np.asarray(read_pixels(self.photo))
        columns, fonts = min(_COLUMNS, len(self.words) + 1), fonts_for(self.translation)
        rows, whole = len(self.words) // columns + 1, (0.0, 1.0, 1.0, 0.0)
        figure = Figure(figsize=(1.7 * columns, 1.95 * rows), layout="constrained")
        for at in range(len(self.words) + 1):
            axes = figure.add_subplot(rows, columns, at + 1)
            axes.imshow(pixels, extent=whole)
            axes.set_axis_off()
            if not at:
                axes.set_title("Word, and gate from 0 to 1", fontsize=8)
            else:
                weights = self.weights[at - 1].reshape(side, side)
                shade = np.dstack([np.zeros((side, side, 3)), 0.7 * (1 - weights / weights.max())])
                axes.imshow(shade, extent=whole, interpolation="bicubic")
                title = f"{self.words[at - 1]}  {self.gates[at - 1]:.2f}"
                axes.set_title(title, fontsize=10, fontfamily=fonts, parse_math=False)
        with open_output(path) as file:
            figure.savefig(file, format=kind[1:])


@torch.inference_mode()
def gaze(model: Translator, sentence: str, photo: FilePath | bytes | Photos) -> Gaze:
    """Translate one sentence, and follow the model's attention as it writes that translation."""
    if not isinstance(model, NeuralTranslator) or not (attention := model.network.photo_attention):
        raise InputError("this is no model that attends to photos; train one with: matrex nmt train --images")
    line = Side.from_lines([sentence]).with_photos(photo if isinstance(photo, Photos) else [photo])
    source = model.text.prepare_source(line).tokens[0]
    if not 0 < len(source) <= MOST_WORDS or (own := line.photos[0]) is None:
        raise InputError(f"give a photo, and a sentence of 1 to {MOST_WORDS} words")
    coder, best = Coder(model.text, model.subwords), model.nbest(line, 1)[0][0]
    tokens = list(best.tokens)
    copies = {to for _, to in coder.copies(source, tokens)}
    sizes = [1 if at in copies else len(coder.ids([token], TARGET, ())) for at, token in enumerate(tokens)]
    inputs = Pieces.of([coder.source_ids(source)]).padded(), [[END, *coder.target_ids(source, tokens)[:-1]]]
    weights, gates = list[Tensor](), list[Tensor]()
    with ExitStack() as hooks:
        for layer, kept in ((attention.weigh, weights), (attention.gate, gates)):
            hooks.enter_context(layer.register_forward_hook(lambda *call, kept=kept: kept.append(call[2][0])))
        model.network(
            *(torch.tensor(ids, device=model.network.device) for ids in inputs), model.view(line.photos)
        )

    def by_word(steps: list[Tensor]) -> Floats:
        return np.add.reduceat(torch.cat(steps).cpu().numpy(), offsets_of(sizes)[:-1]) / np.c_[sizes]

    return Gaze(own, best.text, list(map(model.text.surface, tokens)), by_word(weights), by_word(gates)[:, 0])
