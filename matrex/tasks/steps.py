"""Runs calls, and keeps each finished step in a folder named by its key."""

import inspect
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from matrex.tasks.calls import MODEL_FOLDER, STEPS, Call, File
from matrex_core.corpus.files import open_output
from matrex_core.errors import MatrexError, ModelError
from matrex_core.progress import log
from matrex_core.stored import load_value, save_value

_RECORD = "step.json"  # Written last: a step without one is unfinished.


class Record(msgspec.Struct):
    label: str
    seconds: float = 0.0  # Its own, without those of the steps that it used.
    used: list[str] = []
    stored: bool = False


class Steps:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fresh: set[str] = set()  # The steps that ran this time.
        self._values: dict[str, Any] = {}
        self._running = [Record("")]

    def value(self, given: Any, own: str = "") -> Any:
        """With the result of each call in place of the call."""
        if isinstance(given, Call):
            if given.label:
                return self._step(given.key, given.label, lambda: self._prepared(given))
            return self._prepared(given)()
        if isinstance(given, dict):
            return {name: self.value(value, own) for name, value in given.items()}
        if isinstance(given, list):
            return [self.value(value, own) for value in given]
        if isinstance(given, File):
            return str(given.path)
        return self if given is STEPS else self.folder / own / "model" if given is MODEL_FOLDER else given

    def within(self, key: str, name: str, work: Callable[[], Any]) -> Any:
        """A step that is known only once another is under way."""
        return self._step(key, f"{self._running[-1].label.rpartition(': ')[0]}: {name}", lambda: work)

    def is_stored(self, key: str) -> bool:
        return getattr(self._record(key), "stored", False)

    def release(self) -> None:
        """Forget results that are on disk, so that memory does not grow with the number of systems."""
        self._values = {key: value for key, value in self._values.items() if not self.is_stored(key)}

    def records(self) -> dict[str, Record]:
        """Of every step that the results rest on, each after those that it used."""
        found: dict[str, Record] = {}

        def visit(keys: Iterable[str]) -> None:
            for key in keys:
                if key not in found and (record := self._record(key)):
                    visit(record.used)
                    found[key] = record

        visit(self._running[0].used)
        return found

    def unused(self) -> list[Path]:
        used = self.records()
        return [folder for folder in self.folder.glob("?" * 24) if folder.name not in used]

    def prune(self) -> None:
        for folder in self.unused():
            (folder / _RECORD).unlink(missing_ok=True)
            shutil.rmtree(folder)

    def _prepared(self, call: Call) -> Callable[[], Any]:
        named, parameters = self.value(call.arguments, call.key), inspect.signature(call.function).parameters
        ordered = []
        for name, parameter in parameters.items():
            if parameter.kind == parameter.VAR_POSITIONAL and name in named:
                before = list(parameters.values())[: list(parameters).index(name)]
                ordered = [*(named.pop(own.name, own.default) for own in before), *named.pop(name)]
        return lambda: call.function(*ordered, **named)

    def _step(self, key: str, label: str, prepare: Callable[[], Callable[[], Any]]) -> Any:
        self._running[-1].used.append(key)
        if key not in self._values:
            (self.folder / key).mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / key / ".lock"):  # Another worker may be at it.
                with suppress(ModelError):  # It has been damaged since.
                    if self.is_stored(key):
                        self._values[key] = load_value(self.folder / key / "value")
                if key not in self._values:
                    self._values[key] = self._run(key, Record(label), prepare)
        return self._values[key]

    def _run(self, key: str, record: Record, prepare: Callable[[], Callable[[], Any]]) -> Any:
        outer, began = self._running[-1], time.perf_counter()
        self._running.append(record)
        try:
            work = prepare()
            log.info(f"[{record.label}]")
            try:
                value = work()
            except MatrexError as error:
                raise type(error)(f"{record.label}: {error}") from error
        finally:
            self._running.pop()
        value, record.stored = save_value(value, self.folder / key / "value")
        taken = time.perf_counter() - began
        record.seconds += taken
        outer.seconds -= taken
        with open_output(self.folder / key / _RECORD) as file:
            file.write(msgspec.json.encode(record))
        self.fresh.add(key)
        return value

    def _record(self, key: str) -> Record | None:
        try:
            return msgspec.json.decode((self.folder / key / _RECORD).read_bytes(), type=Record)
        except (FileNotFoundError, msgspec.DecodeError):
            return None
