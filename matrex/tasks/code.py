"""The functions and classes that a task names, and digests of their code."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Callable, Iterable
from functools import cache, reduce
from importlib import import_module, invalidate_caches, metadata
from pathlib import Path
from typing import Any

import matrex
from matrex.tasks.task_file import Place
from matrex_core.stored import PACKAGES

_WITHOUT_EFFECT = {"__pycache__", "cli", "serving", "report"}  # On any step's result.
_LIBRARIES = (
    "numpy",
    "numba",
    "sacrebleu",
    "sentencepiece",
    "rjieba",
    "opencc",
    "scikit-learn",
    "regex",
    "torch",
    "transformers",
    "stanza",
    "pillow",
)
_local_modules: set[str] = set()
_local_folders: list[str] = []


@cache
def our_digest() -> str:
    folders = [Path(str(import_module(name).__file__)).parent for name in PACKAGES]
    files = (
        file
        for folder in folders
        for file in sorted(folder.rglob("*.*"))
        if _WITHOUT_EFFECT.isdisjoint(file.relative_to(folder).parts)
    )
    return _digest(files) + "".join(map(_version, _LIBRARIES))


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
    """The digest of the module, and of all that it imports from outside Python's library folders."""
    folder = place.path.resolve().parent
    if not all(map(str.isidentifier, module.split("."))):
        raise place.error(module, f"{module!r} is no name of a module; write it as in an import statement")
    if str(folder) not in sys.path:  # Last, so that a file beside the task hides no library.
        sys.path.append(str(folder))
        _local_folders.append(str(folder))
    before, wrote = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # Python's cache of it can miss a quick edit.
    try:
        beside = _sources(module, [folder])
        for name in beside.keys() - _local_modules:
            if getattr(sys.modules.get(name), "__file__", None) == str(beside[name]):
                before.discard(sys.modules.pop(name).__name__)
        loaded = import_module(module)
        sources = _sources(module, [folder, *(own for own in map(Path, sys.path) if not _is_library(own))])
    except ModuleNotFoundError as error:
        raise place.error(module, f"there is no module {error.name}, beside the task or installed") from error
    except SyntaxError as error:
        raise place.error(module, f"{error.filename}, line {error.lineno}: {error.msg}") from error
    finally:
        sys.dont_write_bytecode = wrote
    if module in beside and loaded.__file__ != str(beside[module]):
        raise place.error(module, f"another module of that name hides {beside[module]}; rename that file")
    _local_modules.update(
        name for name in sys.modules.keys() - before if name in sources or module.startswith(f"{name}.")
    )
    top = sys.modules[module.partition(".")[0]]
    package = [file for own in getattr(top, "__path__", ()) for file in sorted(Path(own).rglob("*.py"))]
    return _digest(
        sorted(sources.values()) or package or map(Path, filter(None, [getattr(top, "__file__", None)]))
    )


def _is_library(folder: Path) -> bool:
    return "site-packages" in folder.parts or folder.is_relative_to(sysconfig.get_path("stdlib"))


def _sources(module: str, folders: list[Path]) -> dict[str, Path]:
    """By the import statements, so that those inside functions count too."""
    found, waiting = dict[str, Path](), [module]
    while waiting:
        parts = (name := waiting.pop()).split(".")
        if name in found or parts[0] in PACKAGES or not all(parts):
            continue
        waiting.append(".".join(parts[:-1]))
        files = (
            Path(f"{folder.joinpath(*parts)}{end}") for folder in folders for end in ("/__init__.py", ".py")
        )
        if file := next(filter(Path.is_file, files), None):
            found[name], package = file, [*parts, "__init__"] if file.stem == "__init__" else parts
            for node in ast.walk(ast.parse(file.read_bytes(), file)):
                if isinstance(node, ast.Import):
                    waiting += (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    base = [*package[: -node.level], *filter(None, [node.module])]
                    waiting += (".".join([*base, alias.name]) for alias in node.names)
    return found


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return ""


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()
