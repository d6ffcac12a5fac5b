"""From a task's tables to calls, checked against the signatures of what they name."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from matrex.tasks.annotations import accepted, describe, fits, item_type, result_type, takes_file
from matrex.tasks.calls import MODEL_FOLDER, Call, File, digest
from matrex.tasks.checks import check_settings
from matrex.tasks.code import Code
from matrex.tasks.sharing import shared_training
from matrex.tasks.task_file import NAMED, Entry, Place, Task
from matrex_core.errors import InputError, MatrexError

_DEFAULT_USE = {"data": "read_corpus", "systems": "train"}
_FOLDER_OR_HUB = "encoder", "photo_encoder"
_ANY = inspect.Parameter.empty


class MissingFile(InputError):
    name: str  # As the task has it: a report is passed on, and should not tell where things lie.


class Skipped(Exception):
    """Something needs an optional entry whose files are missing."""


@dataclass(frozen=True)
class Scope:
    place: Place
    run: int = 0
    system: Call | None = None  # What "@system" is, in a test's `wrap`.
    within: tuple[str, ...] = ()  # The entries that are waiting for this one.


@dataclass
class Compiler:
    task: Task
    data: Path
    code: Code = field(default_factory=Code)

    def __post_init__(self) -> None:
        self._file = cache(File)
        self._done: dict[tuple[str, int], Call] = {}
        self.entries: dict[str, Entry] = {}
        for name, entry in (item for section in NAMED for item in self.task.sections[section].items()):
            if name in self.entries or name == "system":
                raise entry.place.error(name, f"the name {name!r} is taken; choose another")
            self.entries[name] = entry

    def named(self, name: str, run: int = 0, within: tuple[str, ...] = ()) -> Call:
        if (name, run) not in self._done:
            self._done[name, run] = self.entry(self.entries[name], run, within)
        return self._done[name, run]

    def entry(self, entry: Entry, run: int = 0, within: tuple[str, ...] = ()) -> Call:
        place, table = entry.place, dict(entry.table)
        if place.name in within:
            raise place.error(place.name, f"{place.name} needs itself, through {', '.join(within)}")
        own: dict[str, Any] = {key: table.pop(key) for key in ("note", "optional") if key in table}
        place.require_kinds(own, {"note": "", "optional": False})
        if "use" not in table and place.section not in _DEFAULT_USE:
            raise place.error(place.name, 'say what makes it, as in use = "train_restorer"')
        table.setdefault("use", _DEFAULT_USE.get(place.section))
        try:
            return self._call(table, Scope(place, run, None, (*within, place.name)), place.name)
        except MissingFile as error:
            if own.get("optional"):
                raise Skipped(f"there is no file {error.name}") from error
            raise InputError(str(error)) from error

    def value(self, given: Any, scope: Scope, annotation: Any = _ANY, key: str = "a value") -> Any:
        refers = isinstance(given, str) and given.startswith("@") and not given.startswith("@@")
        if refers or (isinstance(given, dict) and "use" in given):
            call = self._reference(given[1:], scope) if refers else self._call(given, scope, scope.place.name)
            if not fits(kind := result_type(call.function), annotation):
                raise scope.place.error(key, f"{key} must be {describe(annotation)}, not a {kind.__name__}")
            return call
        if isinstance(given, dict) and given.keys() == {"file"}:
            return self._existing(str(given["file"]), scope.place)
        if given is False and not accepted(False, annotation) and accepted(None, annotation):
            return None  # TOML has no null.
        if not accepted(given, annotation):
            raise scope.place.error(key, f"{key} must be {describe(annotation)}, not {given!r}")
        if isinstance(given, dict):
            return {name: self.value(own, scope, item_type(annotation), key) for name, own in given.items()}
        if isinstance(given, list):
            return [self.value(own, scope, item_type(annotation), key) for own in given]
        if isinstance(given, str) and takes_file(annotation):
            return self._existing(given, scope.place)
        return given[1:] if isinstance(given, str) and given.startswith("@@") else given

    def _reference(self, name: str, scope: Scope) -> Call:
        if name == "system" and scope.system:
            return scope.system
        owner, _, attribute = name.rpartition(".")
        if name not in self.entries and owner:
            whole = self._reference(owner, scope)
            if owner in self.task.sections["data"]:
                scope.place.require_known("part of a corpus", attribute, ["source", "target", "references"])
            return Call(_attribute, {"owner": whole, "name": attribute})
        scope.place.require_known("entry", name, self.entries)
        return self.named(name, scope.run, scope.within)

    def _existing(self, name: str, place: Place) -> File:
        path = (self.data / os.path.expanduser(name)).absolute()  # noqa: PTH111  # Path's may raise.
        if not os.path.exists(path):  # noqa: PTH110
            error = MissingFile(place.error(Path(name).name, f"there is no file {path}; is --data right?"))
            error.name = name
            raise error
        return self._file(path)

    def _call(self, table: Mapping[str, Any], scope: Scope, name: str) -> Call:
        place, use = scope.place, str(table["use"])
        function, code = self.code.find(use, place)
        parameters, open_ended = _parameters(function, use)
        given, arguments = {key: value for key, value in table.items() if key != "use"}, dict[str, Any]()
        for key in given if not open_ended else ():
            place.require_known(f"setting of {use}", key, parameters)
        for key, parameter in parameters.items():
            if key not in given and parameter.default is _ANY and parameter.kind != parameter.VAR_POSITIONAL:
                raise place.error(use, f"{use} needs the setting {key!r}")
        for key, value in given.items():
            annotation = parameters[key].annotation if key in parameters else _ANY
            if key in parameters and parameters[key].kind == inspect.Parameter.VAR_POSITIONAL:
                annotation = list[annotation]  # type: ignore[valid-type]
            if key in _FOLDER_OR_HUB and isinstance(value, str):
                annotation = Path if (self.data / value).is_dir() else str
            arguments[key] = self.value(value, scope, annotation, key)
        if code:  # It may well read whatever its plain settings name.
            code = digest([code, *(self._file(Path(name).absolute()) for name in _paths_in(arguments))])
        if "seed" in parameters:
            arguments.setdefault("seed", self.task.settings["seed"] + scope.run)
        if use == "train_neural":
            arguments.setdefault("save_to", MODEL_FOLDER)
        label = f"{name}: {use.rpartition(':')[2]}"
        call = Call(function, arguments, label, code)
        try:
            check_settings(call, use)
        except MatrexError as error:
            named = (key for key, value in given.items() if f"{value!r}" in str(error) or key in str(error))
            raise place.error(next(named, use), str(error)) from error
        if use == "train":
            return shared_training(call, name)
        if code or not inspect.isclass(function):
            return call
        return replace(call, label="")  # Our classes only hold their parts.


def _parameters(function: Callable[..., Any], use: str) -> tuple[dict[str, inspect.Parameter], bool]:
    """By name; and whether it takes any others."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:
        signature = inspect.signature(function)
    named = {key: own for key, own in signature.parameters.items() if own.kind != own.VAR_KEYWORD}
    if use != "train_neural":
        return named, len(named) < len(signature.parameters)
    from matrex.neural.settings import Recipe

    for own in fields(Recipe)[1:]:
        named[own.name] = inspect.Parameter(
            own.name, inspect.Parameter.KEYWORD_ONLY, default=0, annotation=own.type
        )
    return named, False


def _paths_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for own in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(own)
    elif isinstance(value, str) and any(map(str.isalnum, value)) and os.path.exists(value):  # noqa: PTH110
        yield value


def _attribute(owner: object, name: str) -> Any:
    if not hasattr(owner, name):
        raise InputError(f"a {type(owner).__name__} has no part called {name!r}")
    return getattr(owner, name)
