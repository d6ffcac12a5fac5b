from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.photo_options import PhotoOptions
from matrex.cli.speech_options import TranscriptOptions

if TYPE_CHECKING:
    from matrex_core.corpus.documents import Document


@dataclass(frozen=True)
class SearchOptions:
    pop_limit: Annotated[
        int | None, Option(min=1, metavar="N", help="The width of phrase-based search: lower is faster.")
    ] = None
    beam: Annotated[int | None, Option(min=1, metavar="N", help="The width of neural search.")] = None
    decoder: Annotated[
        str | None, Option(metavar="NAME", help="Search a phrase-based model with native, moses or moses2.")
    ] = None

    def load(self, model: str) -> "mx.Translator":
        from matrex.systems.translator import with_search

        translator = mx.load(model)
        if self.decoder:
            if not isinstance(translator, mx.PhraseBasedTranslator):
                raise mx.InputError(
                    f"--decoder is for a phrase-based model on its own, and {model} is not one"
                )
            translator = translator.with_decoder(self.decoder)
        changes = {name: value for name in ("pop_limit", "beam") if (value := getattr(self, name))}
        return with_search(translator, **changes) if changes else translator


@with_option_groups
def translate(
    model: options.Model,
    file: options.Input = "-",
    *,
    glossary: Annotated[
        str | None,
        Option(metavar="FILE", help="Terms and their required translations, as two columns of TSV or CSV."),
    ] = None,
    markup: Annotated[
        bool, Option("--markup", help="The text is HTML: its tags go around the words' translations.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Below each translation, list its phrases and their origins.")
    ] = False,
    nbest: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Write the N best distinct translations, in Moses' format."),
    ] = None,
    transcript: TranscriptOptions,
    photos: PhotoOptions,
    search: SearchOptions,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Translate text, one line out for each line in."""
    from matrex.systems.wrapping import languages_of
    from matrex_core.corpus.readers import language_of

    mx.check_output(output, [file, model, glossary, *photos.files()])
    if nbest and explain:
        raise mx.InputError("--explain is for the best translation alone; leave out --nbest")
    if glossary == file == "-":
        raise mx.InputError("the glossary and the text cannot both come from standard input")
    translator = search.load(model)
    source_language, target_language = languages_of(translator)
    if glossary:
        translator = mx.read_glossary(glossary, encoding=encoding).enforced_on(translator)
    given = transcript.read(file, source_language, encoding, target_language=target_language)
    if nbest and given.format != "lines":
        raise mx.InputError(f"n-best lists have no place for what --format {given.format} passes through")
    layer = _photos(photos, given, encoding)
    if layer is not None and not getattr(translator, "uses_photos", False):
        from matrex_core.progress import notice

        notice(f"{model} was not trained with photos, and ignores them.")
    if markup or given.has_markup:
        from matrex.terms.html_pieces import whole_lines
        from matrex.terms.markup import html_side

        # Only a plain file may run on from line to line: photos and n-best lists count its lines.
        runs_on = given.format == "lines" and layer is None and not nbest
        source = html_side(whole_lines(given.texts) if runs_on else given.texts, language_of(file))
        translator = mx.MarkupTranslator(translator)
    else:
        source = mx.Side.from_lines(given.without_markup().texts, language_of(file))
    source = source.with_photos(layer)
    with mx.use_threads(threads):
        if explain:
            mx.write_lines((line for own in mx.explain(translator, source) for line in own.lines()), output)
        else:
            given.write(_translations(translator, source, nbest), output)


def _photos(photos: PhotoOptions, given: "Document", encoding: str) -> "mx.Photos | None":
    if given.photo_names is None:
        return photos.read(encoding)
    if not photos.images:
        raise mx.InputError("--image-column needs --images, the folder of the photos")
    if photos.image_list:
        raise mx.InputError("--image-column and --image-list both name the photos; give one")
    return mx.Photos.named(photos.images, given.photo_names)


def _translations(translator: "mx.Translator", source: "mx.Side", nbest: int | None) -> Iterator[str]:
    done = 0
    for batch in translator.nbest_batches(source, nbest or 1):
        yield from batch.moses_lines(done) if nbest else batch.best()
        done += len(batch)
