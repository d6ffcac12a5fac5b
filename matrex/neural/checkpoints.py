"""The files of a training run. They lie beside the model's folder, which is written only at the end."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
from torch import Tensor

from matrex.neural.curves import plot_curves
from matrex.neural.history import History
from matrex_core.corpus.files import FilePath, check_output
from matrex_core.errors import ModelError, require_extra
from matrex_core.storage import MANIFEST, Bundle, check_destination, load_bundle, save_bundle, verify

_KIND = "neural-checkpoint"
_STATE = "state.safetensors"
_REMEDY = "discard it with --restart (in Python, restart=True)"


class Checkpoints:
    def __init__(self, model: FilePath, identity: dict[str, Any]) -> None:
        """`identity` holds, by name, everything that must be the same for a run to be resumed."""
        require_extra("neural", "matplotlib")
        self.folder = Path(f"{Path(model).resolve()}.checkpoint")
        self.plot = Path(f"{Path(model).resolve()}.curves.png")
        self._identity = identity
        check_destination(self.folder)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        check_output(self.plot)

    def load(self, *, restart: bool) -> tuple[History, dict[str, Tensor]] | None:
        if not (self.folder / MANIFEST).exists():
            return None
        try:
            if not restart:
                verify(self.folder)
            bundle = load_bundle(self.folder)
        except ModelError as error:
            if restart:
                return None
            raise ModelError(f"cannot resume from {self.folder}: {error}; {_REMEDY}") from error
        if bundle.kind != _KIND:
            raise ModelError(f"{self.folder} is needed for checkpoints but holds a model; move it")
        if restart:
            return None
        stored = bundle.settings["identity"]
        if changed := [name for name, value in self._identity.items() if stored.get(name) != value]:
            raise ModelError(
                f"{self.folder} holds an unfinished run that differs in {', '.join(changed)}; "
                f"repeat its command to resume it, or {_REMEDY}"
            )
        return msgspec.convert(bundle.settings["history"], History), safetensors.torch.load(
            bundle.blobs[_STATE]
        )

    def save(self, history: History, state: dict[str, Tensor]) -> None:
        blob = safetensors.torch.save({name: values.cpu() for name, values in state.items()})
        settings = {"identity": self._identity, "history": asdict(history)}
        save_bundle(Bundle(_KIND, settings, blobs={_STATE: blob}), self.folder)
        plot_curves(history.validations, self.plot)

    def finish(self, history: History) -> None:
        """Call it once the model is saved."""
        (self.folder / MANIFEST).unlink(missing_ok=True)  # First, so that a kill leaves no half of one.
        shutil.rmtree(self.folder, ignore_errors=True)
        plot_curves(history.validations, self.plot)
