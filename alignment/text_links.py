"""Links between the tokens of raw text, over whatever units the user counts in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from matrex_core.arrays import Offsets, all_pairs, offsets_of, row_of_each
from matrex_core.corpus.files import FilePath, read_bytes
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.corpus.span_links import SpanLinks
from matrex_core.errors import InputError
from matrex_core.text.letters import Spelling, letters_of

_WORD = re.compile(r"[^ \t]+")


def read_pieces_model(path: FilePath) -> Any:
    import sentencepiece

    try:
        return sentencepiece.SentencePieceProcessor(model_proto=read_bytes(path) or b"?")
    except RuntimeError as error:
        raise InputError(f"{path} is not a SentencePiece model") from error


class _Spans(NamedTuple):
    """Units of text, by their characters in all lines together."""

    starts: Offsets
    ends: Offsets
    offsets: Offsets


class _Text:
    """One side's lines, and where its tokens lie in them."""

    def __init__(self, lines: list[str], tokens: Side, name: str) -> None:
        self.lines, self.firsts = lines, offsets_of(list(map(len, lines)))
        codes = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), np.uint32)
        sizes, clings = np.zeros((2, codes.max(initial=0) + 1), np.int8)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            sizes[code], clings[code] = len(letters_of(chr(code))), not chr(code).isspace()
        self.visible = np.append(np.flatnonzero(clings[codes]), len(codes))
        letters, bounds = offsets_of(sizes[codes]), Spelling(tokens).bounds
        if (differs := letters[self.firsts] != bounds[tokens.offsets]).any():
            raise InputError(f"the tokens of {name} line {differs.argmax()} do not spell that line")
        starts, ends = (
            np.searchsorted(letters, bounds[:-1], "right") - 1,
            np.searchsorted(letters, bounds[1:]),
        )
        # Accents and joiners have no letters, and belong to what they follow.
        is_stop = np.append(((sizes > 0) | (clings == 0))[codes], True)
        is_stop[self.firsts] = True
        stops = np.flatnonzero(is_stop)
        line = row_of_each(tokens.offsets)
        ends = stops[np.searchsorted(stops, ends)].clip(self.firsts[line], self.firsts[line + 1])
        # So a token of nothing else, such as a lone tatweel, is the next character that shows.
        after = self.visible[np.searchsorted(self.visible, ends)]
        bare = (
            (np.diff(bounds) == 0)
            & (after < self.firsts[line + 1])
            & (np.append(sizes[codes], 1)[after] == 0)
        )
        starts, ends = (
            np.where(bare, after, starts),
            np.where(bare, stops[np.searchsorted(stops, after + bare).clip(max=len(stops) - 1)], ends),
        )
        self.tokens = _Spans(np.minimum(starts, ends).clip(self.firsts[line]), ends, tokens.offsets)

    def words(self) -> _Spans:
        return self._in_all_lines([[word.span() for word in _WORD.finditer(line)] for line in self.lines])

    def pieces(self, model: FilePath) -> _Spans:
        processor = read_pieces_model(model)
        encoded = processor.encode(self.lines, return_type="offset_mapping") if self.lines else []
        return self._in_all_lines([line["offsets"] for line in encoded])

    def _in_all_lines(self, spans: Sequence[Sequence[tuple[int, int]]]) -> _Spans:
        offsets = offsets_of(list(map(len, spans)))
        flat = np.array([span for line in spans for span in line], np.int64).reshape(-1, 2)
        starts, ends = (flat + self.firsts[row_of_each(offsets), None]).T
        # A piece that is only a space, or only some bytes of a character, goes with the next character.
        reach = self.visible[np.searchsorted(self.visible, starts)] + 1
        return _Spans(
            starts, np.maximum(ends, np.minimum(reach, self.firsts[row_of_each(offsets) + 1])), offsets
        )


@dataclass(frozen=True, eq=False)
class TextLinks:
    """Links between the tokens of raw lines."""

    sources: list[str]
    targets: list[str]
    tokens: ParallelCorpus
    over_tokens: Links

    def over_words(self) -> Links:
        """Words are what stands between ASCII spaces and tabs."""
        source, target = self._texts()
        return self._over((source, source.words()), (target, target.words()))

    def over_pieces(self, source_model: FilePath, target_model: FilePath | None = None) -> Links:
        """Over the pieces into which one SentencePiece model, or one for each side, cuts the lines."""
        source, target = self._texts()
        return self._over(
            (source, source.pieces(source_model)), (target, target.pieces(target_model or source_model))
        )

    def over_characters(self) -> SpanLinks:
        """So that `line[start:end]` is the token."""
        line = row_of_each(self.over_tokens.offsets)
        columns = [
            bounds[tokens] - text.firsts[line]
            for text, tokens in zip(self._texts(), self.over_tokens.tokens(self.tokens), strict=True)
            for bounds in text.tokens[:2]
        ]
        return SpanLinks(np.column_stack(columns).astype(np.int32), self.over_tokens.offsets)

    def _texts(self) -> tuple[_Text, _Text]:
        return _Text(self.sources, self.tokens.source, "source"), _Text(
            self.targets, self.tokens.target, "target"
        )

    def _over(self, *sides: tuple[_Text, _Spans]) -> Links:
        """Link all the units that overlap two linked tokens."""
        line, firsts, counts = row_of_each(self.over_tokens.offsets), [], []
        for (text, units), tokens in zip(sides, self.over_tokens.tokens(self.tokens), strict=True):
            first, end = (
                found.clip(units.offsets[line], units.offsets[line + 1])
                for found in (
                    np.searchsorted(units.ends, text.tokens.starts[tokens], "right"),
                    np.searchsorted(units.starts, text.tokens.ends[tokens]),
                )
            )
            firsts.append(first - units.offsets[line])
            counts.append(np.maximum(end - first, 0))
        source, target, offsets = all_pairs((firsts[0], counts[0]), (firsts[1], counts[1]))
        return Links.from_unsorted(source, target, offsets[self.over_tokens.offsets])
