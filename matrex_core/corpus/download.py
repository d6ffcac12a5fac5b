"""Public corpora, fetched from their makers and checked against pinned hashes."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch  # type: ignore[import-untyped]

from matrex_core.corpus.files import FilePath, open_output, read_bytes
from matrex_core.errors import InputError
from matrex_core.progress import progress

MULTI30K_URL = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/"
)
MULTI30K_TERMS = (
    "Multi30k is by Desmond Elliott, Stella Frank, Khalil Sima'an and Lucia Specia: \"Multi30K: Multilingual "
    'English-German Image Descriptions", 5th Workshop on Vision and Language, 2016. Its English side comes '
    "from Flickr30k (Young, Lai, Hodosh and Hockenmaier, TACL 2014).\n"
    "Licence: non-commercial research and education only."
)
# Our name for each file, its published name, and the SHA-256 of that.
MULTI30K_FILES = {
    "train.en": ("train.en.gz", "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f"),
    "train.de": ("train.de.gz", "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6"),
    "dev.en": ("val.en.gz", "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28"),
    "dev.de": ("val.de.gz", "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a"),
    "test.en": ("test_2016_flickr.en.gz", "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9"),
    "test.de": ("test_2016_flickr.de.gz", "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8"),
}


def download_multi30k(folder: FilePath = "multi30k", *, url: str = MULTI30K_URL) -> Path:
    """Put train, dev and test, each .en and .de, in a folder. `url` may name a mirror of the six .gz files.

    Nothing is written until all have arrived intact, and no file that differs is overwritten.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write into {folder}: it is not a folder")
    texts = {}
    with TemporaryDirectory() as downloads, progress("Downloading", len(MULTI30K_FILES)) as advance:
        for name, (published, sha256) in MULTI30K_FILES.items():
            address = f"{url.rstrip('/')}/{published}"
            texts[folder / name] = read_bytes(_fetch(address, sha256, Path(downloads, published)))
            advance(1)
    for path, text in texts.items():
        if path.exists() and read_bytes(path) != text:
            raise InputError(f"will not overwrite {path}, which holds something else; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with open_output(path) as file:
            file.write(text)
    return folder


def _fetch(url: str, sha256: str, path: Path) -> str:
    log = pooch.get_logger()
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        return str(
            pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=pooch.HTTPDownloader())
        )
    except OSError as error:  # As all the errors of requests are.
        raise InputError(f"cannot download {url}: {_first_cause(error)}") from error
    except ValueError as error:
        raise InputError(f"{url} is not the published file: its SHA-256 should be {sha256}") from error
    finally:
        log.setLevel(level)


def _first_cause(error: BaseException) -> str:
    """Without the layers that requests and urllib3 wrap around it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if type(error).__name__ == "IncompleteRead":
        return "the transfer was cut short; try again"
    return getattr(error, "strerror", None) or str(error)
