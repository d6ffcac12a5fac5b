"""GIZA++ and mgiza as an aligner, with the settings that Moses' training script gives them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from alignment.a3 import a3_records, parts_of
from alignment.pieces import cut_long_pairs
from alignment.symmetrize import DEFAULT_HEURISTIC, require_heuristic, symmetrize
from matrex_core.arrays import Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.files import FilePath, read_lines, write_lines
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.lm.word_classes import word_classes
from matrex_core.parallel import shards, thread_count
from matrex_core.programs import Scratch, find_program
from matrex_core.progress import notice, progress

_LONGEST_PIECE = 100  # GIZA++ cuts off the rest.
_FIRST_ID = 2
_CLASSES = 50
_SHARD_WORD_PAIRS = 20_000_000
_SETTINGS = (
    "-m1 5 -m2 0 -mh 5 -m3 3 -m4 3 -model1dumpfrequency 0 -model4smoothfactor 0.4 -nodumps 1 -nsmooth 4 "
    "-onlyaldumps 1 -p0 0.999"
)
_SIDES = {"forward": ("source", "target"), "reverse": ("target", "source")}


@dataclass(frozen=True)
class GizaAligner:
    """`program` is mgiza or GIZA++, or a folder that holds one. By default: MATREX_GIZA, or else PATH."""

    heuristic: str = DEFAULT_HEURISTIC
    program: FilePath | None = None

    def __post_init__(self) -> None:
        require_heuristic(self.heuristic)
        self._find()

    def _find(self) -> Path:
        return find_program(["mgiza", "GIZA++"], "MATREX_GIZA", self.program)

    def align(self, corpus: ParallelCorpus) -> Links:
        return symmetrize(*self.align_both_ways(corpus), self.heuristic)

    def align_both_ways(self, corpus: ParallelCorpus) -> tuple[Links, Links]:
        """Forward links, at most one for each target word, and reverse links. Both are source first."""
        require_corpus(corpus, "corpus")
        TrainingRows.of(corpus)
        *offsets, line_of_piece = cut_long_pairs(corpus.source.offsets, corpus.target.offsets, _LONGEST_PIECE)
        given = np.flatnonzero(np.diff(offsets).all(axis=0))
        pieces = {
            name: replace(side, offsets=own, layers={}).select(given)
            for name, side, own in zip(
                _SIDES["forward"], (corpus.source, corpus.target), offsets, strict=True
            )
        }
        with Scratch() as scratch, progress("Aligning words with GIZA++"):
            self._run(scratch, pieces)
            forward, reverse = (_read_links(scratch, name, len(given)) for name in _SIDES)
        lines = line_of_piece[given]

        def in_lines(piece: Offsets, source: Offsets, target: Offsets) -> Links:
            return Links.from_unsorted(
                source + (offsets[0][given] - corpus.source.offsets[lines])[piece],
                target + (offsets[1][given] - corpus.target.offsets[lines])[piece],
                offsets_of(np.bincount(lines[piece], minlength=len(corpus))),
            )

        return in_lines(*forward), in_lines(*reverse[[0, 2, 1]])

    def _run(self, scratch: Scratch, sides: dict[str, Side]) -> None:
        program, commands = self._find(), {}
        for name, side in sides.items():
            _write_words(side, scratch.folder / f"{name}.vcb")
        # mgiza refuses to start on an option that it lacks, and so does GIZA++.
        threads = ["-ncpus", max(thread_count() // 2, 1)] if "mgiza" in program.resolve().name.lower() else []
        for name, (given, generated) in _SIDES.items():
            _write_pairs(sides[given], sides[generated], scratch.folder / name)
            files = f"-s {given}.vcb -t {generated}.vcb -c {name}.snt -coocurrencefile {name}.cooc -o {name}"
            commands[name] = [program, *f"{files} {_SETTINGS}".split(), *threads]
        for together in [commands] if thread_count() > 1 else [{name: commands[name]} for name in commands]:
            scratch.run(together)


def _write_words(side: Side, path: Path) -> None:
    """Words go by number, so that none is special. Our own clustering stands in for mkcls."""
    counts, classes = side.word_counts().tolist(), word_classes(side, _CLASSES).tolist()
    write_lines(["1 UNK 0", *(f"{at} w{at} {count}" for at, count in enumerate(counts, _FIRST_ID))], path)
    write_lines((f"w{at}\t{own + _FIRST_ID}" for at, own in enumerate(classes, _FIRST_ID)), f"{path}.classes")


def _write_pairs(given: Side, generated: Side, stem: Path) -> None:
    def numbered(side: Side) -> list[str]:
        ids = {word: str(at) for at, word in enumerate(side.vocabulary.words, _FIRST_ID)}
        return side.map_words(ids.__getitem__).lines()

    write_lines(map("1\n{}\n{}".format, numbered(given), numbered(generated)), stem.with_suffix(".snt"))
    width = len(generated.vocabulary) + _FIRST_ID
    keys = np.arange(_FIRST_ID, width)  # NULL, which is 0, meets every word.
    sentence_of = row_of_each(given.offsets)
    for rows in shards(offsets_of(given.lengths * generated.lengths), _SHARD_WORD_PAIRS):
        tokens = slice(given.offsets[rows.start], given.offsets[rows.stop])
        partners, offsets = gather_rows(generated.offsets, sentence_of[tokens])
        met = np.repeat((given.tokens[tokens] + np.int64(_FIRST_ID)) * width + _FIRST_ID, np.diff(offsets))
        keys = np.sort(np.append(keys, met + generated.tokens[partners]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    write_lines((f"{key // width} {key % width}" for key in map(int, keys)), stem.with_suffix(".cooc"))


def _read_links(scratch: Scratch, name: str, pairs: int) -> Offsets:
    """Three rows: each link's pair, generating position and generated position."""
    try:
        parts = parts_of(scratch.folder / f"{name}.A3.final")
        records = dict(record for part in parts for record in a3_records(part, read_lines(part)))
    except InputError as error:
        raise scratch.error(name, f"GIZA++ left no usable links ({error})") from error
    if not records or max(records) >= pairs:
        raise scratch.error(name, "GIZA++ left no usable links")
    if len(records) < pairs:
        notice(f"GIZA++ gave no {name} links for {pairs - len(records):,} of {pairs:,} pairs.")
    numbers = sorted(records)
    links = Links.from_pairs(map(records.__getitem__, numbers))
    return np.stack([np.repeat(numbers, np.diff(links.offsets)), links.source, links.target])
