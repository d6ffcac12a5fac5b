"""Moses and Moses2 behind the interface of our own decoder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from decoder_bridge.decoder import Decoder
from decoder_bridge.decoder_input import DecoderInput
from decoder_bridge.moses.exporting import (
    INI,
    class_models,
    features_moses_lacks,
    moses_spelling,
    write_moses_model,
)
from decoder_bridge.nbest import NBestList
from decoder_bridge.nbest_reader import read_nbest
from matrex_core.arrays import Doubles
from matrex_core.corpus.files import write_lines
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_choice, require_range
from matrex_core.parallel import thread_count
from matrex_core.programs import Scratch, find_program
from matrex_core.storage import Bundle

PROGRAMS = "moses", "moses2"


def find_moses(program: str) -> Path:
    require_choice("Moses program", program, PROGRAMS)
    return find_program([program], f"MATREX_{program.upper()}")


@dataclass(frozen=True, eq=False)
class MosesDecoder(Decoder):
    """Each call writes the language models and the phrases that its input needs, and starts the program."""

    program: str = "moses"  # Only a name, so that a saved model can never point at something to run.
    native: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("Moses program", self.program, PROGRAMS)
        if lacking := features_moses_lacks(self):
            raise InputError(f"Moses has no feature {lacking[0]}")
        if self.program == "moses2" and class_models(self):
            raise InputError("Moses2 cannot run word classes; use moses, or train with --classes 0")

    def decode_in_steps(self, source: Side | DecoderInput, n: int) -> tuple[NBestList, None]:
        require_range("the n-best size", n, 1)
        given = self._checked(source)
        if given.forced or given.walls is not None:
            raise InputError("forced translations and walls need the native decoder")
        program, tokens = find_moses(self.program), given.tokens
        needed = replace(self, table=self.table_for(replace(given, sentence_starts=None)))
        with Scratch() as scratch:
            (scratch.folder / "nbest").touch()
            if len(tokens.tokens):
                write_moses_model(needed, scratch.folder)
                write_lines(tokens.map_words(moses_spelling).lines(), scratch.folder / "input")
                flags = f"-f {INI} -i input -threads {thread_count()} -n-best-list nbest {n} distinct"
                links = ["-print-alignment-info-in-n-best"] * (self.program == "moses")
                scratch.run({"moses": [program, *flags.split(), *links]})
            try:
                nbest = read_nbest(scratch.folder / "nbest", len(tokens))
            except InputError as error:
                raise scratch.error("moses", f"{program} wrote a damaged n-best list ({error})") from error
            if (lost := (nbest.tokens.lengths[nbest.offsets[:-1]] == 0) & (tokens.lengths > 0)).any():
                raise scratch.error("moses", f"{program} did not translate line {np.argmax(lost) + 1}")
        return nbest.top(n).with_layout(self.layout), None

    def for_tuning(self, source: Side | DecoderInput, n: int) -> Callable[[Doubles], NBestList]:
        return lambda weights: self.with_weights(weights).decode(source, n)

    def to_bundle(self) -> Bundle:
        bundle = super().to_bundle()
        return replace(bundle, kind="moses-decoder", settings={**bundle.settings, "program": self.program})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(**Decoder.from_bundle(bundle).parts(), program=bundle.settings["program"])
