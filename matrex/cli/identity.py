"""A digest of all that a command's result depends on: its options, the files that they name, and our code."""

import os
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

from matrex.tasks.calls import File, digest
from matrex.tasks.code import our_digest


def identity_of(options: dict[str, Any]) -> str | None:
    """None if an input is a stream, which cannot be read twice."""
    streams = []

    def known(value: Any) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            value = list(asdict(value).values())
        if isinstance(value, list | tuple):
            return list(map(known, value))
        if not isinstance(value, str) or not (value == "-" or os.path.exists(value)):  # noqa: PTH110
            return value
        if value == "-" or not (Path(value).is_file() or Path(value).is_dir()):
            streams.append(value)
        return [value, File(Path(value))]

    described = {name: known(value) for name, value in options.items()}
    return None if streams else digest([our_digest(), described])
