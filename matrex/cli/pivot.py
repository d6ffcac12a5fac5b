from typing import Annotated

from typer import Argument

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import read_dev


def pivot(
    first: Annotated[str, Argument(metavar="FIRST", help="A model into the middle language.")],
    second: Annotated[str, Argument(metavar="SECOND", help="A model out of it.")],
    output: options.OutputModel,
    handover: options.Handover = 1,
    dev_source: options.DevSource = None,
    dev_refs: options.DevRefs = None,
    seed: options.Seed = 1,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Join two translators into one that goes through a middle language."""
    mx.check_destination(output, [first, second])
    joined = mx.Pivot(mx.load(first), mx.load(second), handover)
    dev = read_dev(dev_source, dev_refs, encoding, joined)
    with mx.use_threads(threads):
        (joined if dev is None else joined.tune(dev, seed=seed)).save(output)
