import shlex
from typing import Annotated

from typer import Argument, Option


def data(
    name: Annotated[str, Argument(metavar="NAME", help="multi30k: English and German captions of photos.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="DIR", help="The folder to fill. By default, NAME.")
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="A mirror's folder. Its files must be the same.")
    ] = None,
) -> None:
    """Download a public corpus, ready to train on."""
    from matrex_core.corpus.download import MULTI30K_TERMS, MULTI30K_URL, download_multi30k
    from matrex_core.errors import require_choice
    from matrex_core.progress import log

    require_choice("corpus", name, ["multi30k"])
    folder = download_multi30k(output or name, url=url or MULTI30K_URL)
    files = (shlex.quote(str(folder / own)) for own in ("train.en", "train.de", "dev.en", "dev.de"))
    log.info(MULTI30K_TERMS)
    log.info("Next: matrex train {} {} --dev-source {} --dev-ref {} -o en-de".format(*files))
