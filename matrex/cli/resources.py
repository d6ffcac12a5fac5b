"""The options that say what a command may use. None of them changes its result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matrex as mx
from matrex.cli import options


@dataclass(frozen=True)
class Resources:
    threads: options.Threads = None
    memory: options.Memory = None
    cluster: options.Cluster = None

    @contextmanager
    def used_for(self, output: str) -> Iterator[None]:
        """Scratch files go beside the output: there is room there, and a model can take them over."""
        place = next(folder for folder in Path(output).absolute().parents if folder.is_dir())
        with (
            mx.use_threads(self.threads),
            mx.use_memory(self.memory),
            mx.use_scratch(None if output == "-" or place.parts[1:2] in (("dev",), ("proc",)) else place),
            mx.use_cluster(self.cluster),
        ):
            yield
