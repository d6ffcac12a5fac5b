from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.aligner_options import AlignerOptions, TreeOptions
from matrex.cli.inputs import read_dev
from matrex.cli.option_groups import with_option_groups


@with_option_groups
def train(
    source: options.Source,
    target: options.Target = None,
    *,
    output: options.OutputModel,
    dev_source: options.DevSource = None,
    dev_refs: options.DevRefs = None,
    tokenized: options.Tokenized = False,
    monolingual: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="More target text for the language model; repeat for more."),
    ] = None,
    synthetic: options.Synthetic = None,
    links: Annotated[
        str | None, Option(metavar="FILE", help="Ready-made word links, such as 0-0 2-1.")
    ] = None,
    aligning: AlignerOptions,
    trees: TreeOptions,
    max_phrase_length: options.MaxPhraseLength = 7,
    smoothing: options.Smoothing = "kneser-ney",
    lm_order: Annotated[int, Option(metavar="N", help="The order of the language model.")] = 5,
    lm: Annotated[str | None, Option(metavar="FILE", help="A ready-made ARPA language model.")] = None,
    classes: Annotated[
        int | None,
        Option(
            metavar="N", help="Word classes for a second language model, 0 for none. By default, up to 120."
        ),
    ] = None,
    decoder: Annotated[str, Option(metavar="NAME", help="native, moses or moses2.")] = "native",
    distortion_limit: Annotated[int, Option(metavar="N", help="The longest jump in the source.")] = 6,
    tune: Annotated[bool, Option(help="Tune the weights, or keep the defaults.")] = True,
    optimizer: options.Optimizer = "mira",
    metric: options.Metric = "bleu",
    seed: options.Seed = 1,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
) -> None:
    """Train a phrase-based translator from parallel text."""
    mx.check_destination(output)
    corpus = mx.read_parallel(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns
    )
    extra = [mx.read_side(path, encoding=encoding) for path in monolingual or []]
    with mx.use_threads(threads):
        mx.train(
            trees.attach(corpus, encoding),
            read_dev(dev_source, dev_refs, encoding),
            tokenized=tokenized,
            aligner=aligning.build(trees, corpus, encoding),
            tune_aligner=aligning.tune_packing,
            links=mx.read_links(links, encoding=encoding) if links else None,
            phrases=[mx.LinkPhrases(max_phrase_length)],
            smoothing=smoothing,
            synthetic=mx.read_parallel(*synthetic, encoding=encoding) if synthetic else None,
            monolingual=mx.Side.concatenate(extra) if extra else None,
            lm_order=lm_order,
            lm=mx.read_arpa(lm) if lm else None,
            classes=classes,
            decoder=decoder,
            search=mx.SearchSettings(distortion_limit=distortion_limit),
            tuning=mx.Tuning(optimizer, metric) if tune else None,
            seed=seed,
        ).save(output)
