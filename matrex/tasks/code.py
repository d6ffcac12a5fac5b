"""The functions and classes that a task names, and digests of their code."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from functools import cache, reduce
from importlib import import_module, invalidate_caches, metadata
from importlib.util import find_spec
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

import matrex
from matrex.tasks.task_file import Place

_PACKAGES = "matrex_core", "alignment", "phrase_tables", "decoder_bridge", "matrex"
_WITHOUT_EFFECT = {"__pycache__", "cli", "serving", "report"}  # On any step's result.
_LIBRARIES = "numpy", "numba", "sacrebleu", "sentencepiece", "rjieba", "opencc", "scikit-learn"
_local_modules: set[str] = set()
_local_folders: list[str] = []


@cache
def our_digest() -> str:
    folders = [Path(str(import_module(name).__file__)).parent for name in _PACKAGES]
    files = (
        file
        for folder in folders
        for file in sorted(folder.rglob("*.*"))
        if _WITHOUT_EFFECT.isdisjoint(file.relative_to(folder).parts)
    )
    return _digest(files) + "".join(map(metadata.version, _LIBRARIES))


class Code:
    """Make one for each run of a task: it imports the modules beside the task anew."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        for name in _local_modules:
            sys.modules.pop(name, None)
        sys.path[:] = [folder for folder in sys.path if folder not in _local_folders]
        _local_modules.clear()
        _local_folders.clear()
        invalidate_caches()

    def find(self, name: str, place: Place) -> tuple[Callable[..., Any], str]:
        """`name` is one of matrex's, or module:name. The digest is of code that is not ours."""
        module, _, path = name.rpartition(":")
        if module and module not in self._digests:
            self._digests[module] = _import(module.removesuffix(".py"), place)

        def member(owner: object, part: str) -> Any:
            place.require_known("function or class", part, [own for own in dir(owner) if own[0] != "_"])
            return getattr(owner, part)

        found = reduce(member, path.split("."), sys.modules[module.removesuffix(".py")] if module else matrex)
        if not callable(found):
            raise place.error(name, f"{name} is no function or class")
        return found, self._digests.get(module, "")


def _import(module: str, place: Place) -> str:
    folder, top = place.path.resolve().parent, module.partition(".")[0]
    if not all(map(str.isidentifier, module.split("."))):
        raise place.error(module, f"{module!r} is no name of a module; write it as in an import statement")
    finder = ModuleFinder([str(folder)])
    try:
        finder.import_hook(module)
    except ImportError:
        return _import_installed(module, place)
    except SyntaxError as error:
        raise place.error(module, f"{error.filename}, line {error.lineno}: {error.msg}") from error
    local = {name: Path(own.__file__) for name, own in finder.modules.items() if own.__file__}  # type: ignore[attr-defined]
    # Last, so that a file beside the task hides no library. Python's bytecode cache can miss a quick edit.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _local_folders.append(str(folder))
    wrote, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if not (spec := find_spec(top)) or Path(str(spec.origin)).resolve() != local[top]:
            raise place.error(module, f"another module called {top} hides {local[top]}; rename that file")
        for name in local.keys() - _local_modules:
            if getattr(sys.modules.get(name), "__file__", None) == str(local[name]):
                del sys.modules[name]
        _local_modules.update(name for name in local if name not in sys.modules)
        import_module(module)
    finally:
        sys.dont_write_bytecode = wrote
    return _digest(sorted(local.values()))


def _import_installed(module: str, place: Place) -> str:
    try:
        import_module(module)
    except ModuleNotFoundError as error:
        raise place.error(module, f"there is no module {error.name}, beside the task or installed") from error
    top = sys.modules[module.partition(".")[0]]
    files = [file for folder in getattr(top, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    return _digest(files or map(Path, filter(None, [getattr(top, "__file__", None)])))


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()
