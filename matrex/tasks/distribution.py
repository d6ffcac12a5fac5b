"""A task's independent steps on a cluster. Workers share the folder of steps, and its locks."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from matrex.tasks.calls import Call
from matrex.tasks.evaluation import translations
from matrex.tasks.plan import Plan
from matrex.tasks.steps import Steps
from matrex_core.errors import InputError
from matrex_core.parallel import shard_map

_planning = threading.Lock()  # It imports the task's modules, and a worker may have several threads.


def translate_on_cluster(plan: Plan, replan: Callable[[], Plan], steps: Steps) -> None:
    """Each translation, with the training that it needs. Calls hold users' code, so workers plan anew."""
    waiting = [key for key in _translations(plan) if not steps.is_stored(key)]
    for fresh in shard_map(_Job(replan, steps.folder), waiting):
        steps.fresh |= fresh


def _translations(plan: Plan) -> dict[str, Call]:
    """Every system's first run comes first, since later ones would only wait for it."""
    systems = (runs for name, test in plan.tests.items() for runs in translations(name, test).values())
    return {call.key: call for call in chain.from_iterable(zip_longest(*systems)) if call}


@dataclass
class _Job:
    replan: Callable[[], Plan]
    folder: Path
    calls: dict[str, Call] | None = None

    def __call__(self, key: str) -> set[str]:
        with _planning:
            self.calls = self.calls or _translations(self.replan())
        if key not in self.calls:
            raise InputError("a worker has other code or data than this machine; install and share the same")
        steps = Steps(self.folder)
        steps.value(self.calls[key])
        return steps.fresh
