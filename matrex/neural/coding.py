"""Sentences to a network's ids. What must come through unchanged is hidden behind placeholders."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, cycle

import numpy as np

from matrex.neural.batches import Pieces
from matrex.neural.subwords import PLACEHOLDERS, SOURCE, TARGET, Subwords
from matrex_core.text.model import TextModel
from matrex_core.text.protected import verbatim_key


class Coder:
    """It remembers every token that it meets, so make one for each batch of text."""

    def __init__(self, text: TextModel, subwords: Subwords) -> None:
        self._text, self._subwords = text, subwords
        self.key = cache(self._key)
        self._spell = [
            cache(lambda token: subwords.spell(token, SOURCE)),
            cache(lambda token: subwords.spell(token, TARGET)),
        ]

    def _key(self, token: str) -> str | None:
        """What a token that is copied whole shares with its copy; None for one that is translated."""
        key = verbatim_key(token) if self._text.tokenized else self._text.verbatim_key(token)
        return key or (None if self._subwords.can_spell(token) else self._text.surface(token))

    def source_size(self, token: str) -> int:
        return 1 if self.key(token) else len(self._spell[SOURCE](token))

    def copied(self, source: Sequence[str]) -> list[int]:
        """The positions of the tokens that are copied whole."""
        return [at for at, key in enumerate(map(self.key, source)) if key]

    def copies(self, source: Sequence[str], target: Sequence[str]) -> list[tuple[int, int]]:
        """The (source, target) position of each copy. Repeated tokens pair off in order."""
        if not (copied := self.copied(source)):
            return []
        waiting: dict[str | None, deque[int]] = defaultdict(deque)
        for at in self.copied(target):
            waiting[self.key(target[at])].append(at)
        return [(at, queue.popleft()) for at in copied if (queue := waiting[self.key(source[at])])]

    def ids(self, tokens: Sequence[str], side: int, hidden: Iterable[tuple[int, int]]) -> list[int]:
        """`hidden` gives the position of each token that a placeholder replaces, and that one's number."""
        spelled = list(map(self._spell[side], tokens))
        for at, number in hidden:
            spelled[at] = [PLACEHOLDERS[number % len(PLACEHOLDERS)]]
        return list(chain.from_iterable(spelled))

    def source_ids(self, source: Sequence[str]) -> list[int]:
        return self.ids(source, SOURCE, ((at, number) for number, at in enumerate(self.copied(source))))

    def target_ids(self, source: Sequence[str], target: Sequence[str]) -> list[int]:
        """A translation, with the placeholders that `source_ids` gives its source."""
        number = {at: number for number, at in enumerate(self.copied(source))}
        return self.ids(target, TARGET, ((to, number[at]) for at, to in self.copies(source, target)))

    def training_pairs(
        self, pairs: Iterable[tuple[Sequence[str], Sequence[str], Sequence[tuple[int, int]]]]
    ) -> tuple[Pieces, Pieces]:
        """From (source, target, copies). Half are numbered from anywhere, to train every placeholder."""
        firsts = cycle([first for later in range(len(PLACEHOLDERS)) for first in (0, later)])
        both = Pieces.of(
            self.ids(tokens, side, ((copy[side], number) for number, copy in enumerate(copies, first)))
            for first, (*sides, copies) in zip(firsts, pairs, strict=False)
            for side, tokens in enumerate(sides)
        )
        rows = np.arange(0, len(both), 2)
        return both.select(rows + SOURCE), both.select(rows + TARGET)
