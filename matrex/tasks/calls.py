"""A task's work as a graph of calls. A call's key is a digest of its code, its settings and its inputs."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from matrex.tasks.code import our_digest


@dataclass(frozen=True, eq=False)
class Call:
    function: Callable[..., Any]
    arguments: dict[str, Any]  # Calls and files may stand anywhere in them, in lists and tables too.
    label: str = ""  # A call with a label is a step: it is timed, and its result is stored if it can be.
    code: str = ""  # A digest, if the code is not ours.

    @cached_property
    def key(self) -> str:
        name = [getattr(self.function, part, "") for part in ("__module__", "__qualname__")]
        return digest([our_digest(), self.code, name, sorted(self.arguments.items())])


@dataclass(frozen=True, eq=False)
class File:
    path: Path

    @cached_property
    def key(self) -> str:
        """A file's name gives its language and format. A folder may be too large to read on every run."""
        if self.path.is_file():
            with self.path.open("rb") as file:
                return digest([self.path.name, hashlib.file_digest(file, "sha256").hexdigest()])
        found = ((str(file), file.stat()) for file in sorted(self.path.rglob("*")) if file.is_file())
        return digest([(name, status.st_size, status.st_mtime_ns) for name, status in found])


@dataclass(frozen=True)
class Provided:
    """An argument that the runner supplies, and that has no bearing on the result."""

    key: str


STEPS = Provided("steps")  # The store of steps.
MODEL_FOLDER = Provided("folder")  # A place of the step's own, which outlasts a kill.


def digest(value: Any) -> str:
    text = json.dumps(value, default=lambda own: {"@": getattr(own, "key", None) or str(own)})
    return hashlib.sha256(text.encode()).hexdigest()[:24]
