"""Files of trees, of either kind."""

from matrex_core.corpus.files import FilePath, read_lines, write_lines
from matrex_core.syntax.brackets import bracket_lines, parse_brackets
from matrex_core.syntax.conllu import conllu_lines, parse_conllu
from matrex_core.syntax.trees import Constituents, Dependencies


def read_trees(path: FilePath, *, encoding: str = "utf-8") -> Constituents | Dependencies:
    """Bracketed trees if the file opens with a bracket, and otherwise CoNLL-U."""
    lines = read_lines(path, encoding)
    first = next((line for line in map(str.strip, lines) if line and line[0] != "#"), "")
    return parse_brackets(lines, path) if first.startswith("(") else parse_conllu(lines, path)


def write_trees(trees: Constituents | Dependencies, path: FilePath) -> None:
    write_lines(bracket_lines(trees) if isinstance(trees, Constituents) else conllu_lines(trees), path)
