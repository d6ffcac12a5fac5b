from typing import TYPE_CHECKING, Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import tokenizer_named

if TYPE_CHECKING:
    from matrex_core.text.pipeline import TextPipeline

_Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="Use the rules that this model learned.")
]
_Target = Annotated[bool, Option("--target", help="With --model: the text is in its target language.")]


def tokenize(
    file: options.Input = "-",
    language: options.Language = None,
    model: _Model = None,
    target: _Target = False,
    subwords: Annotated[
        int | None, Option(min=1, metavar="N", help="Learn up to N subwords from the input, and use them.")
    ] = None,
    tokenizer: options.Tokenizer = None,
    plain: Annotated[
        bool, Option("--plain", help="Leave out the marks that record unusual spacing.")
    ] = False,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Split text into tokens. With --model, truecase them too, as the model sees them."""
    from matrex_core.text.marks import without_marks
    from matrex_core.text.pipeline import tokenize

    text = _read(file, language, encoding, output, model, target)
    if model is None:
        tokens = mx.Side.from_lines(
            tokenize(
                text,
                tokenizer=tokenizer_named(f"subwords:{subwords}" if subwords else tokenizer, text.language),
            )
        )
    elif subwords or tokenizer:
        raise mx.InputError("a model has its own tokeniser; drop --subwords and --tokenizer")
    else:
        pipeline = _saved(model, target)
        split = pipeline.split(text)
        tokens = pipeline.as_target(split) if target else pipeline.as_source(split)[0]
    mx.write_lines((tokens.map_words(without_marks) if plain else tokens).lines(), output)


def detokenize(
    file: options.Input = "-",
    language: options.Language = None,
    model: _Model = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Join tokens into text. With --model, they are its target's, and sentences get their capitals."""
    from matrex_core.text.pipeline import detokenize

    tokens = _read(file, language, encoding, output, model)
    mx.write_lines(_saved(model, target=True).restore(tokens) if model else detokenize(tokens), output)


def truecase(
    file: options.Input = "-",
    language: options.Language = None,
    model: _Model = None,
    target: _Target = False,
    train: Annotated[
        str | None, Option(metavar="FILE", help="Learn case from this text. By default, from the input.")
    ] = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Take away the capitals that only the start of a sentence, ALL CAPS or Title Case gave."""
    from matrex_core.text.pipeline import TextPipeline

    mx.check_output(output, [train])
    text = _read(file, language, encoding, output, model, target)
    if model and train:
        raise mx.InputError("give --model or --train, not both")
    if model:
        pipeline = _saved(model, target)
    else:
        sample = mx.read_side(train, language=text.language, encoding=encoding) if train else text
        pipeline = TextPipeline.learn(sample)[0]
    mx.write_lines(pipeline.truecase(text), output)


def _read(
    file: str, language: str | None, encoding: str, output: str, model: str | None, target: bool = False
) -> "mx.Side":
    if target and not model:
        raise mx.InputError("--target chooses a side of a model; give --model too")
    if language and model:
        raise mx.InputError("give --model or --language, not both: a model knows its languages")
    mx.check_output(output, [file, model])
    return mx.read_side(file, language=language, encoding=encoding)


def _saved(model: str, target: bool) -> "TextPipeline":
    from matrex_core.text.model import load_text_model

    rules = load_text_model(model)
    pipeline = rules.target if target else rules.source
    if pipeline is None:
        raise mx.InputError(f"{model} was trained with --tokenized, so it has no rules for raw text")
    return pipeline
