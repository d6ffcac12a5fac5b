from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

import matrex as mx
from matrex.cli import options
from matrex.cli.aligner_options import AlignerOptions, TreeOptions
from matrex.cli.inputs import check_outputs
from matrex.cli.option_groups import with_option_groups
from matrex_core.errors import require_choice


@dataclass(frozen=True)
class Reports:
    probabilities: Annotated[str | None, Option(metavar="FILE", help="Also write links as 0-0:0.98.")] = None
    forward: Annotated[
        str | None, Option(metavar="FILE", help="...at most one link for each target word.")
    ] = None
    reverse: Annotated[
        str | None, Option(metavar="FILE", help="...at most one link for each source word.")
    ] = None
    scores: Annotated[str | None, Option(metavar="FILE", help="...a score from 0 to 1 for each pair.")] = None
    lexicon: Annotated[str | None, Option(metavar="FILE", help="...a bilingual lexicon.")] = None
    packs: Annotated[str | None, Option(metavar="FILE", help="...the dictionary of packed words.")] = None

    def files(self) -> list[str]:
        return [path for path in vars(self).values() if path]

    def check(self, aligner: Any) -> None:
        if (self.forward or self.reverse) and not hasattr(aligner, "align_both_ways"):
            raise mx.InputError("--forward and --reverse are for the native and giza aligners")
        if self.packs and not hasattr(aligner, "rounds"):
            raise mx.InputError("--packs is for an aligner that starts with packing")

    def write(self, model: Any, tokens: "mx.ParallelCorpus", links: "mx.Links", units: "Units") -> None:
        if self.probabilities or self.scores:
            weighted = mx.link_probabilities(model, tokens)
            if self.probabilities:
                weighted.write(self.probabilities)
            if self.scores:
                mx.write_lines(map("{:.4f}".format, mx.pair_scores(tokens, weighted).tolist()), self.scores)
        if self.forward or self.reverse:
            for path, one_way in zip(
                (self.forward, self.reverse), model.align_both_ways(tokens), strict=True
            ):
                if path:
                    units.write(one_way, tokens, path)
        if self.lexicon:
            mx.BilingualLexicon.of(tokens, links).write(self.lexicon)
        if self.packs:
            model.write_dictionary(self.packs)


@dataclass(frozen=True)
class Units:
    """What the links that are written count."""

    over: str
    pieces: list[str]
    lines: list[list[str]]

    def write(self, links: "mx.Links", tokens: "mx.ParallelCorpus", path: str) -> None:
        if self.over != "tokens":
            text = mx.TextLinks(self.lines[0], self.lines[1], tokens, links)
            links = getattr(text, f"over_{self.over}")(*self.pieces)
        links.write(path)


@with_option_groups
def align(
    source: options.Source,
    target: options.Target = None,
    *,
    aligning: AlignerOptions,
    trees: TreeOptions,
    save: Annotated[
        str | None, Option(metavar="DIR", help="Keep what was learnt, to align new text.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="DIR", help="Align with a saved model, and learn nothing.")
    ] = None,
    raw: options.Raw = False,
    over: Annotated[
        str, Option(metavar="UNITS", help="For raw text, what links count: tokens, words or characters.")
    ] = "tokens",
    pieces: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Or the pieces of this SentencePiece model; repeat for the target's."),
    ] = None,
    reports: Reports,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
    output: options.Output = "-",
) -> None:
    """Link the words of parallel text. Writes i-j pairs, from 0, source first."""
    from alignment.aligner import checked_links, fitted
    from alignment.text_links import read_pieces_model
    from matrex_core.corpus.parallel import TrainingRows
    from matrex_core.corpus.readers import read_parallel_lines

    pieces = pieces or []
    require_choice("unit", over, ["tokens", "words", "characters"])
    if pieces and (over != "tokens" or len(pieces) > 2):
        raise mx.InputError("give --pieces once or twice, and no --over")
    over = "pieces" if pieces else over
    raw = raw or over != "tokens"
    for path in pieces:
        read_pieces_model(path)  # Before the work.
    if reports.probabilities and over != "tokens":
        raise mx.InputError("--probabilities count tokens, so they do not go with --over or --pieces")
    check_outputs(
        [output, *reports.files()], [source, target, model, *pieces, *aligning.files(), *trees.files()]
    )
    if model and (save or aligning != AlignerOptions()):
        raise mx.InputError("--model has its aligner already; drop --save and the options that choose one")
    aligning.base()
    if save:
        mx.check_destination(save)
        if "giza" in aligning.names:
            raise mx.InputError("GIZA++ keeps no model that could be saved")

    lines, languages = read_parallel_lines(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns
    )
    corpus = mx.ParallelCorpus(
        lines[0], lines[1], source_lang=source_lang or languages[0], target_lang=target_lang or languages[1]
    )
    units = Units(over, pieces, lines if over != "tokens" else [])
    del lines
    corpus = trees.attach(corpus, encoding)
    with mx.use_threads(threads):
        if model:
            aligner: Any = mx.load_aligner(model)
            if isinstance(aligner, mx.TextAligner):
                corpus, aligner = aligner.text.prepare(corpus), aligner.aligner
            elif raw:
                raise mx.InputError(f"{model} was trained without --raw, so it has no rules for raw text")
            reports.check(aligner)
        else:
            aligner = aligning.build(trees, corpus, encoding)
            reports.check(aligner)
            text, corpus = mx.TextModel.learn(corpus, tokenized=not raw)
            TrainingRows.of(corpus).announce()
            if aligning.tune_packing:
                aligner = aligner.tuned_on_gold(corpus, *aligning.read_gold(trees, corpus, encoding))
            aligner = fitted(aligner, corpus) if save or reports.files() else aligner
            if save:
                (aligner if text.tokenized else mx.TextAligner(text, aligner)).save(save)
        links = checked_links(aligner, corpus)
        units.write(links, corpus, output)
        reports.write(aligner, corpus, links, units)


def symmetrize(
    forward: Annotated[
        str,
        Argument(metavar="FORWARD", help="Links with at most one for each target word, or TGT-SRC.A3.final."),
    ],
    reverse: Annotated[
        str, Argument(metavar="REVERSE", help="The other direction, also source first, or SRC-TGT.A3.final.")
    ],
    heuristic: Annotated[
        str, Option(metavar="NAME", help="grow[-diag][-final[-and]], intersect, union, forward or reverse.")
    ] = "grow-diag-final-and",
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Merge the links of two directions."""
    mx.check_output(output, [forward, reverse])
    mx.symmetrize(*mx.read_directions(forward, reverse, encoding=encoding), heuristic).write(output)
