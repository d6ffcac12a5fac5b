"""Where MaTrEx keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str = "") -> Path:
    return Path(os.environ.get("MATREX_CACHE") or user_cache_path("matrex"), name).absolute()
