"""Our packages have everyday names, so a file of the user's may hide one."""

from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("matrex_core", "alignment", "phrase_tables", "decoder_bridge")


def check_not_shadowed() -> None:
    installed = Path(__file__).resolve().parent.parent
    for package in _PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).resolve().parent.parent != installed:
            raise ImportError(f"{spec.origin} hides MaTrEx's own package '{package}'; rename it")
