"""What stand-ins and tags among the source tokens demand of phrase-based search."""

from dataclasses import dataclass, field, replace

import numpy as np

from decoder_bridge.decoder_input import DecoderInput, ForcedSpan
from matrex_core.arrays import Flags
from matrex_core.corpus.side import Side
from matrex_core.text.inline import is_stand_in, is_tag, revealed
from matrex_core.text.model import TextModel
from matrex_core.text.tokens import preceding

_MOST_REMEMBERED = 100_000


@dataclass(frozen=True, eq=False)
class Constraints:
    text: TextModel
    _target_tokens: dict[str, list[str]] = field(default_factory=dict)  # By stand-in.

    def on(self, given: DecoderInput) -> DecoderInput:
        """A term is scored as the words of its translation, and no word moves past a tag."""
        side, words = given.tokens, given.tokens.vocabulary.words
        if not self.text.tokenized and any(tags := list(map(is_tag, words))):
            given = _walled(given, np.array(tags)[side.tokens])
        if not any(terms := list(map(is_stand_in, words))):
            return given
        targets = self._targets([word for word, term in zip(words, terms, strict=True) if term])
        at = np.flatnonzero(np.array(terms)[side.tokens])
        lines = np.searchsorted(side.offsets, at, "right") - 1
        columns = lines.tolist(), (at - side.offsets[lines]).tolist(), side.tokens[at].tolist()
        spans = [
            ForcedSpan(line, start, start + 1, [(targets[words[word]], 1.0)], alias=words[word])
            for line, start, word in zip(*columns, strict=True)
        ]
        return replace(given, forced=[*given.forced, *spans])

    def _targets(self, stand_ins: list[str]) -> dict[str, list[str]]:
        """They are remembered, since tokenising takes a good part of a call for one sentence."""
        known = self._target_tokens
        if new := [word for word in stand_ins if word not in known]:
            known = known if len(known) < _MOST_REMEMBERED else known.copy()
            tokens = self.text.target_terms(Side.from_lines(map(revealed, new)))
            known.update((word, own or [word]) for word, own in zip(new, tokens, strict=True))
        return known


def _walled(given: DecoderInput, tags: Flags) -> DecoderInput:
    """For the language models, a sentence also begins anew after the tags that open it."""
    starts = np.append(np.zeros_like(tags) if given.sentence_starts is None else given.sentence_starts, True)
    words = np.append(np.flatnonzero(~tags), len(tags))
    starts[words[np.searchsorted(words, np.append(given.tokens.offsets, np.flatnonzero(starts)))]] = True
    return replace(given, sentence_starts=starts[:-1], walls=tags | preceding(tags))
