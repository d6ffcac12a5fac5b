import json
from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.speech_options import UtteranceOptions

app = Typer(help="Restore punctuation and case.", no_args_is_help=True, rich_markup_mode=None)

_Language = Annotated[str | None, Option(metavar="CODE", help="By default, from the file name.")]


@app.command()
def train(
    texts: Annotated[list[str], Argument(metavar="TEXT [TEXT ...]", help="Cased, punctuated text.")],
    output: options.OutputModel,
    method: Annotated[str, Option(metavar="NAME", help="vote, majority, lm or translation.")] = "vote",
    voters: Annotated[
        str, Option(metavar="LIST", help="Those of the vote.")
    ] = "lm,classes,translation,classifier",
    neural: Annotated[
        bool, Option("--neural", help="Add a voter that is fine-tuned from a pretrained encoder.")
    ] = False,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="That encoder: a Hugging Face name or a folder.")
    ] = None,
    epochs: Annotated[int, Option(metavar="N", help="How often it reads the text.")] = 2,
    punctuation: Annotated[bool, Option(help="Restore marks.")] = True,
    case: Annotated[bool, Option(help="Restore capitals.")] = True,
    language: _Language = None,
    seed: options.Seed = 1,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Learn to restore text like this."""
    mx.check_destination(output)
    text = mx.Side.concatenate([mx.read_side(path, language=language, encoding=encoding) for path in texts])
    names = [*dict.fromkeys([*map(str.strip, voters.split(",")), *["neural"] * bool(neural or encoder)])]
    mx.train_restorer(
        text,
        punctuation=punctuation,
        case=case,
        method=method,
        voters=names,
        encoder=encoder,
        epochs=epochs,
        seed=seed,
        threads=threads,
    ).save(output)


@app.command()
@with_option_groups
def apply(
    model: options.Model,
    file: options.Input = "-",
    *,
    transcript: UtteranceOptions,
    continuous: Annotated[
        bool, Option("--continuous", help="Sentences run on from line to line, as in subtitles.")
    ] = False,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Add marks and capitals, one line out for each line in."""
    mx.check_output(output, [file, model])
    restorer = mx.load_restorer(model)
    given = transcript.read(file, restorer.language, encoding)
    restored = restorer.restore(given.texts, continuous=continuous or given.format == "srt", threads=threads)
    given.write(restored, output)


@app.command()
def strip(
    file: options.Input = "-",
    language: _Language = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Take marks and capitals away, to make a test."""
    mx.check_output(output, [file])
    mx.write_lines(mx.strip_text(mx.read_side(file, language=language, encoding=encoding)), output)


@app.command()
def score(
    hypotheses: Annotated[str, Argument(metavar="HYP", help="Restored text; - is standard input.")],
    reference: Annotated[str, Argument(metavar="REF", help="The original.")],
    language: _Language = None,
    as_json: Annotated[bool, Option("--json", help="Write one JSON object.")] = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Precision, recall and F1 for each mark, and the accuracy of case."""
    restored, original = (mx.read_side(path, encoding=encoding) for path in (hypotheses, reference))
    result = mx.score_restoration(restored, original, language)
    marks = {name: own._asdict() for name, own in result.marks.items()}
    mx.write_lines([json.dumps(result._asdict() | {"marks": marks})] if as_json else result.lines())


def speech(
    model: options.Model,
    output: options.OutputModel,
    source_restorer: Annotated[str | None, Option(metavar="MODEL", help="Restores the transcript.")] = None,
    target_restorer: Annotated[str | None, Option(metavar="MODEL", help="Restores its translation.")] = None,
) -> None:
    """Join any translator and restorers into a translator of speech transcripts."""
    if not source_restorer and not target_restorer:
        raise mx.InputError("give --source-restorer, --target-restorer or both")
    mx.check_destination(output, filter(None, [model, source_restorer, target_restorer]))
    source, target = (mx.load_restorer(path) if path else None for path in (source_restorer, target_restorer))
    mx.SpeechTranslator(mx.load(model), source, target).save(output)
