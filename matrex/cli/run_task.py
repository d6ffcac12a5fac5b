from typing import Annotated

from typer import Argument, Option

import matrex as mx
from matrex.cli.option_groups import with_option_groups
from matrex.cli.resources import Resources


@with_option_groups
def run(
    task: Annotated[str, Argument(metavar="TASK.toml", help="Data, systems and test conditions.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="DIR", help="For report.html, results.json and finished steps.")
    ],
    data: Annotated[
        str | None, Option(metavar="DIR", help="Where the task's files are. By default, beside it.")
    ] = None,
    variables: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a variable of the task; repeat.")
    ] = None,
    runs: Annotated[
        int | None, Option(min=1, metavar="N", help="How many tuning runs, not the task's.")
    ] = None,
    save: Annotated[
        list[str] | None, Option(metavar="SYSTEM", help="Save its first run under DIR/models; repeat.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only look for mistakes and missing files.")] = False,
    prune: Annotated[
        bool, Option("--prune", help="Delete the stored steps that this run does not use.")
    ] = False,
    *,
    resources: Resources,
) -> None:
    """Train a task's systems, test them, and write a report. Finished steps are reused."""
    from matrex.tasks.plan import plan_task
    from matrex.tasks.summary import summary_lines

    if wrong := next((given for given in variables or () if "=" not in given), None):
        raise mx.InputError(f"--set takes NAME=VALUE, not {wrong!r}")
    changes = dict(given.split("=", 1) for given in variables or ())
    if check:
        plan = plan_task(task, data, changes, runs)
        return mx.write_lines([f"Systems: {len(plan.systems)}. Tests: {len(plan.tests)}. No mistake found."])
    with resources.used_for(output):
        results = mx.run_task(
            task, output, data=data, variables=changes, runs=runs, save=save or (), prune=prune
        )
    mx.write_lines(summary_lines(results))
