"""Bracketed trees, as in the Penn Treebank: `(S (NP (DT the) (NN dog)) (VP (VBZ barks)))`."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from matrex_core.corpus.files import FilePath, display_name, line_error
from matrex_core.corpus.side import Side
from matrex_core.syntax.trees import BRACKETS, MAX_DEPTH, Constituents

_ITEM = re.compile(r"\(\s*[^\s()]*|\)|[^\s()]+", re.ASCII)
_TRACE = "-NONE-"
_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-", " ": "\xa0"})


def parse_brackets(lines: Sequence[str], path: FilePath) -> Constituents:
    """A tree may span lines. Traces are dropped, and so are the nodes that hold nothing else."""
    words, labels, starts, ends, open_nodes = list[str](), list[str](), list[int](), list[int](), list[int]()
    word_offsets, node_offsets, first_lines = [0], [0], list[int]()
    for number, line in enumerate(lines, 1):
        for item in _ITEM.findall(line) if open_nodes or not line.startswith("#") else ():
            if item[0] == "(":
                if not open_nodes:
                    first_lines.append(number)
                if len(open_nodes) == MAX_DEPTH:
                    raise line_error(path, number, f"the tree is over {MAX_DEPTH:,} nodes deep")
                open_nodes.append(len(labels))
                labels.append(item[1:].strip() or "ROOT")
                starts.append(len(words) - word_offsets[-1])
                ends.append(0)
            elif not open_nodes:
                raise line_error(path, number, f"expected ( to open a tree, found {item[:20]!r}")
            elif item != ")":
                if labels[open_nodes[-1]] != _TRACE:
                    words.append(BRACKETS.get(item, item))
            else:
                node = open_nodes.pop()
                ends[node] = len(words) - word_offsets[-1]
                if ends[node] == starts[node]:
                    del labels[node:], starts[node:], ends[node:]
                if not open_nodes:
                    word_offsets.append(len(words))
                    node_offsets.append(len(labels))
    if open_nodes:
        raise line_error(path, first_lines[-1], "a bracket is never closed")
    return Constituents(
        Side.from_words(words, word_offsets),
        Side.from_words(labels, node_offsets),
        np.array(starts, np.int32),
        np.array(ends, np.int32),
        origin=display_name(path),
        first_lines=np.array(first_lines, np.int64),
    )


def bracket_lines(trees: Constituents) -> Iterator[str]:
    for line, words in enumerate(trees.words):
        before, after = [""] * len(words), [""] * len(words)
        for label, start, end in trees[line]:
            before[start] += f"({label.translate(_ESCAPES)} "
            after[end - 1] += ")"
        yield (
            " ".join(
                f"{a}{word.translate(_ESCAPES)}{b}" for a, word, b in zip(before, words, after, strict=True)
            )
            or "()"
        )
