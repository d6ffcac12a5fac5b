from typing import Annotated

from typer import Argument, Option

import matrex as mx
from matrex.cli import options
from matrex.cli.translate import GlossaryEncoding


def serve(
    models: Annotated[list[str], Argument(metavar="MODEL [MODEL ...]", help="One for each language pair.")],
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 5000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in, with no keys.")
    ] = "127.0.0.1",
    glossary: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Terms to enforce: one file for all the models, or one for each."),
    ] = None,
    glossary_encoding: GlossaryEncoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Translate over HTTP, with LibreTranslate's API and a page to try it on."""
    from matrex.serving import server

    if not host.strip():  # To a socket it would mean every address.
        raise mx.InputError("--host is empty; name an address")
    if glossary and len(glossary) not in (1, len(models)):
        raise mx.InputError(f"give --glossary once, or once for each of the {len(models)} models")
    translators = list(map(mx.load, models))
    if glossary:
        terms = [mx.read_glossary(path, encoding=glossary_encoding) for path in glossary]
        translators = [terms[at % len(terms)].enforced_on(one) for at, one in enumerate(translators)]
    with mx.use_threads(threads):
        server.serve(translators, host, port)
