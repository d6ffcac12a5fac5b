"""Word links for a client, which knows nothing of a model's tokens: each comes with its place in the text."""

import re
from itertools import pairwise
from typing import Any

from decoder_bridge.explanation import Span
from decoder_bridge.nbest import Hypothesis
from matrex.serving.lines import Lines
from matrex_core.corpus.side import as_side
from matrex_core.text.letters import token_spans


def alignment(given: Lines, best: list[Hypothesis]) -> dict[str, Any]:
    """Tokens and links are numbered through all the lines of the text."""
    source, target, links = _Tokens(), _Tokens(), []
    for line, end, seen, hypothesis in zip(*given, as_side(given.lines).lines(), best, strict=True):
        spans = hypothesis.linked_spans(seen)
        sources = source.add(line + end, seen, [span for span, _ in spans])
        targets = target.add(hypothesis.text + end, hypothesis.text, [span for _, span in spans])
        links += sorted(
            {(i, j) for row, column in zip(sources, targets, strict=True) for i in row for j in column}
        )
    return {"source": source.tokens, "target": target.tokens, "links": links}


class _Tokens:
    def __init__(self) -> None:
        self.tokens: list[dict[str, Any]] = []
        self._length = 0

    def add(self, line: str, seen: str, spans: list[Span]) -> list[list[int]]:
        """Cut a line at spaces and around `spans`, and return the tokens of each.

        They are places in `seen`, which is the line as the translator spaces it.
        """
        spaces = (at for match in re.finditer(r"\s+", seen) for at in match.span())
        cuts = sorted({0, len(seen), *spaces, *(at for span in spans for at in span)})
        starts = {start: seen[start:end] for start, end in pairwise(cuts) if not seen[start].isspace()}
        numbers = {start: number for number, start in enumerate(starts, len(self.tokens))}
        self.tokens += [
            {"text": line[start:end], "start": self._length + start, "end": self._length + end}
            for start, end in token_spans(line, list(starts.values()))
        ]
        self._length += len(line)
        return [[numbers[at] for at in range(*span) if at in numbers] for span in spans]
