"""Write word translation probabilities as Moses' lex.f2e and lex.e2f."""

from pathlib import Path

import numpy as np

from matrex_core.corpus.escaping import escaper
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows
from phrase_tables.moses_writer import RESERVED
from phrase_tables.token_links import index_links

FILE_NAMES = "lex.f2e", "lex.e2f"
_spelling = escaper(rf"{RESERVED}|^N(?=ULL$)")


def write_lexical_tables(corpus: ParallelCorpus, links: Links, folder: FilePath) -> None:
    """lex.f2e has lines `e f w(e|f)`, and lex.e2f the reverse. An unlinked word counts once against NULL."""
    links.check(corpus)
    usable = TrainingRows.of(corpus).usable
    corpus = corpus.select(usable)
    of_source, of_target = index_links(corpus, links.select(usable))
    source, target = corpus.source, corpus.target
    words = [[*map(_spelling, side.vocabulary.words), "NULL"] for side in (source, target)]
    nulls = len(source.vocabulary), len(target.vocabulary)
    lone_source, lone_target = (
        side.tokens[np.diff(own.starts) == 0] for side, own in ((source, of_source), (target, of_target))
    )
    linked = np.repeat(target.tokens, np.diff(of_target.starts))
    f = np.concatenate([source.tokens[of_target.partners], lone_source, np.full_like(lone_target, nulls[0])])
    e = np.concatenate([linked, np.full_like(lone_source, nulls[1]), lone_target])
    keys, counts = np.unique(f.astype(np.int64) << 32 | e, return_counts=True)
    pairs = keys >> 32, keys & 0xFFFFFFFF
    Path(folder).mkdir(parents=True, exist_ok=True)
    for given, name in enumerate(FILE_NAMES):
        probabilities = counts / np.bincount(pairs[given], counts)[pairs[given]]
        rows = zip(pairs[1 - given].tolist(), pairs[given].tolist(), probabilities.tolist(), strict=True)
        lines = (f"{words[1 - given][word]} {words[given][other]} {p:.7f}" for word, other, p in rows)
        write_lines(lines, Path(folder, name))
