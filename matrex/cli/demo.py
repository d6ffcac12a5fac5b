from typing import Annotated

from typer import Option

import matrex as mx


def demo(
    source_lang: Annotated[str, Option(metavar="CODE", help="en, es or zh.")] = "en",
    target_lang: Annotated[
        str | None, Option(metavar="CODE", help="en, es or zh. By default, both others.")
    ] = None,
) -> None:
    """Train on a built-in travel phrasebook, and translate sentences that are not in it."""
    from matrex.demo.phrasebook import LANGUAGES, demo_lines

    for target in [target_lang] if target_lang else [code for code in LANGUAGES if code != source_lang]:
        mx.write_lines(demo_lines(source_lang, target))
