"""The `matrex` command. Command files import the library only when they run, which keeps --help instant."""

import logging
import sys

import typer

from matrex.cli import (
    align,
    back_translate,
    demo,
    extract,
    lm,
    nmt,
    rerank,
    score,
    text,
    train,
    translate,
    tune,
    verify,
)
from matrex_core.errors import MatrexError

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
    (verify.verify,),
):
    for command in commands:
        app.command()(command)
for name, group in {"lm": lm, "nmt": nmt, "rerank": rerank}.items():
    app.add_typer(group.app, name=name)


def main() -> None:
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    log = logging.getLogger("matrex")
    log.setLevel(logging.INFO)
    log.handlers = [_StandardError()]
    try:
        return app(arguments or ["--help"], prog_name="matrex", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message())
    except MatrexError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory")
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        )


def _fail(message: str) -> int:
    print("matrex: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 2


class _StandardError(logging.Handler):
    """Looks the stream up each time, because a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)
