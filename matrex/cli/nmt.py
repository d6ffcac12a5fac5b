import time
from typing import Annotated

from typer import Argument, Option, Typer

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import require_dev
from matrex.cli.option_groups import with_option_groups
from matrex.cli.photo_options import TrainingPhotoOptions
from matrex_core.errors import require_extra

app = Typer(help="Neural translation.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
@with_option_groups
def train(
    source: options.Source,
    target: options.Target = None,
    *,
    output: options.OutputModel,
    dev_source: options.DevSource,
    dev_refs: options.DevRefs = None,
    tokenized: options.Tokenized = False,
    synthetic: options.Synthetic = None,
    photos: TrainingPhotoOptions,
    minutes: Annotated[
        float | None, Option(metavar="N", help="Finish within this time, with a schedule that fits it.")
    ] = None,
    epochs: Annotated[
        float | None, Option(metavar="N", help="At most so many passes; by default, from the corpus size.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help="Transformers: tiny, small, base. GRU models: gru-laptop, gru-paper."),
    ] = None,
    device: Annotated[
        str | None, Option(metavar="NAME", help="cpu, cuda or cuda:N; by default, a GPU if there is one.")
    ] = None,
    restart: Annotated[
        bool, Option("--restart", help="Discard the checkpoint of an unfinished run.")
    ] = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="Sets the first weights, batches and dropout.")] = 1,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
) -> None:
    """Train a neural translator. If it is killed, the same command resumes it."""
    started = time.monotonic()
    require_extra("neural", "torch")
    mx.check_destination(output)
    corpus = mx.read_parallel(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns
    )
    corpus = corpus.with_photos(
        photos.of_table(source, columns, encoding) if photos.image_column else photos.read(encoding)
    )
    dev = require_dev(dev_source, dev_refs, encoding, corpus, columns).with_photos(photos.of_dev(encoding))
    if photos.image_column and dev_source and not dev_refs and not photos.dev_image_list:
        dev = dev.with_photos(photos.of_table(dev_source, columns, encoding))
    more = mx.read_parallel(*synthetic, encoding=encoding) if synthetic else None
    if photos.synthetic_image_list and more is None:
        raise mx.InputError("--synthetic-image-list is for --synthetic")
    with mx.use_threads(threads):
        mx.train_neural(
            corpus,
            dev,
            tokenized=tokenized,
            synthetic=more and more.with_photos(photos.listed(photos.synthetic_image_list, encoding)),
            minutes=minutes,
            epochs=epochs,
            preset=preset,
            photo_encoder=photos.photo_encoder,
            seed=seed,
            device=device,
            save_to=output,
            restart=restart,
            started=started,
        )


@app.command()
def look(
    model: options.Model,
    sentence: Annotated[str, Argument(metavar="SENTENCE", help="The text to translate.")],
    photo: Annotated[str, Argument(metavar="PHOTO", help="Its photo.")],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf picture.")],
) -> None:
    """Draw where a model looks in the photo for each word that it writes."""
    mx.check_output(output, [model, photo])
    seen = mx.gaze(mx.load(model), sentence, photo)
    seen.draw(output)
    mx.write_lines([seen.translation])
