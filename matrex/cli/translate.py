from collections.abc import Iterator
from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options


def translate(
    model: options.Model,
    file: options.Input = "-",
    nbest: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Write the N best distinct translations, in Moses' format."),
    ] = None,
    pop_limit: Annotated[
        int | None, Option(min=1, metavar="N", help="The width of phrase-based search: lower is faster.")
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Translate text, one line out for each line in."""
    mx.check_output(output, [file, model])
    translator = mx.load(model)
    if pop_limit:
        if not hasattr(translator, "with_search"):
            raise mx.InputError(f"--pop-limit is for phrase-based search, which {model} does not use")
        translator = translator.with_search(pop_limit=pop_limit)
    source = mx.read_side(file, encoding=encoding)

    def lines() -> Iterator[str]:
        done = 0
        for batch in translator.nbest_batches(source, nbest or 1):
            yield from batch.moses_lines(done) if nbest else batch.best()
            done += len(batch)

    with mx.use_threads(threads):
        mx.write_lines(lines(), output)
