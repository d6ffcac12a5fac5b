"""Files of utterances with something around them that must pass through: Kaldi's ids, or SubRip's times."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from matrex_core.corpus.documents import Document
from matrex_core.corpus.files import FilePath, line_error, read_lines
from matrex_core.corpus.formats.detection import UTTERANCES, utterance_format
from matrex_core.errors import require_choice
from matrex_core.text.languages import UNSPACED

_TIMES = re.compile(r"\s*\d+:\d\d:\d\d[,.]\d+\s*-->\s*\d+:\d\d:\d\d[,.]\d+.*")
_LIKE_TIMES = re.compile(r"\s*\d+:\d+:\d+.*(?:>|\d:\d+:\d)|\s*\d.*-->")
_ID = re.compile(r"\s*(\S*)(\s?)\s*(.*)", re.DOTALL)
_MARKUP = re.compile(r"</?(?:[ibu]|font\b[^<>]*)>|\{\\\w+\}", re.IGNORECASE)
_WRAPPED = re.compile(
    r"((?:\{\\\w+\})*+)(?:((?:<(?:[ibu]|font\b[^<>]*)>)++)(.*?)((?:</\w+>)+)|(.*))", re.IGNORECASE | re.DOTALL
)
_BREAK_WITHOUT_SPACE = re.compile(f"(?<=[{UNSPACED}，。？！、])\n(?=[{UNSPACED}])")


@dataclass(frozen=True)
class Utterances(Document):
    around: list[tuple[str, str]]  # What stands before and after each. Plain lines have none.

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        if self.format == "lines":
            return iter(texts)
        end = "\n" * (self.format == "srt")
        return (
            f"{before}{text}{after}".rstrip() + end
            for (before, after), text in zip(self.around, texts, strict=True)
        )

    def without_markup(self) -> "Utterances":
        """Subtitles lose the markup that covers only some of their words."""
        return (
            replace(self, texts=[_MARKUP.sub("", text) for text in self.texts])
            if self.format == "srt"
            else self
        )


def read_utterances(path: FilePath, format: str | None = None, *, encoding: str = "utf-8") -> Utterances:
    """By default, a file named .srt holds subtitles and any other plain lines. A subtitle's lines are
    joined."""
    format = format or utterance_format(path)
    require_choice("format", format, UTTERANCES)
    return parse_utterances(read_lines(path, encoding), path, format)


def parse_utterances(lines: list[str], path: FilePath, format: str) -> Utterances:
    if format == "lines":
        return Utterances(format, lines, [])
    if format == "srt":
        return _subtitles(lines, path)
    parts = [_ID.fullmatch(line).groups() for line in lines]  # type: ignore[union-attr]
    return Utterances(
        format, [text for *_, text in parts], [(name + (space or " "), "") for name, space, _ in parts]
    )


def _subtitles(lines: list[str], path: FilePath) -> Utterances:
    heads, bodies, times = (
        list[str](),
        list[list[str]](),
        [bool(_TIMES.fullmatch(line)) for line in [*lines, ""]],
    )
    for at, line in enumerate(lines):
        if times[at]:
            numbered = at > 0 and lines[at - 1].strip().isdecimal()
            heads.append("".join(f"{own.strip()}\n" for own in lines[at - numbered : at + 1]))
            bodies.append([])
        elif line.strip() and not (line.strip().isdecimal() and times[at + 1]):
            if not heads or _LIKE_TIMES.match(line):
                raise line_error(
                    path,
                    at + 1,
                    "expected a subtitle's number, then times like 00:00:01,000 --> 00:00:02,500",
                )
            bodies[-1].append(line.strip())
    texts, around = [], []
    for head, body in zip(heads, bodies, strict=True):
        whole = _BREAK_WITHOUT_SPACE.sub("", "\n".join(body)).replace("\n", " ")
        place, opening, inside, closing, plain = _WRAPPED.fullmatch(whole).groups("")  # type: ignore[union-attr]
        texts.append(inside + plain)
        around.append((head + place + opening, closing))
    return Utterances("srt", texts, around)
