"""Network sizes, and training settings that suit a corpus and a device."""

import math
from dataclasses import dataclass
from typing import Literal

from matrex_core.errors import InputError, require_range


@dataclass(frozen=True)
class Architecture:
    kind: Literal["transformer", "gru"]
    width: int  # Of embeddings.
    hidden: int  # Of a Transformer's feed-forward layers, or of each GRU.
    layers: int = 1  # In a Transformer's encoder, and again in its decoder.
    heads: int = 1

    def __post_init__(self) -> None:
        if self.kind not in ("transformer", "gru"):
            raise InputError(f"the kind of network must be transformer or gru, not {self.kind!r}")
        for name in ("width", "hidden", "layers", "heads"):
            require_range(name, getattr(self, name), 1)
        if self.width % (2 * self.heads):
            raise InputError(f"width must be a multiple of twice the heads, not {self.width}")


PRESETS = {
    "tiny": Architecture("transformer", 128, 256, layers=4, heads=4),  # Wu et al. 2021
    "small": Architecture("transformer", 256, 1024, layers=4, heads=4),
    "base": Architecture("transformer", 512, 2048, layers=6, heads=8),  # Vaswani et al. 2017
    "gru-laptop": Architecture("gru", 128, 256),
    "gru-paper": Architecture("gru", 620, 1024),  # Calixto et al. 2017
}


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    subwords: int  # The most pieces that SentencePiece may learn for both languages together.
    batch_tokens: int  # On each side, padding included, in each process.
    epochs: float  # A time budget may end training sooner.
    learning_rate: float  # At its peak.
    dropout: float = 0.3  # Reached in steps, as the network meets the same pairs again and again.
    label_smoothing: float = 0.1
    weight_decay: float = 0.1
    consistency: float = 0.0  # The weight of R-Drop's term. Above zero, each pair goes through twice.
    patience: int = 8  # Training stops after so many checkpoints without a better dev BLEU.

    def __post_init__(self) -> None:
        for name in ("subwords", "batch_tokens", "patience"):
            require_range(name, getattr(self, name), 1)
        for name in ("dropout", "label_smoothing"):
            require_range(name, getattr(self, name), 0, 0.9)
        for name in ("learning_rate", "weight_decay", "consistency"):
            require_range(name, getattr(self, name), 0)
        require_range("epochs", self.epochs, 0.001, 1_000_000)


def default_recipe(tokens: int, preset: str | Architecture | None, *, gpu: bool, timed: bool) -> Recipe:
    """Settings for a corpus of `tokens` tokens a side. A `timed` run may go on for many more epochs."""
    if preset is None:
        preset = "tiny" if not gpu or tokens < 1e5 else "small" if tokens < 2e7 else "base"
    if not isinstance(preset, Architecture) and preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    architecture = preset if isinstance(preset, Architecture) else PRESETS[preset]
    epochs = _within(30_000 / math.sqrt(tokens), 3, 100)
    width = architecture.width if architecture.kind == "transformer" else 2 * architecture.hidden
    return Recipe(
        architecture,
        subwords=round(_within(12 * math.sqrt(tokens), 500, 32_000 if gpu else 12_000)),
        batch_tokens=round(_within(tokens / 40, 512, 8192 if gpu else 2048)),
        epochs=round(epochs * (5 if timed else 3 if gpu else 1)),
        learning_rate=0.005 * (128 / max(width, 128)) ** 0.75,
        consistency=1.0 if gpu and tokens < 2e7 else 0.0,
    )


def photo_width(architecture: Architecture) -> int:
    return architecture.width // 2


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
