from collections.abc import Iterator
from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.speech_options import TranscriptOptions


@with_option_groups
def translate(
    model: options.Model,
    file: options.Input = "-",
    *,
    transcript: TranscriptOptions,
    nbest: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Write the N best distinct translations, in Moses' format."),
    ] = None,
    pop_limit: Annotated[
        int | None, Option(min=1, metavar="N", help="The width of phrase-based search: lower is faster.")
    ] = None,
    beam: Annotated[int | None, Option(min=1, metavar="N", help="The width of neural search.")] = None,
    decoder: Annotated[
        str | None, Option(metavar="NAME", help="Search a phrase-based model with native, moses or moses2.")
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Translate text, one line out for each line in."""
    from matrex.systems.translator import with_search
    from matrex_core.corpus.readers import language_of

    mx.check_output(output, [file, model])
    translator = mx.load(model)
    if decoder:
        if not isinstance(translator, mx.PhraseBasedTranslator):
            raise mx.InputError(f"--decoder is for a phrase-based model on its own, and {model} is not one")
        translator = translator.with_decoder(decoder)
    if search := {name: value for name, value in (("pop_limit", pop_limit), ("beam", beam)) if value}:
        translator = with_search(translator, **search)
    given = transcript.read(
        file, getattr(getattr(translator, "text", None), "source_language", None), encoding
    )
    if nbest and given.format != "lines":
        raise mx.InputError(f"n-best lists have no place for what --format {given.format} passes through")
    source = mx.Side.from_lines(given.without_markup().texts, language_of(file))

    def lines() -> Iterator[str]:
        done = 0
        for batch in translator.nbest_batches(source, nbest or 1):
            yield from batch.moses_lines(done) if nbest else batch.best()
            done += len(batch)

    with mx.use_threads(threads):
        mx.write_lines(given.lines(lines()), output)
