"""CoNLL-U, the format of Universal Dependencies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from matrex_core.arrays import offsets_of, row_of_each
from matrex_core.corpus.files import FilePath, display_name, line_error
from matrex_core.corpus.side import Side
from matrex_core.syntax.trees import MAX_DEPTH, Dependencies

_COLUMNS = 10
_NO_WORDS = "# text ="  # The format has no empty sentence: this comment alone stands for one.


def parse_conllu(lines: Sequence[str], path: FilePath) -> Dependencies:
    """Empty nodes are dropped. A multiword token is kept as the surface of its words."""
    forms, surface, tags, relations = list[str](), list[str](), list[str](), list[str]()
    heads, numbers, lengths, first_lines = list[int](), list[int](), list[int](), list[int]()
    length, fused, fused_until, opened = 0, "", 0, 0
    for number, line in enumerate([*lines, ""], 1):
        if not line.strip():
            if opened:
                lengths.append(length)
                first_lines.append(opened)
            length = fused_until = opened = 0
            continue
        if line[0] == "#":
            opened = opened or (number if line.strip() == _NO_WORDS else 0)
            continue
        cells, opened = line.strip().split("\t"), opened or number
        if len(cells) != _COLUMNS:
            raise line_error(
                path, number, f"CoNLL-U has {_COLUMNS} tab-separated columns, but here are {len(cells)}"
            )
        if cells[0] != str(length + 1):
            first, dash, last = cells[0].partition("-")
            if dash and first == str(length + 1) and _is_number(last):
                fused, fused_until = cells[1], int(last)
            elif not cells[0].startswith(f"{length}."):
                raise line_error(
                    path, number, f"expected word {length + 1} or a blank line, found {cells[0][:20]!r}"
                )
            continue
        if not _is_number(cells[6]):
            raise line_error(path, number, f"the head must be a word's number or 0, not {cells[6][:20]!r}")
        length += 1
        forms.append(cells[1])
        surface.append(fused if length <= fused_until else cells[1])
        tags.append(cells[4] if cells[3] == "_" else cells[3])
        relations.append(cells[7])
        heads.append(int(cells[6]) - 1)
        numbers.append(number)
        fused = ""
    offsets = offsets_of(lengths)
    trees = Dependencies(
        Side.from_words(forms, offsets),
        Side.from_words(tags, offsets),
        Side.from_words(relations, offsets),
        np.array(heads, np.int32),
        origin=display_name(path),
        first_lines=np.array(first_lines, np.int64),
    )
    if (outside := trees.heads >= trees.words.lengths[row_of_each(offsets)]).any():
        raise line_error(path, numbers[outside.argmax()], "the head is past the end of the sentence")
    if (rootless := trees.depths() > MAX_DEPTH).any():
        cause = f"the heads form a cycle, or a tree over {MAX_DEPTH:,} words deep"
        raise line_error(path, numbers[rootless.argmax()], cause)
    return trees if surface == forms else replace(trees, surface=Side.from_words(surface, offsets))


def _is_number(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 9


def conllu_lines(trees: Dependencies) -> Iterator[str]:
    for line in range(len(trees)):
        words = trees[line]
        yield f"{_NO_WORDS} {' '.join(word for word, *_ in words)}".rstrip()
        for number, (word, tag, head, relation) in enumerate(words, 1):
            yield f"{number}\t{word}\t_\t{tag}\t_\t_\t{head + 1}\t{relation}\t_\t_"
        yield ""
