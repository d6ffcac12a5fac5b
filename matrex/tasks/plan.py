"""Everything that a task will do, with its names, settings and files checked before any of it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from matrex.tasks.calls import Call, File
from matrex.tasks.expressions import Compiler, Scope, Skipped
from matrex.tasks.task_file import Entry, Task, read_task
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.readers import read_side
from matrex_core.corpus.side import Sentences
from matrex_core.errors import InputError, require_range
from matrex_core.metrics.scores import METRICS
from matrex_core.progress import notice

_TEST: dict[str, Any] = {
    "data": None,
    "source": None,
    "wrap": {},
    "systems": [],
    "baseline": "",
    "against": {},
    "note": "",
}
_SCORING = {"tokenized": False, "lowercase": False}


@dataclass(frozen=True)
class Condition:
    note: str
    data: Call
    source: Any  # In place of the data's own, or None.
    systems: dict[str, list[Call]]  # Each system's distinct runs.
    against: dict[str, str]  # The baseline of each system that has one.
    scoring: dict[str, Any]


@dataclass
class Plan:
    task: Task
    data: dict[str, Call] = field(default_factory=dict)
    systems: dict[str, list[Call]] = field(default_factory=dict)
    tests: dict[str, Condition] = field(default_factory=dict)
    tables: dict[str, Call] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # Why each system, test or table is left out.


def plan_task(path: FilePath, data: FilePath | None, variables: Mapping[str, str], runs: int | None) -> Plan:
    task = read_task(path, variables)
    task = replace(task, settings=task.settings | ({} if runs is None else {"runs": runs}))
    _check_settings(task)
    if data is not None and not Path(data).is_dir():
        raise InputError(f"there is no data folder {data}")
    plan, compiler = Plan(task), Compiler(task, Path(path).parent if data is None else Path(data))

    def each(section: str, make: Callable[[Entry], Any]) -> dict[str, Any]:
        made = {}
        for name, entry in task.sections[section].items():
            try:
                made[name] = make(entry)
            except Skipped as cause:
                if section not in ("data", "parts"):
                    plan.skipped[name] = str(cause)
                    notice(f"Leaving out {name}: {cause}.")
        return made

    def all_runs(entry: Entry) -> list[Call]:
        return [compiler.named(entry.place.name, run) for run in range(task.settings["runs"])]

    plan.data = each("data", lambda entry: compiler.named(entry.place.name))
    each("parts", all_runs)
    plan.systems = each("systems", all_runs)
    plan.tests = each("tests", lambda entry: _condition(entry, plan, compiler))
    plan.tables = each("tables", compiler.entry)
    if not plan.tests and not plan.tables:
        raise InputError(f"{path} has nothing to report: it needs a table such as [tests.name]")
    return plan


def _check_settings(task: Task) -> None:
    for name, limits in {"runs": (1, 100), "seed": (0, 2**62), "trials": (1, 1_000_000)}.items():
        try:
            require_range(name, task.settings[name], *limits)
        except InputError as error:
            raise task.place.error(name, str(error)) from error
    for metric in task.settings["metrics"] or [""]:
        task.place.require_known("metric", str(metric), METRICS)


def _condition(entry: Entry, plan: Plan, compiler: Compiler) -> Condition:
    place, table, known = entry.place, entry.table, plan.task.sections["systems"]
    place.require_kinds(table, _TEST | _SCORING)
    if "data" not in table:
        raise place.error(place.name, 'say what to translate, as in data = "@test"')
    if "wrap" in table and "use" not in table["wrap"]:
        raise place.error(
            "wrap", 'wrap is a call, as in { use = "SpeechTranslator", translator = "@system" }'
        )

    def system(name: object) -> str:
        place.require_known("system", str(name).removeprefix("@"), known)
        return str(name).removeprefix("@")

    names = [name for name in map(system, table.get("systems", known)) if name in plan.systems]
    chosen = {system(name): system(other) for name, other in table.get("against", {}).items()}
    baseline = system(table["baseline"]) if "baseline" in table else next(iter(names), None)
    if baseline in plan.skipped:
        baseline = next(iter(names), None)
    for name in (baseline, *chosen.values()):
        if name in plan.systems and name not in names:
            raise place.error(name, f"{name} is a baseline, so it must be one of this test's systems")
    if not names:
        raise Skipped("it has no system to test")
    systems = {}
    for name in names:
        calls = (
            compiler.value(table["wrap"], Scope(place, run, call)) if "wrap" in table else call
            for run, call in enumerate(plan.systems[name])
        )
        systems[name] = list({call.key: call for call in calls}.values())
    against = {
        name: other for name in names if (other := chosen.get(name, baseline)) in names and other != name
    }
    source = compiler.value(table.get("source", False), Scope(place), Sentences | Path | None, "source")
    return Condition(
        table.get("note", ""),
        compiler.value(table["data"], Scope(place), ParallelCorpus, "data"),
        Call(read_side, {"path": source}) if isinstance(source, File) else source,
        systems,
        against,
        {name: table.get(name, default) for name, default in _SCORING.items()},
    )
