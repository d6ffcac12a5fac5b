"""What a parameter's annotation says about the TOML values that it takes."""

import inspect
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from matrex_core.stored import PACKAGES

_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


def accepted(value: object, annotation: Any) -> bool:
    return any(_accepted(value, choice) for choice in _choices(annotation))


def result_type(function: Any) -> Any:
    return function if inspect.isclass(function) else getattr(function, "__annotations__", {}).get("return")


def fits(kind: Any, annotation: Any) -> bool:
    """Whether a result of this class may be passed. It is false only where that is sure to fail."""

    def fits_choice(choice: Any) -> bool:
        wanted = get_origin(choice) or choice
        if wanted in (inspect.Parameter.empty, Any) or not inspect.isclass(wanted):
            return True
        if getattr(wanted, "_is_protocol", False):
            return hasattr(kind, next(name for name in vars(wanted) if name[0] != "_"))
        return issubclass(kind, wanted) or issubclass(wanted, kind)

    ours = inspect.isclass(kind) and kind.__module__.partition(".")[0] in PACKAGES
    return not ours or getattr(kind, "_is_protocol", False) or any(map(fits_choice, _choices(annotation)))


def takes_file(annotation: Any) -> bool:
    return any(_is_path(choice) for choice in _choices(annotation))


def item_type(annotation: Any) -> Any:
    """Of a list's items or a table's values."""
    for choice in _choices(annotation):
        if _is(choice, Iterable) and (arguments := [own for own in get_args(choice) if own is not ...]):
            return arguments[-1]
    return Any


def describe(annotation: Any) -> str:
    def name(choice: Any) -> str:
        if get_origin(choice) is Literal:
            return " or ".join(map(repr, get_args(choice)))
        if choice in _NAMES or _is_path(choice):
            return _NAMES.get(choice, "text")
        if get_origin(choice) or choice in (list, dict, tuple):
            return "a table" if _is(choice, Mapping) else "a list"
        return f'a {choice.__name__}, given as "@name" or {{ use = "..." }}'

    return " or ".join(
        dict.fromkeys(name(choice) for choice in _choices(annotation) if choice is not NoneType)
    )


def _choices(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is(choice: Any, kind: type) -> bool:
    return inspect.isclass(own := get_origin(choice) or choice) and issubclass(own, kind)


def _is_path(choice: Any) -> bool:
    return choice is Path or _is(choice, os.PathLike)


def _accepted(value: object, choice: Any) -> bool:
    if get_origin(choice) is Literal:
        return value in get_args(choice)
    kind = get_origin(choice) or choice
    if kind in (inspect.Parameter.empty, Any, object) or not inspect.isclass(kind):
        return True
    if isinstance(value, list):
        return kind in (list, tuple, set) or (
            bool(get_origin(choice)) and _is(kind, Iterable) and not _is(kind, Mapping)
        )
    if isinstance(value, dict):
        return _is(kind, Mapping)
    return (
        type(value) is kind or (type(value), kind) == (int, float) or (type(value) is str and _is_path(kind))
    )
