from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import require_dev
from matrex.cli.option_groups import with_option_groups
from matrex.cli.photo_options import DevPhotoOptions, PhotoOptions

app = Typer(help="Rerank n-best lists.", no_args_is_help=True, rich_markup_mode=None)

Source = Annotated[str, Argument(metavar="SRC", help="The sentences that the lists translate.")]
Lists = Annotated[str, Argument(metavar="NBEST", help="N-best lists in Moses' format.")]
Rescorers = Annotated[
    list[str],
    Option("--rescorer", metavar="MODEL", help="A neural model, or an ARPA or KenLM file; repeat for more."),
]


@app.command()
@with_option_groups
def train(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A translator, or a file of n-best lists for the dev source.")
    ],
    *,
    rescorers: Rescorers,
    output: options.OutputModel,
    dev_source: options.DevSource,
    dev_refs: options.DevRefs = None,
    photos: DevPhotoOptions,
    image_list: Annotated[str | None, Option(metavar="FILE", help="The same as --dev-image-list.")] = None,
    image_column: Annotated[
        str | None, Option(metavar="NAME", help="Or the column that names them, if --dev-source is a table.")
    ] = None,
    columns: options.Columns = None,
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
    if dev_refs and (columns or image_column):
        raise mx.InputError(
            "--columns and --image-column are for a table with both sides; leave out --dev-ref"
        )
    if image_column and dev_source:
        listed = PhotoOptions(photos.dev_images or photos.images, photos.dev_image_list or image_list)
        given: mx.Photos | None = listed.in_column(dev_source, image_column, columns, encoding)
    else:
        given = photos.of_dev(encoding) or PhotoOptions(photos.images, image_list).read(encoding)
    base = mx.load(model) if Path(model).is_dir() else None
    dev = require_dev(dev_source, dev_refs, encoding, base, columns).with_photos(given)
    loaded = [mx.load_rescorer(path) for path in rescorers]
    with mx.use_threads(threads):
        if base is not None:
            mx.train_reranker(base, loaded, dev, tuning, seed=seed).save(output)
        else:
            lists = mx.read_nbest(model, len(dev), encoding=encoding)
            mx.Reranker.tune(lists, loaded, dev, tuning, seed=seed).save(output)


@app.command()
@with_option_groups
def apply(
    model: options.Model,
    source: Source,
    lists: Lists,
    photos: PhotoOptions,
    nbest: Annotated[
        int | None, Option(min=1, metavar="N", help="Write the N best in Moses' format, not just the best.")
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Rerank a file of n-best lists, and write each sentence's best translation."""
    mx.check_output(output, [model, source, lists, *photos.files()])
    reranker, sentences = (
        mx.load_reranker(model),
        photos.attach(mx.read_side(source, encoding=encoding), encoding),
    )
    with mx.use_threads(threads):
        ranked = reranker.rerank(sentences, mx.read_nbest(lists, len(sentences), encoding=encoding))
    mx.write_lines(ranked.top(nbest).moses_lines() if nbest else ranked.best(), output)


@app.command()
@with_option_groups
def score(
    source: Source,
    lists: Lists,
    rescorers: Rescorers,
    photos: PhotoOptions,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Add rescorers' features to a file of n-best lists. Order and totals stay as they are."""
    mx.check_output(output, [source, lists, *rescorers, *photos.files()])
    sentences = photos.attach(mx.read_side(source, encoding=encoding), encoding)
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
