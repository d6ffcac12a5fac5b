from typing import Annotated

from typer import Argument

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.photo_options import PhotoOptions


@with_option_groups
def back_translate(
    model: Annotated[str, Argument(metavar="MODEL", help="Any translator from the target to the source.")],
    file: Annotated[str, Argument(metavar="TEXT", help="Monolingual target text, one sentence a line.")],
    photos: PhotoOptions,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Make up a source for target text. Then train with --synthetic OUTPUT TEXT.

    Lines keep their order, so a list of their photos serves as --synthetic-image-list.
    """
    mx.check_output(output, [file, model, *photos.files()])
    text = photos.attach(mx.read_side(file, encoding=encoding), encoding)
    pairs = mx.back_translate(mx.load(model), text, threads=threads)
    mx.write_lines(pairs.source.lines(), output)
