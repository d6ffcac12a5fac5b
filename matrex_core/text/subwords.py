"""Learned subwords: SentencePiece's unigram model (Kudo 2018), inside the tokens of the rule tokeniser."""

import io
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from matrex_core.corpus.pieces import evenly_sampled
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_range
from matrex_core.storage import Bundle
from matrex_core.text.chinese import cut_like
from matrex_core.text.rules import RuleTokenizer, is_unspaced
from matrex_core.text.tokens import Tokens
from matrex_core.text.traits import WORD

_MODEL_FILE = "subwords.model"
_TRAINING_TOKENS = 300_000
_LONGEST_TRAINING_RUN = 200
_STACKERS = "\u17d2\u1039"  # Khmer and Burmese signs that hang the next consonant under the last.


@dataclass(frozen=True)
class SubwordTokenizer:
    """Cuts words into up to `size` learned pieces, besides single characters. Case never moves a cut."""

    size: int = 8000
    unspaced_only: bool = False  # Leave alone the words of scripts that have spaces.
    rules: RuleTokenizer = field(default_factory=RuleTokenizer)
    model: bytes | None = field(default=None, repr=False)  # Empty if there was nothing to learn from.

    def __post_init__(self) -> None:
        require_range("the number of subwords", self.size, 1)

    def learn(self, text: Side) -> Self:
        if self.model is not None:
            return self
        rules = self.rules.learn(text)
        tokens = Tokens.split(text, rules.split)
        (cut,) = tokens.in_shards(lambda shard: (shard.testing(shard.having(WORD), self._is_cut),))
        sample = evenly_sampled(tokens.ids, cut, _TRAINING_TOKENS)
        runs = np.array([_lowered(word[:_LONGEST_TRAINING_RUN]) for word in tokens.words], object)[sample]
        return replace(self, rules=rules, model=_train(runs.tolist(), self.size) if len(runs) else b"")

    def split(self, text: str) -> list[str]:
        if self.model is None:
            raise InputError("this SubwordTokenizer has learned no subwords; use the one that learn returns")
        return [piece for token in self.rules.split(text) for piece in self._pieces(token)]

    def to_bundle(self) -> Bundle:
        settings = {"size": self.size, "unspaced_only": self.unspaced_only, "language": self.rules.language}
        return Bundle("subword-tokenizer", settings, blobs={_MODEL_FILE: self.model or b""})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        settings = bundle.settings
        rules = RuleTokenizer(settings["language"])
        return cls(settings["size"], settings["unspaced_only"], rules, bundle.blobs[_MODEL_FILE])

    @cached_property
    def _processor(self) -> Any:
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_proto=self.model)

    def _is_cut(self, token: str) -> bool:
        if self.unspaced_only:
            return is_unspaced(token)
        return token[0].isalpha() and all(
            char == "-" or unicodedata.category(char)[0] in "LM" for char in token
        )

    def _pieces(self, token: str) -> list[str]:
        if not self.model or not self._is_cut(token):
            return [token]
        pieces: list[str] = []
        for piece in cut_like(token, self._processor.encode(_lowered(token), out_type=str)):
            if pieces and (
                unicodedata.category(piece[0]) in ("Mn", "Mc", "Cf") or pieces[-1][-1] in _STACKERS
            ):
                pieces[-1] += piece
            else:
                pieces.append(piece)
        return pieces


def _lowered(token: str) -> str:
    """Lower case of the same length."""
    return token.replace("İ", "i").lower()


def _train(runs: list[str], size: int) -> bytes:
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(runs),
        model_writer=model,
        vocab_size=size + len(set("".join(runs))) + 3,  # Three for SentencePiece's own symbols.
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        num_threads=1,  # More would change the sums, and so the model.
        minloglevel=2,
    )
    return model.getvalue()
