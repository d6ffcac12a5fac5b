from typing import Annotated

from typer import Argument

import matrex as mx
from matrex.cli import options


def back_translate(
    model: Annotated[str, Argument(metavar="MODEL", help="Any translator from the target to the source.")],
    file: Annotated[str, Argument(metavar="TEXT", help="Monolingual target text, one sentence a line.")],
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Make up a source for target text. Then train with --synthetic OUTPUT TEXT."""
    mx.check_output(output, [file, model])
    pairs = mx.back_translate(mx.load(model), mx.read_side(file, encoding=encoding), threads=threads)
    mx.write_lines(pairs.source.lines(), output)
