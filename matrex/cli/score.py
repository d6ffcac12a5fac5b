import json
from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option

from matrex.cli import options


def score(
    hypotheses: Annotated[str, Argument(metavar="HYP", help="The translations; - is standard input.")],
    references: options.References,
    language: Annotated[
        str | None,
        Option(
            "--language", "--target-lang", metavar="CODE", help="By default, from file names or the script."
        ),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The translations' column, if they are in a table.")
    ] = None,
    ref_column: Annotated[
        str | None, Option(metavar="NAME", help="The references' column. By default, the same.")
    ] = None,
    tokenized: options.Tokenized = False,
    metric: Annotated[
        list[str] | None,
        Option("--metric", "-m", metavar="NAME", help="bleu, chrf or ter; repeat for more. By default, all."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    interval: Annotated[bool, Option("--interval", help="Add 95% bootstrap intervals.")] = False,
    run: Annotated[
        list[str] | None, Option(metavar="FILE", help="Another tuning run of HYP's system; repeat for more.")
    ] = None,
    baseline: Annotated[
        list[str] | None, Option(metavar="FILE", help="A system to test HYP against; repeat for more runs.")
    ] = None,
    trials: Annotated[int, Option(min=1, metavar="N", help="For intervals and p-values.")] = 10_000,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the trials.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Write one JSON object.")] = False,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Score translations against references: BLEU, chrF and TER, and their significance."""
    from matrex_core.corpus.files import check_output, write_lines
    from matrex_core.corpus.readers import read_sides
    from matrex_core.metrics import scores, significance

    systems = {"baseline": baseline or [], "system": [hypotheses, *(run or [])]}
    paths = [*systems["system"], *systems["baseline"]]
    check_output(output, [*paths, *references])
    read = read_sides(
        paths, references, language=language, encoding=encoding, column=column, reference_column=ref_column
    )
    sides, wanted = dict(zip(paths, read, strict=False)), read[len(paths) :]
    settings: dict[str, Any] = {
        "language": language,
        "tokenized": tokenized,
        "metrics": metric or scores.METRICS,
        "lowercase": lowercase,
    }
    results: Mapping[str, object]
    if interval or run or baseline:
        runs = {name: [sides[path] for path in own] for name, own in systems.items() if own}
        results = compared = significance.compare(runs, wanted, trials=trials, seed=seed, **settings)
        lines = []
        for name, estimate in compared["system"].items():
            lines += [
                f"{name}|{estimate.signature}",
                *(f"  {system:8}  {compared[system][name]}" for system in runs),
            ]
    else:
        results = scores.score(sides[hypotheses], wanted, **settings)
        lines = list(map(str, results.values()))
    write_lines([json.dumps(results, indent=2, default=vars)] if as_json else lines, output)
