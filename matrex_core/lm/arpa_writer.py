"""Write a language model in the ARPA format."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Bytes, Floats, Ids, offsets_of
from matrex_core.corpus.escaping import escaper
from matrex_core.corpus.files import FilePath, open_output
from matrex_core.corpus.printing import (
    NEWLINE,
    NUMBER_WIDTH,
    SPACE,
    TAB,
    Spellings,
    put_byte,
    put_number,
    put_word,
    spell,
)
from matrex_core.hashing import FREE
from matrex_core.jit import kernel
from matrex_core.lm.automaton import MARKERS, Automaton
from matrex_core.lm.model import LanguageModel
from matrex_core.parallel import parallel_map
from matrex_core.progress import progress

LN_10 = math.log(10)
_SHARD_NGRAMS = 50_000
_DIGITS = 7
RESERVED = r"^<(?=(?:/?s|unk|UNK)>$)"
arpa_spelling = escaper(RESERVED)


class _Nodes(NamedTuple):
    """Every n-gram, by node number."""

    contexts: Ids
    words: Ids
    log_probs: Floats


def write_arpa(model: LanguageModel, path: FilePath, spelling: Callable[[str], str] = arpa_spelling) -> None:
    spellings = spell([*map(spelling, model.vocabulary.words), *MARKERS])
    firsts = (1 + offsets_of(model.counts)).tolist()
    nodes = _Nodes(
        np.zeros(firsts[-1], np.int32), np.zeros(firsts[-1], np.int32), np.zeros(firsts[-1], np.float32)
    )
    _list_nodes(model.automaton, firsts[max(model.order - 2, 0)], nodes)

    def format_shard(order: int, first: int) -> Bytes:
        last = min(first + _SHARD_NGRAMS, firsts[order])
        words, ancestors = np.empty((order, last - first), np.int32), np.arange(first, last)
        for place in reversed(range(order)):
            words[place], ancestors = nodes.words[ancestors], nodes.contexts[ancestors]
        text = (spellings.offsets[words + 1] - spellings.offsets[words]).sum()
        out = np.empty(text + (last - first) * (order + 2 * NUMBER_WIDTH), np.uint8)
        return out[: _format(model.automaton, nodes.log_probs, first, words, spellings, out)]

    with open_output(path) as file, progress("Writing the language model", sum(model.counts)) as advance:
        sizes = "".join(f"ngram {order}={count}\n" for order, count in enumerate(model.counts, 1))
        file.write(f"\\data\\\n{sizes}".encode())
        for order in range(1, model.order + 1):
            file.write(f"\n\\{order}-grams:\n".encode())
            starts = range(firsts[order - 1], firsts[order], _SHARD_NGRAMS)
            for text in parallel_map(partial(format_shard, order), starts):
                file.write(text.data)
                advance(_SHARD_NGRAMS)
        file.write(b"\n\\end\\\n")


@kernel
def _list_nodes(lm: Automaton, first_longest_state: int, nodes: _Nodes) -> None:
    """Undo `add_ngrams`. N-grams of the top order are not states, so they are numbered as they are met."""
    for word in range(len(lm.unigrams)):
        nodes.words[1 + word], nodes.log_probs[1 + word] = word, lm.unigrams[word]
    top = len(lm.states)
    for at in range(len(lm.arcs)):
        arc = lm.arcs[at]
        if arc.key != FREE:
            context, node = (arc.key >> 32) - 1, int64(arc.state)
            if context >= first_longest_state:
                node, top = top, top + 1
            nodes.contexts[node], nodes.words[node] = context, arc.key & 0xFFFFFFFF
            nodes.log_probs[node] = arc.log_prob


@kernel
def _format(
    lm: Automaton, log_probs: Floats, first: int, words: Ids, spellings: Spellings, out: Bytes
) -> int:
    at = int64(0)
    for row in range(words.shape[1]):
        at = put_number(out, at, log_probs[first + row] / LN_10, _DIGITS)
        for place in range(len(words)):
            at = put_word(out, put_byte(out, at, SPACE if place else TAB), spellings, words[place, row])
        if first + row < len(lm.states):
            at = put_number(out, put_byte(out, at, TAB), lm.states[first + row].backoff / LN_10, _DIGITS)
        at = put_byte(out, at, NEWLINE)
    return at
