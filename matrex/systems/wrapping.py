"""What translators that are made of others share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from matrex.systems.translator import Translator, require_translator, with_search
from matrex_core.arrays import Array
from matrex_core.corpus.side import Side
from matrex_core.text.model import TextModel


class Wrapper(Translator):
    """It can do what its parts can."""

    @property
    def translators(self) -> Sequence[Translator]:
        raise NotImplementedError

    @property
    def uses_photos(self) -> bool:
        rescorers = getattr(getattr(self, "reranker", None), "rescorers", ())
        return any(getattr(part, "uses_photos", False) for part in (*self.translators, *rescorers))

    @property
    def explains(self) -> bool:
        return any(getattr(part, "explains", False) for part in self.translators)

    @property
    def takes_bare_text(self) -> bool:
        """Whether the case of its input means nothing."""
        return getattr(self.translators[0], "takes_bare_text", False)

    @property
    def obeys_terms(self) -> bool:
        return all(map(obeys_terms, self.translators))


@dataclass(frozen=True, eq=False)
class Around(Wrapper):
    """One that changes what goes into another translator, or what comes out."""

    translator: Translator

    def __post_init__(self) -> None:
        require_translator(self.translator)

    @property
    def translators(self) -> Sequence[Translator]:
        return (self.translator,)

    @property
    def text(self) -> TextModel | None:
        return getattr(self.translator, "text", None)

    def with_search(self, **changes: int) -> Self:
        return replace(self, translator=with_search(self.translator, **changes))


def text_at(translator: Translator, end: int) -> TextModel | None:
    """The text rules of its first step, for an `end` of 0, or of its last, for -1."""
    while isinstance(translator, Wrapper):
        translator = translator.translators[end]
    text = getattr(translator, "text", None)
    return text if isinstance(text, TextModel) else None


def languages_of(translator: Translator) -> tuple[str | None, str | None]:
    first, last = text_at(translator, 0), text_at(translator, -1)
    return first.source_language if first else None, last.target_language if last else None


def obeys_terms(translator: Translator) -> bool:
    """Whether every hypothesis holds the forced terms of its line."""
    return getattr(translator, "obeys_terms", False)


def with_layers_of(source: Side, rows: Array, lines: list[str], language: str | None = None) -> Side:
    """Text that was made from the lines of `source` at `rows`, with their layers."""
    layers = {name: layer.select(rows) for name, layer in source.layers.items()}
    return replace(Side.from_lines(lines, language), layers=layers)
