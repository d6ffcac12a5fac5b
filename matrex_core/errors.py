"""Errors that a user can put right. The command line prints them as one line, with exit status 2."""

from collections.abc import Collection
from importlib.util import find_spec


class MatrexError(Exception):
    """The base of every error that MaTrEx raises on purpose."""


class InputError(MatrexError, ValueError):
    """A file, argument or setting cannot be used as given."""


class ModelError(MatrexError):
    """A model folder cannot be read or written."""


class ProgramError(MatrexError):
    """An outside program is missing, or failed."""


class MissingExtraError(MatrexError, ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"{module} is not installed; it comes with the '{extra}' extra of matrex-mt "
                f'(in a checkout: pip install ".[{extra}]")'
            )


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise InputError(f"there is no {kind} called {name!r}; choose from {', '.join(choices)}")


def require_range(name: str, value: float, low: float, high: float = float("inf")) -> None:
    if not low <= value <= high:
        bounds = f"at least {low}" if high == float("inf") else f"between {low} and {high}"
        raise InputError(f"{name} must be {bounds}, not {value}")
