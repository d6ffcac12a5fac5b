"""The options that choose where phrase pairs come from, and what out-of-domain data adds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from typer import Option

import matrex as mx
from matrex_core.errors import require_choice


@dataclass(frozen=True)
class SubtreeOptions:
    subtree_score: Annotated[int, Option(metavar="N", help="The sub-tree aligner's score: 1 or 2.")] = 2
    subtree_skip: Annotated[int, Option(metavar="N", help="How it passes over ties: 1 or 2.")] = 2
    span1: Annotated[bool, Option(help="Link nodes of one word last.")] = True

    def subtree_aligner(self) -> "mx.SubtreeAligner":
        return mx.SubtreeAligner(self.subtree_score, self.subtree_skip, self.span1)


@dataclass(frozen=True)
class MarkerOptions:
    source_markers: Annotated[str | None, Option(metavar="FILE", help="Marker words, in place of ours.")] = (
        None
    )
    target_markers: Annotated[str | None, Option(metavar="FILE", help="The same for the target.")] = None

    def files(self) -> list[str | None]:
        return [self.source_markers, self.target_markers]

    def chunk_phrases(self, encoding: str, max_length: int = 7) -> "mx.ChunkPhrases":
        source, target = (
            mx.MarkerChunker(mx.read_markers(path, encoding=encoding) if path else None)
            for path in self.files()
        )
        return mx.ChunkPhrases(source, target, max_length=max_length)


@dataclass(frozen=True)
class PhraseOptions(SubtreeOptions, MarkerOptions):
    phrases: Annotated[
        str, Option(metavar="LIST", help="Any of links, treebank and chunks, with commas between.")
    ] = "links"
    max_phrase_length: Annotated[
        int, Option(metavar="N", help="The most words on either side of a phrase pair.")
    ] = 7
    smoothing: Annotated[
        str, Option(metavar="NAME", help="Of phrase probabilities: kneser-ney, good-turing or none.")
    ] = "kneser-ney"

    prune: Annotated[bool, Option("--prune", help="Drop the phrase pairs that are not significant.")] = False

    def transforms(self) -> "list[mx.TableTransform]":
        return [mx.SignificancePruning()] if self.prune else []

    def sources(self, encoding: str) -> "list[mx.PhraseSource]":
        makers: dict[str, Callable[[], mx.PhraseSource]] = {
            "links": lambda: mx.LinkPhrases(self.max_phrase_length),
            "treebank": lambda: mx.TreebankPhrases(self.subtree_aligner(), self.max_phrase_length),
            "chunks": lambda: self.chunk_phrases(encoding, self.max_phrase_length),
        }
        names = [name.strip() for name in self.phrases.split(",")]
        for name in names:
            require_choice("phrase source", name, makers)
        if "treebank" not in names and self.subtree_aligner() != mx.SubtreeAligner():
            raise mx.InputError("the sub-tree aligner's options are for --phrases links,treebank")
        if any(self.files()) and "chunks" not in names:
            raise mx.InputError("marker words are for --phrases links,chunks")
        return [make() for name, make in makers.items() if name in names]


@dataclass(frozen=True)
class SelectionOptions:
    select: Annotated[
        str | None, Option(metavar="NAME", help="Choose out-of-domain pairs by vocabulary or cross-entropy.")
    ] = None
    select_side: Annotated[str, Option(metavar="SIDE", help="By the source, the target or both.")] = "both"
    select_share: Annotated[float, Option(metavar="P", help="The share that cross-entropy keeps.")] = 0.2

    def selector(self) -> "mx.Selector | None":
        if self.select != "cross-entropy" and self.select_share != SelectionOptions.select_share:
            raise mx.InputError("--select-share is for --select cross-entropy")
        if self.select is None:
            if self != SelectionOptions():
                raise mx.InputError("--select-side is for --select")
            return None
        require_choice("way to select", self.select, ["vocabulary", "cross-entropy"])
        if self.select == "vocabulary":
            return mx.VocabularySelector(self.select_side)
        return mx.CrossEntropySelector(self.select_side, self.select_share)


@dataclass(frozen=True)
class SmoothingOptions:
    out_of_domain: Annotated[
        tuple[str, str] | None, Option(metavar="SRC TGT", help="Parallel text of another domain.")
    ] = None
    dictionary: Annotated[
        str | None, Option(metavar="FILE", help="A word, a tab and its translation on each line.")
    ] = None
    table_smoothing: Annotated[
        str | None,
        Option(
            metavar="MODE",
            help="Add their one-word entries: oov, all or none. By default oov; for a dictionary, all.",
        ),
    ] = None

    def __post_init__(self) -> None:
        require_choice("mode of table smoothing", self.table_smoothing or "oov", ["oov", "all", "none"])
        if self.table_smoothing and not self.files():
            raise mx.InputError("--table-smoothing needs --out-of-domain or --dictionary")
        if self.table_smoothing == "none" and self.dictionary and not self.out_of_domain:
            raise mx.InputError("with --table-smoothing none, nothing would use the dictionary")

    def files(self) -> list[str]:
        return [*(self.out_of_domain or ()), *filter(None, [self.dictionary])]

    @property
    def corpus_mode(self) -> str | None:
        return None if self.table_smoothing == "none" else self.table_smoothing or "oov"

    @property
    def dictionary_mode(self) -> str:
        return "oov" if self.table_smoothing == "oov" else "all"

    def read(self, encoding: str) -> "tuple[mx.ParallelCorpus | None, mx.ParallelCorpus | None]":
        """The out-of-domain pairs and the dictionary."""
        return (
            mx.read_parallel(*self.out_of_domain, encoding=encoding) if self.out_of_domain else None,
            mx.read_dictionary(self.dictionary, encoding=encoding) if self.dictionary else None,
        )
