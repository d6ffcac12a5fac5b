"""Pretrained text encoders, from a model hub or a folder. Importing this module needs the `neural` extra."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from matrex_core.arrays import Array, Offsets, gather_ranges, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.errors import ModelError, require_extra
from matrex_core.storage import Bundle

require_extra("neural", "torch", "transformers")

import torch  # noqa: E402

_MOST_PIECES = 24  # Of one word.
_LONGEST_WINDOW = 510


class Pieces(NamedTuple):
    ids: Offsets
    starts: Offsets  # Token i has the pieces starts[i]:starts[i + 1], and at least one.


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep transformers quiet about the layers that we leave out, and make its failures ours."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the encoder {name}: {error}") from error
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


@dataclass(frozen=True, eq=False, repr=False)
class Encoder:
    tokenizer: Any
    network: Any

    @classmethod
    def load(cls, name: str, device: torch.device, layers: int | None = None) -> Self:
        """With its first `layers` only. No code or pickle of the model's is run."""
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        with loading(name):
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
            network = AutoModel.from_pretrained(
                name, config=config, use_safetensors=True, trust_remote_code=False
            )
            tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, trust_remote_code=False)
        return cls(tokenizer, network.to(device).eval())

    @property
    def window(self) -> int:
        """The most pieces that it reads at once. Two positions hold its own marks, and RoBERTa skips two."""
        return min(self.network.config.max_position_embeddings - 4, _LONGEST_WINDOW)

    def pieces(self, side: Side) -> Pieces:
        """Each distinct word is cut once. One that spells a mark of the encoder's, like [SEP], is plain
        text."""
        words = side.vocabulary.words
        cut = (
            self.tokenizer(words, add_special_tokens=False, split_special_tokens=True, verbose=False)[
                "input_ids"
            ]
            if words
            else []
        )
        cut = [ids[:_MOST_PIECES] or [self.tokenizer.unk_token_id] for ids in cut]
        indices, starts = gather_rows(offsets_of(list(map(len, cut))), side.tokens)
        return Pieces(np.array([piece for ids in cut for piece in ids], np.int64)[indices], starts)

    def read(self, ids: Offsets, starts: Array, lengths: Array) -> torch.Tensor:
        """[run, piece, width]: the vectors of some runs of `ids` that fit the window, padded at the end."""
        indices, offsets = gather_ranges(starts, lengths)
        row, rows = row_of_each(offsets), np.arange(len(starts))
        batch = np.full((len(starts), lengths.max() + 2), self.tokenizer.pad_token_id)
        batch[:, 0], batch[rows, lengths + 1] = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        batch[row, 1 + indices - starts[row]] = ids[indices]
        inputs = batch, np.arange(batch.shape[1]) < lengths[:, None] + 2
        return self.network(*(torch.from_numpy(array).to(self.network.device) for array in inputs))[0][
            :, 1:-1
        ]

    def read_long(self, ids: Offsets, starts: Array, lengths: Array) -> torch.Tensor:
        """Like `read`, for runs of any length. A piece is taken from a window where it has context."""
        if lengths.max() <= self.window:
            return self.read(ids, starts, lengths)
        margin = self.window // 4
        step, parts = self.window - 2 * margin, []
        for first in range(0, int(lengths.max()), step):
            left = max(first - margin, 0)
            vectors = self.read(ids, starts + left, (lengths - left).clip(0, self.window))
            parts.append(vectors[:, first - left : first - left + step])
        return torch.cat(parts, dim=1)

    def to_bundle(self) -> Bundle:
        """All of it, so that it opens without the hub."""
        import safetensors.torch

        weights = {name: value.cpu().contiguous() for name, value in self.network.state_dict().items()}
        config = json.loads(self.network.config.to_json_string(use_diff=False)) | {"_name_or_path": ""}
        marks = {
            name: getattr(self.tokenizer, name)
            for name in ("cls_token", "sep_token", "pad_token", "unk_token")
        }
        blobs = {
            "weights.safetensors": safetensors.torch.save(weights),
            "tokenizer.json": self.tokenizer.backend_tokenizer.to_str().encode(),
        }
        return Bundle("encoder", {"config": config, "marks": marks}, blobs=blobs)

    @classmethod
    def from_bundle(cls, bundle: Bundle, device: torch.device) -> Self:
        import safetensors.torch
        from tokenizers import Tokenizer
        from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

        with loading("in the model"):
            network = AutoModel.from_config(
                AutoConfig.for_model(**bundle.settings["config"]), trust_remote_code=False
            )
            network.load_state_dict(safetensors.torch.load(bundle.blobs["weights.safetensors"]))
            pieces = Tokenizer.from_str(bundle.blobs["tokenizer.json"].decode())
        return cls(
            PreTrainedTokenizerFast(tokenizer_object=pieces, **bundle.settings["marks"]),
            network.to(device).eval(),
        )
