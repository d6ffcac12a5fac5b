"""How a translation came about, in terms of its text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Span = tuple[int, int]
CharacterLinks = Sequence[tuple[Span, Span]]


class Phrase(NamedTuple):
    source: str
    target: str
    origins: tuple[str, ...]  # Such as links, treebank, dictionary, glossary, memory or copied.


@dataclass(frozen=True)
class Explanation:
    text: str
    phrases: tuple[Phrase, ...] = ()  # In the order of the translation.
    # Linked words, as spans of characters in the source line and in `text`, where those are known.
    links: CharacterLinks = field(default=(), repr=False)
    previous: "Explanation | None" = None  # In a pivot, how the text that `phrases` translate came about.

    def lines(self) -> Iterator[str]:
        """The text, then a line for each phrase. A pivot's earlier step follows, further indented."""
        yield self.text
        for phrase in self.phrases:
            yield f"\t{phrase.source}\t{phrase.target}\t{','.join(phrase.origins)}"
        if self.previous is not None:
            yield from (f"\t{line}" for line in self.previous.lines())


Explainer = Callable[[], Explanation]
