from typing import Annotated

from typer import Argument

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import aligner_named, as_tokens


def align(
    source: options.Source,
    target: options.Target = None,
    aligner: options.Aligner = "native",
    heuristic: options.Heuristic = "grow-diag-final-and",
    raw: options.Raw = False,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
    output: options.Output = "-",
) -> None:
    """Link the words of parallel text. Writes i-j pairs, from 0, source first."""
    chosen = aligner_named(aligner, heuristic)
    mx.check_output(output, [source, target])
    corpus = mx.read_parallel(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns
    )
    with mx.use_threads(threads):
        chosen.align(as_tokens(corpus, raw)).write(output)


def symmetrize(
    forward: Annotated[
        str,
        Argument(metavar="FORWARD", help="Links with at most one for each target word, or TGT-SRC.A3.final."),
    ],
    reverse: Annotated[
        str, Argument(metavar="REVERSE", help="The other direction, also source first, or SRC-TGT.A3.final.")
    ],
    heuristic: options.Heuristic = "grow-diag-final-and",
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Merge the links of two directions."""
    mx.check_output(output, [forward, reverse])
    mx.symmetrize(*mx.read_directions(forward, reverse, encoding=encoding), heuristic).write(output)
