from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import require_dev

app = Typer(help="Rerank n-best lists.", no_args_is_help=True, rich_markup_mode=None)

Source = Annotated[str, Argument(metavar="SRC", help="The sentences that the lists translate.")]
Lists = Annotated[str, Argument(metavar="NBEST", help="N-best lists in Moses' format.")]
Rescorers = Annotated[
    list[str],
    Option("--rescorer", metavar="MODEL", help="A neural model, or an ARPA or KenLM file; repeat for more."),
]


@app.command()
def train(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A translator, or a file of n-best lists for the dev source.")
    ],
    *,
    rescorers: Rescorers,
    output: options.OutputModel,
    dev_source: options.DevSource,
    dev_refs: options.DevRefs = None,
    nbest: Annotated[int, Option(metavar="N", help="How many of a translator's hypotheses to rerank.")] = 100,
    optimizer: options.Optimizer = "mira",
    metric: options.Metric = "bleu",
    seed: options.Seed = 1,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Tune rescorers' weights together with a translator's features, and save the whole."""
    mx.check_destination(output, [model, *rescorers])
    tuning = mx.Tuning(optimizer, metric, rounds=1, nbest=nbest)
    dev = require_dev(dev_source, dev_refs, encoding)
    loaded = [mx.load_rescorer(path) for path in rescorers]
    with mx.use_threads(threads):
        if Path(model).is_dir():
            mx.train_reranker(mx.load(model), loaded, dev, tuning, seed=seed).save(output)
        else:
            lists = mx.read_nbest(model, len(dev), encoding=encoding)
            mx.Reranker.tune(lists, loaded, dev, tuning, seed=seed).save(output)


@app.command()
def apply(
    model: options.Model,
    source: Source,
    lists: Lists,
    nbest: Annotated[
        int | None, Option(min=1, metavar="N", help="Write the N best in Moses' format, not just the best.")
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Rerank a file of n-best lists, and write each sentence's best translation."""
    mx.check_output(output, [model, source, lists])
    reranker, sentences = mx.load_reranker(model), mx.read_side(source, encoding=encoding)
    with mx.use_threads(threads):
        ranked = reranker.rerank(sentences, mx.read_nbest(lists, len(sentences), encoding=encoding))
    mx.write_lines(ranked.top(nbest).moses_lines() if nbest else ranked.best(), output)


@app.command()
def score(
    source: Source,
    lists: Lists,
    rescorers: Rescorers,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Add rescorers' features to a file of n-best lists. Order and totals stay as they are."""
    mx.check_output(output, [source, lists, *rescorers])
    sentences = mx.read_side(source, encoding=encoding)
    nbest = mx.read_nbest(lists, len(sentences), encoding=encoding)
    with mx.use_threads(threads):
        scored = mx.rescore(sentences, nbest, [mx.load_rescorer(path) for path in rescorers])
    mx.write_lines(scored.moses_lines(), output)


@app.command()
def oracle(
    lists: Lists,
    references: options.References,
    sizes: Annotated[
        list[int] | None,
        Option("--size", min=1, metavar="N", help="Choose among the first N; repeat. By default 1, 10, 100."),
    ] = None,
    tokenized: options.Tokenized = False,
    language: options.Language = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Report the best BLEU and TER that n-best lists hold, and their mean length."""
    mx.check_output(output, [lists, *references])
    sides = [mx.read_side(path, language=language, encoding=encoding) for path in references]
    nbest = mx.read_nbest(lists, len(sides[0]), encoding=encoding)
    rows = mx.oracles(nbest, sides, sizes or (1, 10, 100), tokenized=tokenized)
    lines = (f"{row.size}\t{row.bleu:.2f}\t{row.ter:.2f}\t{row.mean_length:.2f}" for row in rows)
    mx.write_lines(["n\tBLEU\tTER\tmean length", *lines], output)
