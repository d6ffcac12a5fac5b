from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.resources import Resources

app = Typer(help="N-gram language models.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
@with_option_groups
def train(
    texts: Annotated[list[str], Argument(metavar="TEXT [TEXT ...]", help="One sentence a line.")],
    *,
    order: Annotated[int, Option(metavar="N", help="The longest n-gram.")] = 5,
    raw: options.Raw = False,
    language: options.Language = None,
    resources: Resources,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Estimate a modified Kneser-Ney model, and write it as ARPA."""
    mx.check_output(output, texts)
    with resources.used_for(output):
        text = mx.Side.concatenate(
            [mx.read_side(path, language=language, encoding=encoding) for path in texts]
        )
        mx.write_arpa(mx.train_lm(_tokens(text, raw), order), output)


@app.command()
def perplexity(
    model: Annotated[str, Argument(metavar="LM", help="A language model: ARPA, or KenLM's binary format.")],
    file: options.Input = "-",
    raw: options.Raw = False,
    language: options.Language = None,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Measure how well a model predicts text."""
    text = _tokens(mx.read_side(file, language=language, encoding=encoding), raw)
    with mx.use_threads(threads):
        result = mx.read_lm(model).perplexity(text)
    mx.write_lines(f"{name.replace('_', ' ')}\t{round(value, 4)}" for name, value in result._asdict().items())


def _tokens(text: "mx.Side", raw: bool) -> "mx.Side":
    """Tokenised but not truecased: a truecaser learned from each text would spell the two differently."""
    return mx.Side.from_lines(mx.tokenize(text)) if raw else text
