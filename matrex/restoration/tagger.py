"""A pretrained encoder, fine-tuned to tag each word with its mark. It needs the `neural` extra."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.encoders import Encoder, Pieces  # isort: skip  # It says so if the extra is missing.

import torch

from matrex.restoration.examples import Examples, Windows
from matrex.restoration.roles import Punctuator
from matrex_core.arrays import Array, Floats, Offsets, gather_ranges, offsets_of, union
from matrex_core.corpus.side import Side
from matrex_core.device import choose_device, mixed_precision, torch_threads
from matrex_core.parallel import shards
from matrex_core.progress import progress
from matrex_core.storage import Bundle
from matrex_core.text.languages import base_language
from matrex_core.text.units import MARKS

_WINDOW, _MARGIN = 160, 24  # In pieces.
_TRAINING_WINDOW, _STEP_PIECES, _RATE, _WARM_UP = 96, 768, 1e-4, 0.1
_UTTERANCE_SHARE = 0.15
_FROZEN_SHARE = 1 / 3  # Of the layers, from the bottom. They know words, which this task does not change.
_BATCH_PIECES = {"cpu": 2_000, "cuda": 30_000}
_NO_LABEL = -100


def default_encoder(language: str | None) -> str:
    return "FacebookAI/roberta-base" if base_language(language) == "en" else "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True, eq=False, repr=False)
class Tagger(Punctuator):
    """A word's last piece bears its tag."""

    encoder: Encoder
    head: torch.nn.Linear

    @classmethod
    def train(cls, examples: Examples, name: str | None = None, epochs: int = 2, seed: int = 1) -> Self:
        device, random = choose_device(), np.random.default_rng(seed)
        with torch.random.fork_rng([device] * (device.type == "cuda")), torch_threads():
            torch.manual_seed(seed)
            encoder = Encoder.load(name or default_encoder(examples.keys.language), device)
            tagger = cls(
                encoder, torch.nn.Linear(encoder.network.config.hidden_size, len(MARKS), device=device)
            )
            pieces = encoder.pieces(examples.keys)
            labels = np.full(len(pieces.ids), _NO_LABEL)
            labels[pieces.starts[1:] - 1] = examples.marks
            lines = pieces.starts[examples.keys.offsets]
            tagger._fit(
                pieces,
                labels,
                [batch for _ in range(epochs) for batch in _batches(lines, encoder.window, random)],
            )
        return tagger

    def _fit(self, pieces: Pieces, labels: Offsets, batches: list[tuple[Offsets, Offsets]]) -> None:
        network = self.encoder.network
        layers = next(module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
        network.train().requires_grad_(False)
        learning = [
            *layers[int(_FROZEN_SHARE * len(layers)) :].requires_grad_(True).parameters(),
            *self.head.parameters(),
        ]
        optimizer = torch.optim.AdamW(learning, _RATE, fused=True)
        with progress("Fine-tuning", len(batches)) as advance:
            for step, (starts, lengths) in enumerate(batches):
                done = (step + 0.5) / len(batches)
                optimizer.param_groups[0]["lr"] = _RATE * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                wanted = torch.from_numpy(labels[gather_ranges(starts, lengths)[0]]).to(network.device)
                loss = torch.nn.functional.cross_entropy(
                    self._logits(pieces, starts, lengths), wanted, reduction="sum"
                )
                (loss / _STEP_PIECES).backward()
                torch.nn.utils.clip_grad_norm_(learning, 1.0)
                optimizer.step()
                optimizer.zero_grad()
                advance(1)
        network.eval()

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        pieces, margin = self.encoder.pieces(keys), min(_MARGIN, self.encoder.window // 4)
        windows = Windows.of(
            pieces.starts[keys.offsets], min(_WINDOW, self.encoder.window - 2 * margin), margin
        )
        out, lengths = np.empty((len(windows.words), len(MARKS)), np.float32), np.diff(windows.offsets)
        order = np.argsort(lengths, kind="stable")
        with torch.no_grad(), torch_threads():
            for batch in shards(offsets_of(lengths[order]), _BATCH_PIECES[self.encoder.network.device.type]):
                rows = order[batch.start : batch.stop]
                logits = self._logits(pieces, windows.words[windows.offsets[rows]], lengths[rows])
                out[gather_ranges(windows.offsets[rows], lengths[rows])[0]] = (
                    logits.log_softmax(dim=1).cpu().numpy()
                )
        return out[windows.kept][pieces.starts[1:] - 1]

    def _logits(self, pieces: Pieces, starts: Offsets, lengths: Offsets) -> torch.Tensor:
        """A row for each piece of the runs."""
        with mixed_precision(self.encoder.network.device):
            vectors = self.encoder.read(pieces.ids, starts, lengths)
        return self.head(vectors[torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])].float())

    def to_bundle(self) -> Bundle:
        arrays = {name: value.cpu().numpy() for name, value in self.head.state_dict().items()}
        return Bundle("punctuation-tagger", arrays=arrays, parts={"encoder": self.encoder.to_bundle()})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        encoder = Encoder.from_bundle(bundle.parts["encoder"], device := choose_device())
        head = torch.nn.Linear(encoder.network.config.hidden_size, len(MARKS))
        head.load_state_dict({name: torch.tensor(value) for name, value in bundle.arrays.items()})
        return cls(encoder, head.to(device))


def _batches(lines: Offsets, window: int, random: np.random.Generator) -> list[tuple[Offsets, Offsets]]:
    """One epoch: all the text in windows from a random place on, and some utterances on their own."""
    size = min(_TRAINING_WINDOW, window)
    cuts = union(np.arange(random.integers(size), lines[-1], size), lines[[0, -1]])
    alone = np.flatnonzero((random.random(len(lines) - 1) < _UTTERANCE_SHARE) & (np.diff(lines) <= size))
    starts, lengths = np.append(cuts[:-1], lines[alone]), np.append(np.diff(cuts), np.diff(lines)[alone])
    order = np.lexsort((random.random(len(starts)), lengths))
    parts = [order[part.start : part.stop] for part in shards(offsets_of(lengths[order]), _STEP_PIECES)]
    return [(starts[parts[at]], lengths[parts[at]]) for at in random.permutation(len(parts))]
