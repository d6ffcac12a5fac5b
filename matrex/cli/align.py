from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from typer import Argument, Option

import matrex as mx
from matrex.cli import options
from matrex.cli.aligner_options import AlignerOptions, TreeOptions
from matrex.cli.inputs import check_outputs
from matrex.cli.option_groups import with_option_groups
from matrex.cli.pair_input import PairInput, Pairs
from matrex.cli.resources import Resources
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

    def line_by_line(self, model: Any, pairs: Pairs, units: "Units") -> Iterator[tuple[str, Iterable[str]]]:
        """Each file that has a line for each pair, and those lines."""
        if self.probabilities or self.scores:
            weighted = mx.link_probabilities(model, pairs.corpus)
            if self.probabilities:
                yield self.probabilities, weighted.lines()
            if self.scores:
                yield self.scores, map("{:.4f}".format, mx.pair_scores(pairs.corpus, weighted))
        if self.forward or self.reverse:
            ways = zip((self.forward, self.reverse), model.align_both_ways(pairs.corpus), strict=True)
            yield from ((path, units.lines(one_way, pairs)) for path, one_way in ways if path)


@dataclass(frozen=True)
class Units:
    """What the links that are written count."""

    over: str
    pieces: list[str]

    def lines(self, links: "mx.Links", pairs: Pairs) -> Iterator[str]:
        if self.over != "tokens":
            text = mx.TextLinks(pairs.lines[0], pairs.lines[1], pairs.corpus, links)
            links = getattr(text, f"over_{self.over}")(*self.pieces)
        return links.lines()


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
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Learn from N pairs, then align all as they are read.")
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
    resources: Resources,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
    output: options.Output = "-",
) -> None:
    """Link the words of parallel text. Writes i-j pairs, from 0, source first."""
    from alignment.aligner import fitted
    from alignment.text_links import read_pieces_model
    from matrex_core.corpus.parallel import TrainingRows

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
    if model and (save or sample or aligning != AlignerOptions()):
        raise mx.InputError(
            "--model has its aligner already; drop --save, --sample and the options that choose one"
        )
    aligning.base()
    if save:
        mx.check_destination(save)
    if (save or sample) and "giza" in aligning.names:
        raise mx.InputError("GIZA++ keeps no model that could be saved, or used beyond a sample")
    needs_whole = reports.lexicon or trees != TreeOptions()
    if sample and needs_whole:
        raise mx.InputError("--lexicon and trees need the whole corpus at once; drop them or --sample")

    reading = {
        "source_lang": source_lang,
        "target_lang": target_lang,
        "encoding": encoding,
        "columns": columns,
    }
    given = PairInput(source, target, reading)

    def whole() -> Pairs:
        corpus, lines = given.whole(with_lines=over != "tokens")
        return Pairs(trees.attach(corpus, encoding), lines)

    with resources.used_for(output):
        batches: Iterable[Pairs]
        if model:
            aligner: Any = mx.load_aligner(model)
            text, aligner = (
                (aligner.text, aligner.aligner) if isinstance(aligner, mx.TextAligner) else (None, aligner)
            )
            if raw and not text:
                raise mx.InputError(f"{model} was trained without --raw, so it has no rules for raw text")
            reports.check(aligner)
            batches = _as_tokens([whole()] if needs_whole else given.batches(), text)
        else:
            if sample:
                corpus, batches = given.sampled(sample)
            else:
                corpus, lines = whole()
            aligner = aligning.build(trees, corpus, encoding)
            reports.check(aligner)
            text, corpus = mx.TextModel.learn(corpus, tokenized=not raw)
            TrainingRows.of(corpus).announce()
            if aligning.tune_packing:
                aligner = aligner.tuned_on_gold(corpus, *aligning.read_gold(trees, corpus, encoding))
            aligner = fitted(aligner, corpus) if save or sample or reports.files() else aligner
            if save:
                (aligner if text.tokenized else mx.TextAligner(text, aligner)).save(save)
            batches = _as_tokens(batches, text) if sample else [Pairs(corpus, lines)]
        _write(aligner, batches, Units(over, pieces), output, reports)


def _as_tokens(batches: Iterable[Pairs], text: "mx.TextModel | None") -> Iterator[Pairs]:
    return (Pairs(text.prepare(corpus) if text else corpus, lines) for corpus, lines in batches)


def _write(aligner: Any, batches: Iterable[Pairs], units: Units, output: str, reports: Reports) -> None:
    from alignment.aligner import checked_links
    from matrex_core.corpus.streams import batch_writer

    with ExitStack() as files:
        writer = cache(lambda path: files.enter_context(batch_writer(path)))
        for pairs in batches:
            links = checked_links(aligner, pairs.corpus)
            writer(output)(units.lines(links, pairs))
            for path, lines in reports.line_by_line(aligner, pairs, units):
                writer(path)(lines)
            if reports.lexicon:  # Then this is the only batch.
                mx.BilingualLexicon.of(pairs.corpus, links).write(reports.lexicon)
    if reports.packs:
        aligner.write_dictionary(reports.packs)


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
