"""The options of commands that read a speech recogniser's output, or a file with more than text in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

import matrex as mx

if TYPE_CHECKING:
    from matrex_core.corpus.documents import Document


@dataclass(frozen=True)
class UtteranceOptions:
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="lines; kaldi, with an id before each; or srt, as a .srt file is."),
    ] = None
    drop_noise: Annotated[bool, Option("--drop-noise", help="First drop tags such as <unk> and [noise].")] = (
        False
    )
    drop_fillers: Annotated[bool, Option("--drop-fillers", help="First drop fillers such as uh.")] = False
    language: Annotated[
        str | None, Option(metavar="CODE", help="Of the fillers. By default, the model's.")
    ] = None

    def read(self, file: str, language: str | None, encoding: str) -> "Document":
        return self._cleaned(mx.read_utterances(file, self.format, encoding=encoding), file, language)

    def _cleaned(self, given: "Document", file: str, language: str | None) -> "Document":
        from matrex_core.corpus.readers import language_of

        if not self.drop_noise and not self.drop_fillers:
            return given
        if given.has_markup:
            raise mx.InputError("--drop-noise and --drop-fillers are not for a document with markup")
        texts = mx.drop_noise(
            given.texts,
            tags=self.drop_noise,
            fillers=self.drop_fillers,
            language=self.language or language or language_of(file),
        )
        return replace(given, texts=texts)


@dataclass(frozen=True)
class TranscriptOptions(UtteranceOptions):
    """Translating takes tables, translation memories and evaluation sets too."""

    format: Annotated[
        str | None,
        Option(
            metavar="NAME", help="lines, kaldi, srt, csv, tsv, tmx, xliff or nist. By default, the file's."
        ),
    ] = None
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The column of a table to translate, or its number; repeat for more."),
    ] = None
    output_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Where each goes. By default, title_de for title.")
    ] = None
    image_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that names each row's photo.")
    ] = None
    retranslate: Annotated[
        bool, Option("--retranslate", help="Replace the translations that a table, TMX or XLIFF file has.")
    ] = False
    source_lang: Annotated[
        str | None, Option(metavar="CODE", help="As the file calls it. By default, the model's.")
    ] = None
    target_lang: Annotated[
        str | None, Option(metavar="CODE", help="As the file calls it. By default, the model's.")
    ] = None

    def batches(
        self, file: str, language: str | None, target_language: str | None, encoding: str, markup: bool
    ) -> "Iterator[Document]":
        from matrex_core.corpus.streams import document_batches

        batches = document_batches(
            file,
            self.format,
            source_lang=self.source_lang or language,
            target_lang=self.target_lang or target_language,
            column=self.column or (),
            output_column=self.output_column or (),
            image_column=self.image_column,
            retranslate=self.retranslate,
            markup=markup,
            encoding=encoding,
        )
        return (self._cleaned(given, file, self.source_lang or language) for given in batches)
