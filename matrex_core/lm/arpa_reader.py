"""Read a language model in the ARPA format."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Array, Bytes, Ids, offsets_of
from matrex_core.corpus.escaping import unescape
from matrex_core.corpus.files import FilePath, display_name, line_error, read_bytes
from matrex_core.corpus.printing import (
    Spellings,
    spell,
)
from matrex_core.corpus.scanning import next_field, parse_number, spelling_key
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.errors import InputError
from matrex_core.hashing import FREE, find_slot, new_table, pair_key
from matrex_core.jit import inline, kernel
from matrex_core.lm.arpa_writer import LN_10
from matrex_core.lm.automaton import (
    MARKERS,
    Automaton,
    Ngrams,
    add_ngrams,
    advance,
    new_automaton,
    word_state,
)
from matrex_core.lm.model import LanguageModel
from matrex_core.parallel import parallel_map

_FLOOR = -100.0  # In log10: what KenLM gives a missing <unk>.
_SHARD_BYTES = 1 << 22
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_MALFORMED, _UNLISTED_WORD, _UNLISTED_CONTEXT = range(1, 4)
_CAUSES = {
    _MALFORMED: "expected a log probability, {order} words and perhaps a back-off weight",
    _UNLISTED_WORD: "a word here is not among the 1-grams",
    _UNLISTED_CONTEXT: "this n-gram without its last word is not listed",
}


@dataclass(frozen=True)
class _File:
    path: FilePath
    data: bytes

    def error(self, offset: int, cause: str) -> InputError:
        return line_error(self.path, self.data.count(b"\n", 0, offset) + 1, cause)


class _Block(NamedTuple):
    """The lines of one order, as byte offsets."""

    start: int
    end: int
    declared: int


def read_arpa(path: FilePath) -> LanguageModel:
    """Only the 1-grams are decoded. The words of longer n-grams are found among them by their bytes."""
    file = _File(path, read_bytes(path))
    blocks = _find_blocks(file)
    vocabulary, lexicon, unigrams = _read_unigrams(file, blocks[0])
    counts = (len(unigrams.words), *(block.declared for block in blocks[1:]))
    automaton = new_automaton(counts)
    add_ngrams(automaton, unigrams, 1)
    for order, (block, first_node) in enumerate(zip(blocks[1:], 1 + offsets_of(counts)[1:], strict=False), 2):
        ngrams = _read_block(file, block, order, automaton, lexicon)
        if (repeated := add_ngrams(automaton, ngrams, first_node)) >= 0:
            raise file.error(_entries(file, block)[repeated][0], "this n-gram is listed twice")
    return LanguageModel(vocabulary, counts, automaton)


def _find_blocks(file: _File) -> list[_Block]:
    header = re.search(rb"\\data\\\s*((?:ngram +\d+ *= *\d{1,18}\b\s*)+)", file.data)
    if not header:
        raise InputError(
            f"{display_name(file.path)} is not an ARPA file: no \\data\\ section counts its n-grams"
        )
    counts = [int(count) for count in re.findall(rb"= *(\d+)", header[1])]
    titles = [*(f"\\{order}-grams:" for order in range(1, len(counts) + 1)), "\\end\\"]
    found = [header.start()]
    for title in titles:
        found.append(file.data.find(f"\n{title}".encode(), found[-1]))
        if found[-1] < 0:
            raise file.error(len(file.data) - 1, f"the file ends without {title}")
    blocks = [
        _Block(start + 1 + len(title), end + 1, count)
        for title, (start, end), count in zip(titles, pairwise(found[1:]), counts, strict=False)
    ]
    for block in blocks:
        if block.declared > block.end - block.start:  # Checked before memory is set aside for them.
            _check_count(file, block, len(_entries(file, block)))
    return blocks


def _entries(file: _File, block: _Block) -> list[tuple[int, list[str]]]:
    """The offset and fields of each line that is not blank."""
    lines = re.compile(rb"[^ \t\r\n][^\n]*").finditer(file.data, block.start, block.end)
    return [
        (line.start(), re.findall(r"[^ \t\r]+", line[0].decode(errors="surrogateescape"))) for line in lines
    ]


def _check_count(file: _File, block: _Block, listed: int) -> None:
    if listed != block.declared:
        raise file.error(
            block.start, f"{listed:,} n-grams follow, but the header declares {block.declared:,}"
        )


def _read_unigrams(file: _File, block: _Block) -> tuple[Vocabulary, Array, Ngrams]:
    """The vocabulary, a hash table from spellings to word ids, and the unigrams in the order of those ids."""
    values: dict[str, list[float]] = {}
    for offset, fields in _entries(file, block):
        try:
            log_prob, word, backoff = fields if len(fields) == 3 else (*fields, "0")
            numbers = [max(float(log_prob), _FLOOR), max(float(backoff), _FLOOR)]
        except ValueError:
            numbers = [math.nan]
        if not all(number <= -_FLOOR for number in numbers):
            raise file.error(offset, "expected a log probability, a word and perhaps a back-off weight")
        if _NOT_UTF8.search(word):
            raise file.error(offset, "this word is not UTF-8; convert the file, or estimate it again")
        if values.setdefault(word, numbers) is not numbers:
            raise file.error(offset, "this word is listed twice")
    _check_count(file, block, len(values))
    markers = [*MARKERS[:2], "<UNK>" if "<UNK>" in values and "<unk>" not in values else "<unk>"]
    if missing := [marker for marker in MARKERS[:2] if marker not in values]:
        raise file.error(block.start, f"the 1-grams lack {missing[0]}")
    spellings = [*sorted((word for word in values if word not in markers), key=unescape), *markers]
    lexicon = new_table(len(spellings), ("word", np.int64))
    _index_spellings(spell(spellings), lexicon)
    log_probs, backoffs = (LN_10 * np.array([values.get(word, [_FLOOR, 0]) for word in spellings])).T
    zeros, words = np.zeros(len(spellings), np.int32), np.arange(len(spellings), dtype=np.int32)
    unigrams = Ngrams(zeros, words, zeros, log_probs.astype(np.float32), backoffs.astype(np.float32))
    return Vocabulary([unescape(word) for word in spellings[: -len(MARKERS)]]), lexicon, unigrams


def _read_block(file: _File, block: _Block, order: int, lm: Automaton, lexicon: Array) -> Ngrams:
    def parse_shard(span: tuple[int, int]) -> list[Array]:
        lines = (span[1] - span[0]) // (2 * order + 2) + 1  # No valid line is shorter.
        ngrams = Ngrams(*np.empty((3, lines), np.int32), *np.empty((2, lines), np.float32))
        text = np.frombuffer(file.data, np.uint8)[span[0] : span[1]]
        count, fault, offset = _parse(text, lm, lexicon, np.empty(order, np.int32), ngrams)
        if fault:
            raise file.error(span[0] + offset, _CAUSES[fault].format(order=order))
        return [column[:count] for column in ngrams]

    marks = range(block.start + _SHARD_BYTES, block.end, _SHARD_BYTES)
    cuts = [block.start, *(file.data.find(b"\n", mark) + 1 for mark in marks), block.end]
    ngrams = Ngrams(*map(np.concatenate, zip(*parallel_map(parse_shard, pairwise(cuts)), strict=True)))
    _check_count(file, block, len(ngrams.words))
    return ngrams


@kernel
def _index_spellings(spellings: Spellings, lexicon: Array) -> None:
    for word in range(len(spellings.offsets) - 1):
        key = spelling_key(spellings.text, spellings.offsets[word], spellings.offsets[word + 1])
        slot = lexicon[find_slot(lexicon, key)]
        slot.key, slot.word = key, word


@inline
def _parse_log(text: Bytes, at: int, end: int) -> float:
    """A log10 as a natural log; NaN if it is no number."""
    value = parse_number(text, at, end)
    return max(value, _FLOOR) * LN_10 if value <= -_FLOOR else math.nan


@kernel
def _parse(text: Bytes, lm: Automaton, lexicon: Array, words: Ids, out: Ngrams) -> tuple[int, int, int]:
    """Parse whole lines of one order. Return how many, and a fault with its offset if there is one."""
    count, end = int64(0), int64(-1)
    while end + 1 < len(text):
        start, end = next_field(text, end + 1)
        if start == end:
            continue
        log_prob, backoff = _parse_log(text, start, end), 0.0
        for place in range(len(words)):
            start, end = next_field(text, end)
            slot = lexicon[find_slot(lexicon, spelling_key(text, start, end))]
            if slot.key == FREE:
                return count, _UNLISTED_WORD if start < end else _MALFORMED, start
            words[place] = slot.word
        start, end = next_field(text, end)
        if start < end:
            backoff = _parse_log(text, start, end)
            start, end = next_field(text, end)
        if start < end or math.isnan(log_prob + backoff):
            return count, _MALFORMED, start
        context = word_state(lm, int64(words[0]))
        for place in range(1, len(words) - 1):
            arc = lm.arcs[find_slot(lm.arcs, pair_key(context, words[place]))]
            if arc.key == FREE:
                return count, _UNLISTED_CONTEXT, start
            context = int64(arc.state)
        out.contexts[count], out.words[count] = context, words[-1]
        out.suffixes[count] = advance(lm, int64(lm.states[context].shorter), int64(words[-1]))[1]
        out.log_probs[count], out.backoffs[count] = log_prob, backoff
        count += 1
    return count, 0, 0
