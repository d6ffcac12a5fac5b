"""Write a table as Moses' phrase-table.gz and reordering-table.gz."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Bytes, Floats, Ids, row_of_each
from matrex_core.corpus.escaping import escaper
from matrex_core.corpus.files import FilePath, open_output
from matrex_core.corpus.printing import (
    BAR,
    MINUS,
    NEWLINE,
    NUMBER_WIDTH,
    SPACE,
    Spellings,
    put_byte,
    put_integer,
    put_number,
    put_word,
    spell,
)
from matrex_core.damage import DAMAGED
from matrex_core.errors import ModelError
from matrex_core.jit import inline, kernel
from matrex_core.ngrams import ROOT, Trie
from matrex_core.parallel import parallel_map, shards
from matrex_core.progress import progress
from phrase_tables.spans import MAX_PHRASE_LENGTH
from phrase_tables.table import Pairs, PhraseTable
from phrase_tables.token_links import TokenLinks

FILE_NAMES = ("phrase-table.gz", "reordering-table.gz")
_SHARD_PAIRS = 20_000
_DIGITS = 6
_USUAL_LINE = 200
# Moses reads | as a factor's delimiter, and [X] as a non-terminal.
RESERVED = r"\||^\[(?=.*\]$)"
table_spelling = escaper(RESERVED)


class _Printable(NamedTuple):
    sources: Trie
    parents: Ids
    first_pair: Ids
    pairs: Pairs
    reordering: Floats
    target_tokens: Ids
    target_links: TokenLinks
    source_words: Spellings
    target_words: tuple[Spellings, Spellings]  # For each of the two files.


def write_moses_tables(
    table: PhraseTable,
    folder: FilePath,
    spelling: Callable[[str], str] = table_spelling,
    factors: Callable[[str], str] = lambda _: "",
) -> None:
    """Lines are grouped by source phrase, as Moses' tools need, and the two files agree line by line.

    `factors` follow each target word of the phrase table. Moses looks reordering up by the first factor
    alone.
    """
    table.check()
    Path(folder).mkdir(parents=True, exist_ok=True)
    words = [
        spell(map(spelling, table.source_vocabulary.words)),
        spell(spelling(word) + factors(word) for word in table.target_vocabulary.words),
        spell(map(spelling, table.target_vocabulary.words)),
    ]
    parents = np.append(np.int32(ROOT), row_of_each(table.sources.first_child))
    arrays = table.first_pair, table.pairs, table.reordering, table.target_tokens, table.target_links
    printable = _Printable(table.sources, parents, *arrays, words[0], (words[1], words[2]))
    longest_word = max(int(np.diff(side.offsets).max(initial=0)) for side in words)
    most_links = int(np.diff(table.target_links.starts).max(initial=0))
    most_words = MAX_PHRASE_LENGTH + int(table.pairs.target_length.max(initial=0))
    longest_line = (table.score_count + 8) * NUMBER_WIDTH
    longest_line += most_words * (1 + longest_word + len(" 19-254") * most_links)

    def format_shard(nodes: range) -> list[tuple[Bytes, Bytes]]:
        pair, end = table.first_pair[[nodes.start, nodes.stop]].tolist()
        texts = []
        while pair < end:
            out = np.empty((2, _USUAL_LINE * (end - pair) + longest_line), np.uint8)
            pair, *ends = _format(
                printable, nodes.start, pair, end, longest_line, np.empty(MAX_PHRASE_LENGTH, np.int32), out
            )
            texts.append((out[0, : ends[0]], out[1, : ends[1]]))
        return texts

    parts = shards(table.first_pair, _SHARD_PAIRS)
    with (
        open_output(Path(folder, FILE_NAMES[0])) as phrases,
        open_output(Path(folder, FILE_NAMES[1])) as reordering,
        progress("Writing the phrase table", len(parts)) as advance,
    ):
        for texts in parallel_map(format_shard, parts):
            for phrase_lines, reordering_lines in texts:
                phrases.write(phrase_lines.data)
                reordering.write(reordering_lines.data)
            advance(1)


@inline
def _put_bars(out: Bytes, at: int) -> int:
    out[at] = SPACE
    out[at + 1] = out[at + 2] = out[at + 3] = BAR
    return at + 4


@inline
def _put_probabilities(out: Bytes, at: int, logs: Floats) -> int:
    for log in logs:
        at = put_number(out, put_byte(out, at, SPACE), math.exp(float(log)), _DIGITS)
    return at


@inline
def _put_phrases(table: _Printable, file: int, node: int, pair: int, path: Ids, out: Bytes, at: int) -> int:
    length = 0
    while node != ROOT:
        path[length], node, length = table.sources.words[node], int64(table.parents[node]), length + 1
    for place in range(length - 1, -1, -1):
        at = put_byte(out, put_word(out, at, table.source_words, path[place]), SPACE)
    at = _put_bars(out, at - 1)
    for place in range(table.pairs.target_length[pair]):
        word = table.target_tokens[table.pairs.target_start[pair] + place]
        at = put_word(out, put_byte(out, at, SPACE), table.target_words[file], word)
    return _put_bars(out, at)


@inline
def _put_links(table: _Printable, pair: int, out: Bytes, at: int) -> int:
    links, first = table.target_links, table.pairs.target_start[pair]
    for place in range(int64(table.pairs.target_length[pair])):
        for link in range(links.starts[first + place], links.starts[first + place + 1]):
            partner = links.partners[link] - table.pairs.source_start[pair]
            if not 0 <= partner < MAX_PHRASE_LENGTH:
                raise ModelError(DAMAGED)
            at = put_integer(out, put_byte(out, at, SPACE), partner)
            at = put_integer(out, put_byte(out, at, MINUS), place)
    return at


@kernel
def _format(
    table: _Printable, node: int, pair: int, end: int, longest_line: int, path: Ids, out: Bytes
) -> tuple[int, int, int]:
    """Format pairs while there is room. Return the next pair, and the length of each file's text."""
    pairs, phrases, orientations = table.pairs, out[0], out[1]
    at, other, source_count = int64(0), int64(0), -1.0
    while pair < end and max(at, other) + longest_line <= len(phrases):
        while table.first_pair[node + 1] <= pair:
            node, source_count = node + 1, -1.0
        if source_count < 0:
            source_count = 0.0
            for sibling in range(table.first_pair[node], table.first_pair[node + 1]):
                source_count += pairs.joint_count[sibling]
        at = _put_phrases(table, 0, node, pair, path, phrases, at)
        other = _put_phrases(table, 1, node, pair, path, orientations, other)
        other = _put_probabilities(orientations, other, table.reordering[pairs.reordering_row[pair]])
        other = put_byte(orientations, other, NEWLINE)
        at = _put_bars(phrases, _put_probabilities(phrases, at, pairs.scores[pair]))
        at = _put_bars(phrases, _put_links(table, pair, phrases, at))
        for count in (
            np.float64(pairs.target_count[pair]),
            source_count,
            np.float64(pairs.joint_count[pair]),
        ):
            at = put_number(phrases, put_byte(phrases, at, SPACE), count, _DIGITS)
        at = put_byte(phrases, _put_bars(phrases, _put_bars(phrases, at)), NEWLINE)
        pair += 1
    return pair, at, other
