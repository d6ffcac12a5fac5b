"""A task as its TOML file has it, with variables filled in and what it extends merged."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from matrex_core.corpus.files import FilePath, read_lines
from matrex_core.errors import InputError
from matrex_core.metrics.scores import METRICS

NAMED = "data", "parts", "systems"  # What "@name" can refer to.
SECTIONS = (*NAMED, "tests", "tables")
_SETTINGS = {"title": "", "notes": "", "runs": 1, "seed": 1, "trials": 10_000, "metrics": list(METRICS)}
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "a table", bool: "true or false"}
_VARIABLE = re.compile(r"\$\{([^{}]*)\}")


@dataclass(frozen=True)
class Place:
    """Where something stands in a task, for error messages."""

    path: Path
    lines: list[str] = field(repr=False)
    section: str = ""
    name: str = ""

    def error(self, word: object, cause: str) -> InputError:
        """tomllib keeps no positions, so the line is the first with `word` under the table's header."""
        header = re.compile(rf"\s*\[\s*{self.section}\s*\.\s*[\"']?{re.escape(self.name)}[\"']?\s*[].]")
        start = next((at for at, line in enumerate(self.lines) if header.match(line)), 0)
        whole = re.compile(rf"[^#]*(?<!\w){re.escape(str(word))}(?!\w)")
        line = next((at for at in range(start, len(self.lines)) if whole.match(self.lines[at])), start)
        table = f"in [{self.section}.{self.name}], " if self.name else ""
        return InputError(f"{self.path}, line {line + 1}: {table}{cause}")

    def require_known(self, kind: str, name: str, choices: Collection[str]) -> None:
        if name not in choices:
            close = get_close_matches(name, list(choices), 1)
            advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices) or 'none'}"
            raise self.error(name, f"there is no {kind} called {name!r}; {advice}")

    def require_kinds(self, table: Mapping[str, Any], examples: Mapping[str, Any]) -> None:
        """Each key is one of the examples', with a value of the same type. An example of None takes any."""
        for key, value in table.items():
            self.require_known("setting", key, examples)
            if examples[key] is not None and type(value) is not type(examples[key]):
                raise self.error(key, f"{key} must be {_KINDS[type(examples[key])]}, not {value!r}")


@dataclass(frozen=True)
class Entry:
    place: Place
    table: dict[str, Any]


@dataclass(frozen=True)
class Task:
    place: Place
    settings: dict[str, Any]
    sections: dict[str, dict[str, Entry]]


def read_task(path: FilePath, variables: Mapping[str, str]) -> Task:
    files = _with_extended(Path(path), [])
    top, values = (
        files[-1][0],
        {name: value for _, own in files for name, value in own.get("variables", {}).items()},
    )
    for name, value in variables.items():
        top.require_known("variable", name, values)
        values[name] = value if isinstance(values[name], str) else _typed(name, value)
    settings, sections = dict(_SETTINGS), {section: dict[str, Entry]() for section in SECTIONS}
    for place, content in files:
        settings |= {key: _filled(content[key], values, place) for key in _SETTINGS if key in content}
        for section, entries in sections.items():
            for name, table in content.get(section, {}).items():
                own = Place(place.path, place.lines, section, name)
                if table is False:
                    own.require_known("entry to leave out", name, entries)
                    del entries[name]
                elif isinstance(table, dict):
                    entries[name] = Entry(own, _inherited(_filled(table, values, own), entries, own))
                else:
                    raise place.error(
                        name,
                        f"{name} stands under [{section}], which holds only tables such as [{section}.name]",
                    )
    return Task(top, settings, sections)


def _with_extended(path: Path, later: list[Path]) -> list[tuple[Place, dict[str, Any]]]:
    place = Place(path, read_lines(path))
    try:
        content = tomllib.loads("\n".join(place.lines))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    place.require_kinds(
        content, _SETTINGS | {"extends": ""} | {name: {} for name in ("variables", *SECTIONS)}
    )
    if "extends" not in content:
        return [(place, content)]
    if path.resolve() in later:
        raise place.error("extends", "the task extends itself")
    return [*_with_extended(path.parent / content["extends"], [*later, path.resolve()]), (place, content)]


def _typed(name: str, value: object) -> Any:
    try:
        return tomllib.loads(f"value = {value}")["value"] if isinstance(value, str) else value
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"the variable {name} takes a TOML value such as 3, true or [1, 2], not {value!r}"
        ) from error


def _filled(value: Any, variables: Mapping[str, Any], place: Place) -> Any:
    if isinstance(value, dict):
        return {key: _filled(own, variables, place) for key, own in value.items()}
    if isinstance(value, list):
        return [_filled(own, variables, place) for own in value]
    if not isinstance(value, str):
        return value
    for name in _VARIABLE.findall(value):
        place.require_known("variable", name, variables)
    if whole := _VARIABLE.fullmatch(value):
        return variables[whole[1]]
    return _VARIABLE.sub(lambda found: str(variables[found[1]]), value)


def _inherited(table: dict[str, Any], earlier: Mapping[str, Entry], place: Place) -> dict[str, Any]:
    if "like" not in table:
        return table
    model = str(table.pop("like"))
    place.require_known("earlier entry", model, earlier)
    return {key: value for key, value in earlier[model].table.items() if key != "note"} | table
