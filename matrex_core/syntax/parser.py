"""Stanza (Qi et al. 2020) as a source of trees, run on our own tokens."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from matrex_core.arrays import Array, offsets_of
from matrex_core.cache import cache_folder
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, ProgramError, require_choice, require_extra
from matrex_core.parallel import shards
from matrex_core.progress import progress
from matrex_core.syntax.trees import Constituents, Dependencies
from matrex_core.text.languages import base_language
from matrex_core.text.marks import without_marks

_PROCESSORS = {
    Dependencies.kind: "tokenize,pos,lemma,depparse",
    Constituents.kind: "tokenize,pos,constituency",
}
_BATCH_TOKENS = 20_000
_LONGEST_PIECE = 200  # A parser's memory grows with the square of this. Longer lines are parsed in pieces.

Parse = list[
    tuple[str, Any, Any]
]  # (tag, relation, head) for each word, or (label, start, end) for each node.


@dataclass(frozen=True)
class StanzaParser:
    """`models` is Stanza's folder, which it downloads into by default. `options` go to `stanza.Pipeline`.

    The cache, by default in the user's cache folder, holds digests of sentences and trees without their
    words.
    """

    kind: str = Dependencies.kind
    language: str | None = None  # By default, the side's.
    models: FilePath | None = None
    cache: FilePath | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_choice("kind of tree", self.kind, _PROCESSORS)
        require_extra("syntax", "stanza", "platformdirs")

    def select(self, rows: Array) -> Self:
        return self

    def for_lines(self, side: Side) -> Self:
        self._language(side)
        return self

    def on(self, side: Side) -> Constituents | Dependencies:
        pipeline = self._pipeline(self._language(side))
        pieces = [
            words[at : at + _LONGEST_PIECE]
            for words in side.map_words(without_marks)
            for at in range(0, len(words), _LONGEST_PIECE)
        ]
        parses = self._cached_parses(pipeline, pieces)
        rows: Parse = []
        lengths = []
        for length in side.lengths.tolist():
            before = len(rows)
            if self.kind == Constituents.kind and length > _LONGEST_PIECE:
                rows.append(("ROOT", 0, length))
            for at in range(0, length, _LONGEST_PIECE):
                if self.kind == Dependencies.kind:
                    rows += (
                        (tag, name, head + at if head >= 0 else head) for tag, name, head in next(parses)
                    )
                else:
                    rows += ((label, start + at, end + at) for label, start, end in next(parses))
            lengths.append(len(rows) - before)
        (first, second, third), offsets = (
            zip(*rows, strict=True) if rows else ((), (), ()),
            offsets_of(lengths),
        )
        words, labels = replace(side, layers={}), Side.from_words(first, offsets)
        if self.kind == Dependencies.kind:
            return Dependencies(words, labels, Side.from_words(second, offsets), np.array(third, np.int32))
        return Constituents(words, labels, np.array(second, np.int32), np.array(third, np.int32))

    def _language(self, side: Side) -> str:
        if not (language := base_language(self.language or side.language)):
            raise InputError(
                "Stanza needs to know the language; name the file like train.en, or give its code"
            )
        return language

    @cached_property
    def _pipelines(self) -> dict[str, Any]:
        return {}

    def _pipeline(self, language: str) -> Any:
        if language not in self._pipelines:
            import stanza

            from matrex_core.device import choose_device

            where = (
                {"download_method": "reuse_resources"}
                if self.models is None
                else {"download_method": None, "dir": str(self.models)}
            )
            settings = {
                "processors": _PROCESSORS[self.kind],
                "device": str(choose_device()),
                **where,
                **self.options,
            }
            try:
                self._pipelines[language] = stanza.Pipeline(
                    language, tokenize_pretokenized=True, logging_level="ERROR", **settings
                )
            except Exception as error:  # Stanza's errors share no base class.
                raise ProgramError(
                    f"Stanza cannot load a parser of {self.kind} for {language!r}: {error}"
                ) from error
        return self._pipelines[language]

    def _cached_parses(self, pipeline: Any, sentences: Sequence[list[str]]) -> Iterator[Parse]:

        from matrex_core.device import torch_threads

        folder = Path(self.cache or cache_folder())
        folder.mkdir(parents=True, exist_ok=True)
        identity = _identity(pipeline, self.kind)
        keys = [hashlib.sha256(identity + "\n".join(words).encode()).digest()[:16] for words in sentences]
        try:
            with closing(sqlite3.connect(folder / "parses.sqlite", timeout=600)) as cache:
                cache.execute(
                    "CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, tree TEXT) WITHOUT ROWID"
                )

                def look_up(key: bytes) -> Any:
                    return cache.execute("SELECT tree FROM parses WHERE key = ?", [key]).fetchone()

                missing = {key: words for key, words in zip(keys, sentences, strict=True) if not look_up(key)}
                queue = sorted(missing, key=lambda key: len(missing[key]))
                sizes = offsets_of([len(missing[key]) for key in queue])
                with progress("Parsing", len(queue)) as advance, torch_threads():
                    for batch in shards(sizes, _BATCH_TOKENS):
                        wanted = queue[batch.start : batch.stop]
                        parsed = pipeline([missing[key] for key in wanted]).sentences
                        trees = (json.dumps(_as_rows(sentence, self.kind)) for sentence in parsed)
                        with cache:  # Each batch is kept, so a killed run goes on where it stopped.
                            cache.executemany(
                                "INSERT OR REPLACE INTO parses VALUES (?, ?)", zip(wanted, trees, strict=True)
                            )
                        advance(len(batch))
                return map(json.loads, [look_up(key)[0] for key in keys])
        except sqlite3.Error as error:
            raise ProgramError(f"cannot use the cache of parses in {folder}: {error}") from error


def _identity(pipeline: Any, kind: str) -> bytes:
    """What decides a parse: Stanza's version, its settings, and the size and time of each of its files."""
    import stanza

    settings = sorted((name, str(value)) for name, value in pipeline.config.items())
    files = [
        Path(value).stat() for name, value in settings if name.endswith("_path") and Path(value).is_file()
    ]
    facts = [
        stanza.__version__,
        kind,
        pipeline.lang,
        settings,
        [(file.st_size, file.st_mtime_ns) for file in files],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).digest()


def _as_rows(sentence: Any, kind: str) -> Parse:
    if kind == Dependencies.kind:
        return [(word.upos, word.deprel, word.head - 1) for word in sentence.words]
    nodes: Parse = []

    def visit(tree: Any, start: int) -> int:
        if tree.is_leaf():
            return start + 1
        at, end = len(nodes), start
        nodes.append((tree.label, start, end))
        for child in tree.children:
            end = visit(child, end)
        nodes[at] = tree.label, start, end
        return end

    visit(sentence.constituency, 0)
    return nodes
