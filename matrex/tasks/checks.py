"""The checks that our functions and classes make of their plain settings, made before any of them runs."""

import inspect
from dataclasses import fields, replace
from typing import Any

from matrex.systems.training import check_training_settings
from matrex.tasks.calls import Call
from matrex_core.errors import require_choice
from phrase_tables.table_smoothing import MODES


def check_settings(call: Call, use: str) -> None:
    plain: dict[str, Any] = {
        key: own for key, own in call.arguments.items() if isinstance(own, str | int | float | None)
    }
    if use == "train":
        parameters = inspect.signature(call.function).parameters
        names = inspect.signature(check_training_settings).parameters
        check_training_settings(**{name: plain.get(name, parameters[name].default) for name in names})
    elif use == "train_neural":
        from matrex.neural.settings import default_recipe

        recipe = default_recipe(
            1, call.arguments["preset"] if "preset" in plain else None, gpu=False, timed=False
        )
        replace(recipe, **{own.name: call.arguments[own.name] for own in fields(recipe) if own.name in plain})
    elif use == "train_restorer":
        from matrex.restoration.training import METHODS

        require_choice("method of restoration", str(plain.get("method", METHODS[0])), METHODS)
    elif use == "OutOfDomain":
        require_choice("mode of table smoothing", str(plain.get("smoothing") or MODES[0]), MODES)
    elif inspect.isclass(call.function) and not call.code and len(plain) == len(call.arguments):
        call.function(**plain)
