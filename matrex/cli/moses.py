from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options

app = Typer(help="Models and tables of Moses.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_(
    ini: Annotated[str, Argument(metavar="MOSES_INI", help="It must name text tables and ARPA files.")],
    output: options.OutputModel,
    threads: options.Threads = None,
    source_lang: Annotated[str | None, Option(metavar="CODE")] = None,
    target_lang: Annotated[str | None, Option(metavar="CODE")] = None,
) -> None:
    """Turn a Moses model into one of ours. It takes tokenised text, as Moses did."""
    mx.check_destination(output)
    with mx.use_threads(threads):
        mx.import_moses(ini, source_lang=source_lang, target_lang=target_lang).save(output)


@app.command()
def export(
    model: options.Model,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    factors: Annotated[
        bool, Option("--factors", help="Keep word classes, as a factor: moses runs that, moses2 does not.")
    ] = False,
    only_for: Annotated[
        str | None, Option("--filter", metavar="FILE", help="Keep only the phrases that this text needs.")
    ] = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a phrase-based model as a folder that Moses runs."""
    text = mx.read_side(only_for, encoding=encoding) if only_for else None
    with mx.use_threads(threads):
        mx.export_moses(mx.load(model), output, factors=factors, only_for=text)


@app.command("filter")
def filter_(
    table: Annotated[str, Argument(metavar="TABLE", help="A phrase or reordering table in Moses' format.")],
    file: Annotated[str, Argument(metavar="TEXT", help="The tokenised sentences to be translated.")],
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Keep only the lines of a table that a text needs."""
    mx.check_output(output, [file])
    mx.filter_moses_table(table, mx.read_side(file, encoding=encoding), output)


@app.command()
def escape(
    file: options.Input = "-",
    undo: Annotated[bool, Option("--undo", help="Restore Moses' output instead.")] = False,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Spell tokens such as | and <s> as an exported model does."""
    from decoder_bridge.moses.exporting import moses_spelling
    from matrex_core.corpus.escaping import unescape

    mx.check_output(output, [file])
    tokens = mx.read_side(file, encoding=encoding)
    mx.write_lines(tokens.map_words(unescape if undo else moses_spelling).lines(), output)
