"""Options that several commands share as a whole. Typer has no such thing."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter whose type is a dataclass into one option for each of its fields."""
    groups, parameters = dict[str, Any](), list[inspect.Parameter]()
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            fields = inspect.signature(groups[parameter.name]).parameters.values()
            parameters += (field.replace(kind=parameter.KEYWORD_ONLY) for field in fields)
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @wraps(command)
    def expanded(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{field: arguments.pop(field) for field in group.__dataclass_fields__})
        command(**arguments)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
