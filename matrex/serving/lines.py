"""A text as the lines that are translated, and what stands between them."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self


class Lines(NamedTuple):
    lines: list[str]
    ends: list[str]

    @classmethod
    def of(cls, text: str, html: bool) -> Self:
        """A line end means nothing in HTML, so a document stays whole."""
        parts = [text] if html else re.split(r"(\r?\n)", text)
        return cls(parts[::2], [*parts[1::2], ""])

    def joined(self, translations: Iterable[str]) -> str:
        return "".join(line + end for line, end in zip(translations, self.ends, strict=True))
