"""The options of commands that read a speech recogniser's output."""

from dataclasses import dataclass, replace
from typing import Annotated

from typer import Option

import matrex as mx


@dataclass(frozen=True)
class TranscriptOptions:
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

    def read(self, file: str, language: str | None, encoding: str) -> "mx.Utterances":
        from matrex_core.corpus.readers import language_of

        given = mx.read_utterances(file, self.format, encoding=encoding)
        if not self.drop_noise and not self.drop_fillers:
            return given
        texts = mx.drop_noise(
            given.texts,
            tags=self.drop_noise,
            fillers=self.drop_fillers,
            language=self.language or language or language_of(file),
        )
        return replace(given, texts=texts)
