"""Run a task from its file to its report."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from matrex.tasks.calls import Call
from matrex.tasks.distribution import translate_on_cluster
from matrex.tasks.evaluation import Result, checking, describe, evaluate
from matrex.tasks.plan import Plan, plan_task
from matrex.tasks.report.page import write_report
from matrex.tasks.steps import Steps
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.errors import InputError, require_choice
from matrex_core.parallel import cluster, use_threads
from matrex_core.progress import log, notice
from matrex_core.spill import use_scratch

_MARK = ".matrex-task"


def run_task(
    task: FilePath,
    output: FilePath,
    *,
    data: FilePath | None = None,
    variables: Mapping[str, Any] | None = None,
    runs: int | None = None,
    save: Sequence[str] = (),
    prune: bool = False,
    threads: int | None = None,
) -> Result:
    """Write report.html, results.json and the translations into the folder `output`, and return the results.

    Files are looked for in `data`, or else beside the task. The systems named in `save` are saved as models.
    """
    plan, folder = plan_task(task, data, variables or {}, runs), Path(output)
    replan = partial(plan_task, Path(task).absolute(), data and Path(data).absolute(), variables or {}, runs)
    for name in save:
        require_choice("system", name, plan.systems)
    if folder.exists() and not (folder / _MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds other files and is no task's output; choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    steps = Steps(folder.absolute() / "steps")
    try:
        with FileLock(folder / ".lock", blocking=False), use_threads(threads), use_scratch(folder):
            results = _results(plan, replan, steps, folder / "translations")
            write_lines([json.dumps(results, ensure_ascii=False, indent=1)], folder / "results.json")
            write_report(results, folder / "report.html")
            for name in save:
                steps.value(plan.systems[name][0]).save(folder / "models" / _file_name(name))
            if prune:
                steps.prune()
            elif unused := len(steps.unused()):
                notice(f"{unused:,} stored steps are not used any more; --prune deletes them.")
    except Timeout as error:
        raise InputError(f"another run is writing to {folder}") from error
    log.info(
        f"Ran {len(steps.fresh):,} of {len(results['steps']):,} steps. The report is {folder / 'report.html'}"
    )
    return results


def _results(plan: Plan, replan: Callable[[], Plan], steps: Steps, translations: Path) -> Result:
    settings, sections = plan.task.settings, plan.task.sections
    # First, so that a fault in any file shows before the long work.
    data = {
        name: steps.value(Call(describe, {"data": call}, f"{name}: count"))
        for name, call in plan.data.items()
    }
    steps.value([checking(*test) for test in plan.tests.items()])
    if cluster.get():
        translate_on_cluster(plan, replan, steps)
    tests, written = [], set()
    for name, test in plan.tests.items():
        result, outputs = evaluate(name, test, settings, steps)
        tests.append(result)
        (translations / _file_name(name)).mkdir(parents=True, exist_ok=True)
        for system, runs in outputs.items():
            for number, lines in enumerate(runs, 1):
                written.add(path := translations / _file_name(name) / f"{_file_name(system)}.run{number}.txt")
                write_lines(lines, path)
    for outdated in set(translations.glob("*/*.run*.txt")) - written:
        outdated.unlink()
    tables = [
        {
            "name": name,
            "note": sections["tables"][name].table.get("note", ""),
            "rows": steps.value(Call(_rows, {"table": call}, f"{name}: table")),
        }
        for name, call in plan.tables.items()
    ]
    return {
        "title": settings["title"] or plan.task.place.path.stem,
        "notes": settings["notes"],
        "trials": settings["trials"],
        "data": data,
        "systems": {name: sections["systems"][name].table.get("note", "") for name in plan.systems},
        "skipped": plan.skipped,
        "tests": tests,
        "tables": tables,
        "steps": [
            {"name": record.label, "seconds": round(record.seconds, 3), "reused": key not in steps.fresh}
            for key, record in steps.records().items()
        ],
    }


def _rows(table: Iterable[Any]) -> list[Result]:
    def cells(row: Any) -> Result:
        if is_dataclass(row) and not isinstance(row, type):
            row = asdict(row)
        row = row._asdict() if hasattr(row, "_asdict") else row
        if not isinstance(row, Mapping):
            raise InputError("a table is a list of rows, each a dictionary, a named tuple or a dataclass")
        plain = {str(name): own.item() if isinstance(own, np.generic) else own for name, own in row.items()}
        return {name: own if isinstance(own, int | float | None) else str(own) for name, own in plain.items()}

    return list(map(cells, table if isinstance(table, list) else [table]))


def _file_name(name: str) -> str:
    return "".join(
        letter if letter.isalnum() or letter in " +,-_()" else f"%{ord(letter):02X}" for letter in name
    )
