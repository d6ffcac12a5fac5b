"""Files of utterances with something around them that must pass through: Kaldi's ids, or SubRip's times."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from matrex_core.corpus.files import FilePath, line_error, read_lines
from matrex_core.errors import require_choice

FORMATS = "lines", "kaldi", "srt"
_TIMES = re.compile(r"\s*\d+:\d\d:\d\d[,.]\d+\s*-->\s*\d+:\d\d:\d\d[,.]\d+.*")
_ID = re.compile(r"\s*(\S*)(\s?)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Utterances:
    format: str
    texts: list[str]
    heads: list[
        str
    ]  # An id and the space after it; or a subtitle's number and times, with a newline between.

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        """The file again, with other texts."""
        if self.format == "lines":
            return iter(texts)
        pairs = zip(self.heads, texts, strict=True)
        if self.format == "kaldi":
            return (head + text if text else head.rstrip() for head, text in pairs)
        return (f"{head}\n{text}\n" if text else f"{head}\n" for head, text in pairs)


def read_utterances(path: FilePath, format: str | None = None, *, encoding: str = "utf-8") -> Utterances:
    """By default, a file named .srt holds subtitles and any other plain lines. A subtitle's lines are
    joined."""
    format = format or ("srt" if ".srt" in map(str.lower, Path(path).suffixes) else "lines")
    require_choice("format", format, FORMATS)
    lines = read_lines(path, encoding)
    if format == "lines":
        return Utterances(format, lines, [])
    if format == "kaldi":
        parts = [_ID.fullmatch(line).groups() for line in lines]  # type: ignore[union-attr]
        return Utterances(
            format,
            [text for *_, text in parts],
            [name + (space or " " * bool(name)) for name, space, _ in parts],
        )
    heads, texts, times = (
        list[str](),
        list[list[str]](),
        [bool(_TIMES.fullmatch(line)) for line in [*lines, ""]],
    )
    for at, line in enumerate(lines):
        if times[at]:
            numbered = at > 0 and lines[at - 1].strip().isdecimal()
            heads.append("\n".join(own.strip() for own in lines[at - numbered : at + 1]))
            texts.append([])
        elif line.strip() and not (line.strip().isdecimal() and times[at + 1]):
            if not heads or ("-->" in line and line.lstrip()[0].isdecimal()):
                raise line_error(
                    path,
                    at + 1,
                    "expected a subtitle's number, then times like 00:00:01,000 --> 00:00:02,500",
                )
            texts[-1].append(line.strip())
    return Utterances(format, list(map(" ".join, texts)), heads)
