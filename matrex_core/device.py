"""Where PyTorch works, and in which precision. Importing this module needs the `neural` extra."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from matrex_core.errors import InputError
from matrex_core.parallel import thread_count


def choose_device(name: str | None = None) -> torch.device:
    """The device that is named here or in MATREX_DEVICE; otherwise a GPU if there is one."""
    name = name or os.environ.get("MATREX_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return torch.device("cpu")
    if not (named := re.fullmatch(r"cuda(?::([0-9]+))?", name)):
        raise InputError(f"the device must be cpu, cuda or cuda:N, not {name!r}")
    index = int(named[1] or os.environ.get("LOCAL_RANK", 0))  # torchrun numbers a machine's processes.
    if index >= (found := torch.cuda.device_count()):
        raise InputError(f"there is no device cuda:{index}: PyTorch finds {found} GPUs here")
    return torch.device("cuda", index)


def training_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it. Emulating it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, training_precision(device) == torch.bfloat16)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{torch.get_num_threads()} CPU thread{'s' * (torch.get_num_threads() > 1)}"


@contextmanager
def torch_threads() -> Iterator[None]:
    """Run the block's PyTorch work on `thread_count()` threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count())
    try:
        yield
    finally:
        torch.set_num_threads(before)
