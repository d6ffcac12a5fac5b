"""Tokens to the ids that a network reads and writes, and back."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import sentencepiece

from matrex_core.arrays import Flags
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.storage import Bundle

PAD, END, UNKNOWN = 0, 1, 2  # END also starts the decoder.
PLACEHOLDERS = range(3, 11)  # Each stands for a source token that is copied whole.
SOURCE, TARGET = 0, 1
ID_BLOCK = 64  # The ids that a network can write fill whole blocks, which the search ranks first.
LONGEST_WORD = 64  # In characters.
_WORD_START = "▁"


class Subwords:
    """SentencePiece BPE, shared by both languages and applied to each distinct token once.

    The target's pieces take the first ids, so the output layer can leave out all the others.
    """

    def __init__(self, model: bytes, used: Flags) -> None:
        """`used[side, piece]` says whether that side of the training corpus has the piece."""
        self._model, self._used = model, used
        self._splitter = sentencepiece.SentencePieceProcessor(model_proto=model)
        pieces = np.array(self._splitter.id_to_piece(list(range(used.shape[1]))), object)
        self._alphabet = {piece for piece in pieces if len(piece) == 1} - {_WORD_START}
        letters = np.array([len(piece) == 1 for piece in pieces])
        self._pieces = [""] * PLACEHOLDERS.stop + pieces[used[TARGET]].tolist()
        self.writable = len(self._pieces)
        self._pieces += pieces[(used[SOURCE] | letters) & ~used[TARGET]].tolist()
        self.output_size = -(-self.writable // ID_BLOCK) * ID_BLOCK
        self.size = max(len(self._pieces), self.output_size)
        self._ids = [
            {piece: at for at, piece in enumerate(self._pieces[:end])} for end in (None, self.writable)
        ]

    @classmethod
    def learn(cls, corpus: ParallelCorpus, size: int) -> Self:
        sides = (corpus.source, corpus.target)
        counts: Counter[str] = Counter()
        for side in sides:
            counts.update(dict(zip(side.vocabulary.words, side.word_counts().tolist(), strict=True)))
        # The line for "a" is there because SentencePiece cannot learn from nothing.
        lines = ["a\t1", *(f"{word}\t{count}" for word, count in counts.items() if _learnable(word))]
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            input_format="tsv",
            model_type="bpe",
            vocab_size=size + len(set().union(*lines)) + 2,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            split_by_unicode_script=False,
            unk_piece="no piece",  # No token holds a space, so none can be mistaken for this.
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        splitter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        used = np.zeros((2, splitter.get_piece_size()), bool)
        for flags, side in zip(used, sides, strict=True):
            words = list(filter(_learnable, side.vocabulary.words))
            flags[[piece for word in words for piece in splitter.encode(word)]] = True
            flags[[splitter.piece_to_id(letter) for letter in {_WORD_START}.union(*words)]] = True
        used[:, splitter.unk_id()] = False
        return cls(model.getvalue(), used)

    def can_spell(self, token: str) -> bool:
        return len(token) <= LONGEST_WORD and self._alphabet.issuperset(token)

    def spell(self, token: str, side: int) -> list[int]:
        if not self.can_spell(token):
            return [UNKNOWN]
        return [at for piece in self._splitter.encode(token, out_type=str) for at in self._cut(piece, side)]

    def tokens(self, ids: Iterable[int], copied: Sequence[str]) -> list[str]:
        """Join pieces into tokens. The k-th placeholder becomes `copied[k]`, a token of its own."""
        text = "".join(
            f" {copied[at - PLACEHOLDERS.start]} "
            if at in PLACEHOLDERS
            else self._pieces[at].replace(_WORD_START, " ")
            for at in ids
        )
        return list(filter(None, text.split(" ")))

    def to_bundle(self) -> Bundle:
        return Bundle("subwords", arrays={"used": self._used}, blobs={"sentencepiece.model": self._model})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(bundle.blobs["sentencepiece.model"], bundle.array("used", bool, 2, None))

    def _cut(self, piece: str, side: int) -> list[int]:
        """Cut a piece that training never showed into the longest ones that it did."""
        ids, known = [], self._ids[side]
        while piece:
            end = next((end for end in range(len(piece), 1, -1) if piece[:end] in known), 1)
            ids.append(known.get(piece[:end], UNKNOWN))
            piece = piece[end:]
        return ids


def _learnable(word: str) -> bool:
    return len(word) <= LONGEST_WORD and _WORD_START not in word and "\0" not in word
