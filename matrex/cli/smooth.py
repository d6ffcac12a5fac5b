from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.phrase_options import SmoothingOptions


@with_option_groups
def smooth(
    model: options.Model,
    *,
    output: options.OutputModel,
    entries: SmoothingOptions,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Source text on which to count unknown words.")
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Add one-word entries to a phrase-based model, from out-of-domain text or a dictionary."""
    from phrase_tables.origins import contribution_lines
    from phrase_tables.table_smoothing import unknown_rates

    mx.check_destination(output, [model])
    if not entries.files() or entries.corpus_mode is None:
        raise mx.InputError("give --out-of-domain or --dictionary, and a mode other than none")
    system, (foreign, dictionary) = mx.load(model), entries.read(encoding)
    if not isinstance(system, mx.PhraseBasedTranslator):
        raise mx.InputError(f"only a phrase-based model has a table to smooth, and {model} is not one")
    text = system.text.prepare_source(mx.read_side(test, encoding=encoding)).tokens if test else None
    with mx.use_threads(threads):
        if dictionary is not None:
            system = system.with_dictionary(dictionary, entries.dictionary_mode)
        if foreign is not None:
            system = system.transformed(
                mx.TableSmoothing.from_corpus(system.text.prepare(foreign), entries.corpus_mode)
            )
        system.save(output)
    mx.write_lines(contribution_lines(system.decoder.table))
    if text is not None:
        mx.write_lines([f"Unknown words: {unknown_rates(system.decoder.table, text)}"])
