"""Parse the lines of Moses' text tables: source ||| target ||| scores ||| links ||| counts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Array, Bytes, Floats, Ids, Offsets
from matrex_core.corpus.files import FilePath, line_error, read_blocks
from matrex_core.corpus.printing import BAR, MINUS, NEWLINE, SPACE
from matrex_core.corpus.scanning import next_field, parse_number, spelling_key
from matrex_core.hashing import FREE, find_slot, mix, new_table
from matrex_core.jit import inline, kernel
from matrex_core.parallel import parallel_map
from phrase_tables.spans import MAX_PHRASE_LENGTH

_FLOOR = -100.0  # Moses' log of zero.
_LARGEST_SCORE = 1e300
_LONGEST_TARGET = 255
_OPENING, _CLOSING = b"[]"
_FIELDS, _SCORES, _HIERARCHICAL, _LINK, _LONG = range(1, 6)
_CAUSES = {
    _FIELDS: "expected source ||| target ||| scores",
    _SCORES: "expected {scores} scores, none negative",
    _HIERARCHICAL: "this is a hierarchical rule, and MaTrEx runs only phrase-based models",
    _LINK: "expected links such as 0-0 2-1, within the two phrases",
    _LONG: f"the target phrase has over {_LONGEST_TARGET} words",
}


class Entries(NamedTuple):
    """Some lines of a table. Words are numbered in the order of `spellings`."""

    keys: Offsets  # For each line, a hash of its two phrases.
    scores: Floats  # As natural logs.
    counts: Floats  # Of the target and of the pair; 1 where the table has none.
    lengths: Bytes  # Of the source and of the target. A source is 0 long if the line before has the same.
    sources: Ids
    targets: Ids
    links: Offsets  # The index into `targets` << 8 | the position in the source phrase.
    spellings: Ids  # The start and end of each word in the text.


def read_entries(path: FilePath, scores: int) -> Iterator[tuple[Entries, bytes]]:
    """Block after block of a table, each with its text. Lines that Moses would skip are left out."""

    def parse(block: tuple[int, bytes]) -> tuple[Entries, bytes]:
        first_line, data = block
        text = np.frombuffer(data, np.uint8)
        lines, fields = data.count(b"\n"), int(np.count_nonzero(text <= SPACE))
        out = Entries(
            np.empty(lines, np.int64),
            np.empty((lines, scores), np.float32),
            np.ones((lines, 2), np.float32),
            np.empty((lines, 2), np.uint8),
            np.empty(fields, np.int32),
            np.empty(fields, np.int32),
            np.empty(fields, np.int64),
            np.empty((fields, 2), np.int32),
        )
        sizes = np.zeros(5, np.int64)
        fault, offset = _parse(text, new_table(fields, ("word", np.int64), load=0.9), sizes, out)
        cause = _CAUSES.get(fault, "").format(scores=scores)
        try:
            data.decode()
        except UnicodeDecodeError as error:
            cause, offset = "this is not UTF-8; convert the file", error.start
        if cause:
            raise line_error(path, first_line + data.count(b"\n", 0, offset), cause)
        used: list[int] = [sizes[0]] * 3 + sizes.tolist()
        return Entries._make(np.array(out[at][:size]) for at, size in enumerate(used)), data

    return parallel_map(parse, read_blocks(path))


@inline
def _is_bars(text: Bytes, start: int, end: int) -> bool:
    return end - start == 3 and text[start] == BAR and text[start + 1] == BAR and text[start + 2] == BAR


@inline
def _phrase(
    text: Bytes, at: int, lexicon: Array, sizes: Offsets, spellings: Ids, out: Ids
) -> tuple[int, int, int]:
    """Read words and the bars after them. Return the end, how many words or minus a fault, and their hash."""
    count, key, bracketed = int64(0), int64(0), False
    while True:
        start, at = next_field(text, at)
        if start == at:
            return at, int64(-_FIELDS), key
        if _is_bars(text, start, at):
            return at, int64(-_HIERARCHICAL) if bracketed else count, key
        word = spelling_key(text, start, at)
        slot = lexicon[find_slot(lexicon, word)]
        if slot.key == FREE:
            slot.key, slot.word = word, sizes[4]
            spellings[sizes[4], 0], spellings[sizes[4], 1] = start, at
            sizes[4] += 1
        out[count], count, key = slot.word, count + 1, mix(key, word)
        bracketed = at - start > 2 and text[start] == _OPENING and text[at - 1] == _CLOSING


@inline
def _scores(text: Bytes, at: int, out: Floats) -> int:
    """Return the end of the bars or of the line, or -1."""
    for column in range(len(out)):
        start, at = next_field(text, at)
        value = parse_number(text, start, at)
        if not 0 <= value < _LARGEST_SCORE:
            return int64(-1)
        out[column] = max(math.log(value), _FLOOR)
    start, at = next_field(text, at)
    return at if start == at or _is_bars(text, start, at) else int64(-1)


@inline
def _links(text: Bytes, at: int, sources: int, targets: int, sizes: Offsets, out: Offsets) -> int:
    """Return the end of the bars or of the line, or -1."""
    while True:
        start, at = next_field(text, at)
        if start == at or _is_bars(text, start, at):
            return at
        dash = start
        while dash < at - 1 and text[dash] != MINUS:
            dash += 1
        source, target = parse_number(text, start, dash), parse_number(text, dash + 1, at)
        if not (0 <= source < sources and 0 <= target < targets):
            return int64(-1)
        out[sizes[3]] = (sizes[2] + int64(target)) << 8 | int64(source)
        sizes[3] += 1


@kernel
def _parse(text: Bytes, lexicon: Array, sizes: Offsets, out: Entries) -> tuple[int, int]:
    """`sizes` counts lines, source words, target words, links and spellings. Return any fault and where."""
    at, last_source = int64(-1), int64(0)
    while at + 1 < len(text):
        first, at = next_field(text, at + 1)
        if first == at:
            continue
        line = sizes[0]
        at, sources, source_key = _phrase(text, first, lexicon, sizes, out.spellings, out.sources[sizes[1] :])
        at, targets, target_key = _phrase(text, at, lexicon, sizes, out.spellings, out.targets[sizes[2] :])
        if sources < 0 or not 0 <= targets <= _LONGEST_TARGET:
            return -sources if sources < 0 else -targets if targets < 0 else _LONG, first
        at = _scores(text, at, out.scores[line])
        if at < 0:
            return _SCORES, first
        if targets and 0 < sources <= MAX_PHRASE_LENGTH:
            at = _links(text, at, sources, targets, sizes, out.links)
            if at < 0:
                return _LINK, first
            for column in range(3):
                start, at = next_field(text, at)
                count = parse_number(text, start, at)
                if not 0 <= count < 1e30:
                    break
                if column != 1:
                    out.counts[line, column // 2] = count
            out.keys[line] = mix(source_key, target_key)
            out.lengths[line, 0], out.lengths[line, 1] = sources * (source_key != last_source), targets
            sizes[0], sizes[1], sizes[2] = line + 1, sizes[1] + out.lengths[line, 0], sizes[2] + targets
            last_source = source_key
        while text[at] != NEWLINE:
            at += 1
    return 0, 0
