"""The `matrex` command. Command files import the library only when they run, which keeps --help instant."""

import sys

import typer

from matrex.cli import (
    align,
    back_translate,
    clean,
    data,
    demo,
    extract,
    links,
    lm,
    moses,
    nmt,
    parse,
    pivot,
    rerank,
    restore,
    run_task,
    score,
    select,
    serve,
    smooth,
    span_links,
    text,
    train,
    translate,
    tune,
    verify,
)
from matrex.cli.failures import guarded, leave

app = typer.Typer(
    help="MaTrEx: train a translator from parallel text, and translate with it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (
    (demo.demo, train.train, translate.translate, tune.tune, score.score, back_translate.back_translate),
    (text.tokenize, text.truecase, text.detokenize, align.align, align.symmetrize, extract.extract),
    (parse.parse, span_links.subtrees, span_links.chunk, smooth.smooth, select.select, pivot.pivot),
    (restore.speech, verify.verify, data.data, clean.clean, run_task.run, serve.serve),
):
    for command in commands:
        app.command()(command)
for name, group in {
    "links": links,
    "lm": lm,
    "moses": moses,
    "nmt": nmt,
    "rerank": rerank,
    "restore": restore,
}.items():
    app.add_typer(group.app, name=name)


def main() -> None:
    leave(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    return guarded(lambda: app(arguments or ["--help"], prog_name="matrex", standalone_mode=False))
