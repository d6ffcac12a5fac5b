from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options


def parse(
    file: options.Input = "-",
    constituents: Annotated[
        bool, Option("--constituents", help="Write bracketed trees, not CoNLL-U.")
    ] = False,
    raw: options.Raw = False,
    language: Annotated[str | None, Option(metavar="CODE", help="By default, from the file name.")] = None,
    stanza_models: options.StanzaModels = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Parse each line with Stanza."""
    from matrex_core.text.marks import without_marks

    mx.check_output(output, [file])
    parser = mx.StanzaParser("constituents" if constituents else "dependencies", models=stanza_models)
    text = mx.read_side(file, language=language, encoding=encoding)
    if raw:
        text = mx.Side.from_lines(mx.tokenize(text), text.language).map_words(without_marks)
    with mx.use_threads(threads):
        mx.write_trees(parser.on(text), output)
