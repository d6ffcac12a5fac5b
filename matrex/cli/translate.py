import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.option_groups import with_option_groups
from matrex.cli.photo_options import PhotoOptions
from matrex.cli.resources import Resources
from matrex.cli.speech_options import TranscriptOptions

if TYPE_CHECKING:
    from matrex_core.corpus.documents import Document

GlossaryEncoding = Annotated[str, Option(metavar="NAME", help="The encoding of the glossary.")]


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
    glossary_encoding: GlossaryEncoding = "utf-8",
    markup: Annotated[
        bool | None,
        Option("--markup/--no-markup", help="The text is HTML, as it is by default in a .html file."),
    ] = None,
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
    cluster: options.Cluster = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Translate text, one line out for each line in, as soon as it is there."""
    from matrex.systems.wrapping import languages_of
    from matrex_core.corpus.files import suffix_of
    from matrex_core.corpus.streams import batch_writer
    from matrex_core.progress import notice, progress, without_bars

    mx.check_output(output, [file, model, glossary, *photos.files()])
    if nbest and explain:
        raise mx.InputError("--explain is for the best translation alone; leave out --nbest")
    if glossary == file == "-":
        raise mx.InputError("the glossary and the text cannot both come from standard input")
    translator = search.load(model)
    source_language, target_language = languages_of(translator)
    if glossary:
        translator = mx.read_glossary(glossary, encoding=glossary_encoding).enforced_on(translator)
    markup = suffix_of(file) in (".html", ".htm", ".xhtml") if markup is None else markup
    batches = transcript.batches(file, source_language, target_language, encoding, markup)
    given = next(batches)
    if nbest and given.format != "lines":
        raise mx.InputError(f"n-best lists have no place for what --format {given.format} passes through")
    layer = _photos(photos, given, encoding)
    if layer is not None and not getattr(translator, "uses_photos", False):
        notice(f"{model} was not trained with photos, and ignores them.")
    markup = markup or given.has_markup
    if markup:
        translator = mx.MarkupTranslator(translator)
    total = _line_count(file, given, encoding)
    if layer is not None and total is not None:
        layer.for_lines(total)  # Before the work.
    batches = chain([given], batches)
    # Only a plain file may run on from line to line: photos and n-best lists count its lines.
    if markup and given.format == "lines" and layer is None and not nbest:
        from matrex.terms.running_html import whole_line_batches

        batches = (replace(given, texts=own) for own in whole_line_batches(batch.texts for batch in batches))
    with (
        Resources(threads, cluster=cluster).used_for(output),
        batch_writer(output) as write,
        without_bars() if file == "-" and sys.stdin.isatty() else nullcontext(),
        progress("Translating", total) as advance,
    ):
        for first, batch, source in _sources(batches, file, layer, markup):
            if explain:
                write(line for own in mx.explain(translator, source) for line in own.lines())
                advance(len(source))
            else:
                write(batch.lines(_translations(translator, source, nbest, first, advance)))


def _line_count(file: str, first: "Document", encoding: str) -> int | None:
    """Counting also finds a stored file's bad bytes before any work is done."""
    from matrex_core.corpus.streams import LINE_BY_LINE, is_stored, read_batches

    if first.format not in LINE_BY_LINE:
        return len(first.texts)
    return sum(map(len, read_batches(file, encoding=encoding))) if is_stored(file) else None


def _sources(
    batches: "Iterator[Document]", file: str, photos: "mx.Photos | None", markup: bool
) -> "Iterator[tuple[int, Document, mx.Side]]":
    """Each batch with its first line's number, from 0, and as the translator takes it."""
    import numpy as np

    from matrex_core.corpus.readers import language_of

    first = 0
    for batch in batches:
        if markup:
            from matrex.terms.markup import html_side

            source = html_side(batch.texts, language_of(file))
        else:
            source = mx.Side.from_lines(batch.without_markup().texts, language_of(file))
        end = first + len(source)
        if photos is not None:
            listed = photos if end <= len(photos) else photos.for_lines(end)  # Which refuses.
            source = source.with_photos(listed.select(np.arange(first, end)))
        yield first, batch, source
        first = end
    if photos is not None:
        photos.for_lines(first)


def _photos(photos: PhotoOptions, given: "Document", encoding: str) -> "mx.Photos | None":
    from matrex_core.corpus.formats.detection import MEMORIES, TABLES

    if given.photo_names is None:
        # A row or a unit may give no text or several, so a list's lines would not match them.
        if any(photos.files()) and given.format in TABLES:
            raise mx.InputError("a table names its photos in a column: use --image-column, not --image-list")
        if any(photos.files()) and given.format in MEMORIES:
            raise mx.InputError("photos cannot be listed for TMX or XLIFF; use a table with --image-column")
        return photos.read(encoding)
    if not photos.images:
        raise mx.InputError("--image-column needs --images, the folder of the photos")
    if photos.image_list:
        raise mx.InputError("--image-column and --image-list both name the photos; give one")
    return mx.Photos.named(photos.images, given.photo_names)


def _translations(
    translator: "mx.Translator",
    source: "mx.Side",
    nbest: int | None,
    done: int,
    advance: Callable[[float], None],
) -> Iterator[str]:
    for batch in translator.nbest_batches(source, nbest or 1):
        yield from batch.moses_lines(done) if nbest else batch.best()
        done += len(batch)
        advance(len(batch))
