import json
from typing import Annotated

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
    tokenized: options.Tokenized = False,
    metric: Annotated[
        list[str] | None,
        Option("--metric", "-m", metavar="NAME", help="bleu, chrf or ter; repeat for more. By default, all."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    as_json: Annotated[bool, Option("--json", help="Write one JSON object.")] = False,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Score translations against references: BLEU, chrF and TER."""
    from matrex_core.corpus.files import check_output, require_equal_lengths, write_lines
    from matrex_core.corpus.readers import read_side
    from matrex_core.metrics import scores

    paths = [hypotheses, *references]
    check_output(output, paths)
    sides = [read_side(path, encoding=encoding) for path in paths]
    require_equal_lengths(zip(paths, map(len, sides), strict=True))
    results = scores.score(
        sides[0],
        sides[1:],
        language=language,
        tokenized=tokenized,
        metrics=metric or scores.METRICS,
        lowercase=lowercase,
    )
    if as_json:
        write_lines([json.dumps({name: vars(result) for name, result in results.items()}, indent=2)], output)
    else:
        write_lines(map(str, results.values()), output)
