"""MaTrEx: modular hybrid machine translation.

`__init__.pyi` lists the public names. Each loads on first use, so importing this package costs nothing.
"""

import ast
from importlib import import_module
from pathlib import Path

from matrex.shadowing import check_not_shadowed

check_not_shadowed()

_MODULE_OF = {
    alias.name: str(statement.module)
    for statement in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, ast.ImportFrom)
    for alias in statement.names
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'matrex' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
