"""The options that choose a word aligner, and those that give a corpus its trees."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex_core.errors import require_choice

_BASES, _WRAPPERS = ("native", "giza"), ("packing", "syntax", "neural")
_STANZA = {"stanza": "dependencies", "stanza-constituents": "constituents"}


@dataclass(frozen=True)
class TreeOptions:
    trees: Annotated[
        tuple[str, str] | None,
        Option(
            metavar="SRC TGT", help="CoNLL-U or bracketed trees; or stanza, or stanza-constituents, to parse."
        ),
    ] = None
    stanza_models: options.StanzaModels = None

    def files(self) -> list[str]:
        return list(self.trees or ())

    def attach(
        self, corpus: "mx.ParallelCorpus", encoding: str, names: tuple[str, str] | None = None
    ) -> "mx.ParallelCorpus":
        names = names or self.trees or (self.stanza_models and ("stanza", "stanza")) or None
        if names is None:
            return corpus
        source, target = (
            mx.StanzaParser(_STANZA[name], models=self.stanza_models)
            if name in _STANZA
            else mx.read_trees(name, encoding=encoding)
            for name in names
        )
        return corpus.with_trees(source, target)


@dataclass(frozen=True)
class AlignerOptions:
    aligner: Annotated[
        str,
        Option(
            metavar="NAME", help="native, giza, packing, syntax or neural. The last three nest: packing:giza."
        ),
    ] = "native"
    heuristic: Annotated[
        str | None,
        Option(metavar="NAME", help="Merge the two directions by this, such as grow-diag-final-and."),
    ] = None
    gold: Annotated[
        tuple[str, str, str] | None,
        Option(metavar="SRC TGT LINKS", help="Tokens with gold links, for syntax to learn from."),
    ] = None
    gold_trees: Annotated[
        tuple[str, str] | None, Option(metavar="SRC TGT", help="Their dependency trees.")
    ] = None
    one_based: options.OneBased = False
    pack_cooccurrences: Annotated[
        int, Option(metavar="N", help="Pack words that meet in this many pairs...")
    ] = 20
    pack_confidence: Annotated[
        float, Option(metavar="P", help="...and are linked in this share of them.")
    ] = 0.5
    pack_rounds: Annotated[int, Option(metavar="N", help="How often to pack and align again.")] = 2
    tune_packing: Annotated[
        bool, Option("--tune-packing", help="Choose those three on --gold or, in train, the dev set.")
    ] = False
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="For neural: a Hugging Face name or a folder.")
    ] = None

    @property
    def names(self) -> list[str]:
        names = self.aligner.split(":")
        for name in names:
            require_choice("aligner", name, _BASES + _WRAPPERS)
        if base := next((name for name in names[:-1] if name in _BASES), None):
            raise mx.InputError(f"{base} wraps no other aligner, so it must come last in {self.aligner}")
        return names

    def files(self) -> list[str]:
        return [*(self.gold or ()), *(self.gold_trees or ())]

    def read_gold(
        self, trees: TreeOptions, like: "mx.ParallelCorpus", encoding: str
    ) -> "tuple[mx.ParallelCorpus, mx.GoldLinks]":
        if self.gold is None:
            raise mx.InputError("this aligner learns from gold links: give --gold SRC TGT LINKS")
        languages = like.source.language, like.target.language
        pairs = mx.read_parallel(
            *self.gold[:2], source_lang=languages[0], target_lang=languages[1], encoding=encoding
        )
        links = mx.read_gold_links(self.gold[2], one_based=self.one_based, encoding=encoding)
        return TreeOptions(self.gold_trees, trees.stanza_models).attach(pairs, encoding), links

    def _packing(self) -> tuple[int, float, int]:
        return self.pack_cooccurrences, self.pack_confidence, self.pack_rounds

    def base(self) -> "mx.Aligner":
        """The innermost aligner. Making it fails at once if it is an outside program that cannot be found."""
        kind: Any = mx.GizaAligner if "giza" in self.names else mx.NativeAligner
        return kind(self.heuristic) if self.heuristic else kind()

    def build(self, trees: TreeOptions, corpus: "mx.ParallelCorpus", encoding: str) -> "mx.Aligner":
        names, chosen = self.names, self.base()
        for option, given, needs in (
            ("--gold", self.gold and not self.tune_packing, "syntax"),
            ("--gold-trees", self.gold_trees, "syntax"),
            ("each --pack option", self._packing() != AlignerOptions()._packing(), "packing"),
            ("--encoder", self.encoder, "neural"),
            (
                "--heuristic",
                self.heuristic and {"syntax", "neural"} & {*names},
                "native, giza or packing alone",
            ),
        ):
            if given and needs not in names:
                raise mx.InputError(f"{option} is for --aligner {needs}")
        if self.tune_packing and names[0] != "packing":
            raise mx.InputError("--tune-packing is for an --aligner that starts with packing")
        for name in reversed(names):
            if name == "packing":
                chosen = mx.WordPacking(chosen, *self._packing())
            elif name == "syntax":
                chosen = mx.SyntaxAligner(*self.read_gold(trees, corpus, encoding), chosen)
            elif name == "neural":
                chosen = mx.NeuralAligner(chosen, self.encoder) if self.encoder else mx.NeuralAligner(chosen)
        return chosen
