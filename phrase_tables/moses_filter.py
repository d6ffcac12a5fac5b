"""Cut one of Moses' text tables down to what a text needs."""

import re

from matrex_core.corpus.files import FilePath, check_output, line_error, open_output, read_blocks
from matrex_core.corpus.side import Sentences, as_side
from matrex_core.progress import progress
from phrase_tables.moses_writer import table_spelling
from phrase_tables.spans import MAX_PHRASE_LENGTH

# All the neighbouring lines of one source phrase.
_RUN = re.compile(rb"([^|\n]*+(?:\|(?!\|\|)[^|\n]*+)*+)\|\|\|.*\n(?:\1\|\|\|.*\n)*+|(.*)\n")


def filter_moses_table(table: FilePath, sentences: Sentences, output: FilePath) -> None:
    """Copy the lines of a phrase or reordering table whose source phrase occurs in the tokenised text."""
    check_output(output, [table])
    side = as_side(sentences)
    wanted = {
        " ".join(words[start:end]).encode()
        for spelt in (side, side.map_words(table_spelling))
        for words in spelt
        for start in range(len(words))
        for end in range(start + 1, min(start + MAX_PHRASE_LENGTH, len(words)) + 1)
    }
    with open_output(output) as file, progress("Filtering"):
        for first_line, block in read_blocks(table):
            for run in _RUN.finditer(block):
                if run[1] is None and run[2].strip():
                    line = first_line + block.count(b"\n", 0, run.start())
                    raise line_error(table, line, "expected source ||| target ||| scores")
                if run[1] and b" ".join(run[1].split()) in wanted:
                    file.write(run[0])
