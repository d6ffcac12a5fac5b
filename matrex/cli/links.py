import json
from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options

app = Typer(help="Score and draw word links.", no_args_is_help=True, rich_markup_mode=None)

_Links = Annotated[str, Argument(metavar="LINKS", help="Word links, such as 0-0 2-1.")]
_GOLD_HELP = "Gold links: 0-0 is sure, 0?0 or 0p0 possible."
_From = Annotated[
    int | None, Option(min=1, metavar="N", help="The gold links cover only some lines, from this one on.")
]


@app.command()
def score(
    links: _Links,
    gold: Annotated[str, Argument(metavar="GOLD", help=_GOLD_HELP)],
    text: Annotated[
        tuple[str, str] | None,
        Option(metavar="SRC TGT", help="The tokens, to check that every link fits them."),
    ] = None,
    one_based: options.OneBased = False,
    first_line: _From = None,
    as_json: Annotated[bool, Option("--json", help="Write one JSON object.")] = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Alignment error rate, precision and recall."""
    found, wanted = (
        mx.read_links(links, encoding=encoding),
        mx.read_gold_links(gold, one_based=one_based, encoding=encoding),
    )
    corpus = mx.read_parallel(*text, encoding=encoding) if text else None
    if first_line:
        found, corpus = _gold_part(found, corpus, wanted, first_line)
    result = mx.score_links(found, wanted, corpus)
    mx.write_lines([json.dumps(result._asdict()) if as_json else str(result)])


@app.command()
def show(
    source: Annotated[str, Argument(metavar="SRC", help="Source tokens.")],
    target: Annotated[str, Argument(metavar="TGT", help="Target tokens.")],
    links: _Links,
    gold: Annotated[str | None, Option(metavar="FILE", help=_GOLD_HELP)] = None,
    one_based: options.OneBased = False,
    lines: Annotated[
        str | None, Option(metavar="LIST", help="Such as 3,10-12. By default, the first ten.")
    ] = None,
    encoding: options.Encoding = "utf-8",
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="A .html or .svg picture. By default, text.")
    ] = "-",
) -> None:
    """Draw alignment matrices, gold beside predicted."""
    mx.check_output(output, [source, target, links, gold])
    corpus = mx.read_parallel(source, target, encoding=encoding)
    wanted = mx.read_gold_links(gold, one_based=one_based, encoding=encoding) if gold else None
    rows = _rows(lines, len(corpus)) if lines else range(min(len(corpus), 10))
    mx.draw_links(corpus, mx.read_links(links, encoding=encoding), output, gold=wanted, rows=rows)


def _gold_part(
    links: "mx.Links", corpus: "mx.ParallelCorpus | None", gold: "mx.GoldLinks", first_line: int
) -> "tuple[mx.Links, mx.ParallelCorpus | None]":
    import numpy as np

    rows = np.arange(first_line - 1, first_line - 1 + len(gold))
    if first_line - 1 + len(gold) > len(links):
        raise mx.InputError(
            f"{links.origin} has {len(links):,} lines, too few for {len(gold):,} from line {first_line:,}"
        )
    if corpus is not None and len(corpus) != len(gold):
        links.check(corpus)
        corpus = corpus.select(rows)
    return links.select(rows), corpus


def _rows(listed: str, count: int) -> list[int]:
    rows: list[int] = []
    for part in listed.split(","):
        ends = [end.strip() for end in part.split("-")]
        if (
            len(ends) > 2
            or not all(end.isdecimal() and len(end) < 12 and 1 <= int(end) <= count for end in ends)
            or int(ends[0]) > int(ends[-1])
        ):
            raise mx.InputError(
                f"--lines takes numbers and ranges from 1 to {count:,}, such as 3,10-12, not {part!r}"
            )
        rows += range(int(ends[0]) - 1, int(ends[-1]))
    return rows
