"""Moses' XML input: `ein <x translation="house||home" prob="0.7||0.3">Haus</x> <wall/> hier`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from decoder_bridge.decoder_input import FORCING_MODES, DecoderInput, ForcedSpan, require_apart
from matrex_core.arrays import Flags
from matrex_core.corpus.files import FilePath, line_error
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_choice

MODES = "pass-through", "ignore", *FORCING_MODES
_TAG = re.compile(r"""<(/?)([^\s<>/]+)((?:[^<>"']|"[^"]*+"|'[^']*+')*+)>""")
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_WORD = re.compile(r"[^ \t]+")
_UNSUPPORTED = {"zone": "reordering zones", "ne": "placeholders", "update": "updates", "dlt": "document tags"}
_PUNCTUATION = frozenset(',.!?:;"')


@dataclass
class _Line:
    number: int  # From 0.
    mode: str
    words: list[str] = field(default_factory=list)
    walls: list[int] = field(default_factory=list)  # Each stands before the word at that position.
    forced: list[ForcedSpan] = field(default_factory=list)

    def parse(self, text: str) -> None:
        opened: list[tuple[str, str, int]] = []
        plain, *pieces = _TAG.split(text)
        self._add_text(plain)
        for closing, name, attributes, plain in zip(*[iter(pieces)] * 4, strict=True):
            if not closing:
                opened.append((name, attributes, len(self.words)))
            if closing or attributes.endswith("/"):
                if not opened or opened[-1][0] != name:
                    raise InputError(f"</{name}> closes no open tag")
                self._add_element(*opened.pop())
            self._add_text(plain)
        if opened:
            raise InputError(f"<{opened[-1][0]}> is never closed")
        for span in self.forced:
            span.check(len(self.words))
        require_apart(self.forced)

    def _add_text(self, text: str) -> None:
        if "<" in text:
            raise InputError("a < opens no tag; write it as &lt;")
        self.words += _WORD.findall(text)

    def _add_element(self, name: str, attributes: str, start: int) -> None:
        if name in _UNSUPPORTED:
            raise InputError(f"MaTrEx has no {_UNSUPPORTED[name]}: <{name}>")
        if name == "wall":
            self.walls.append(start)
        values = {key: double or single for key, double, single in _ATTRIBUTE.findall(attributes)}
        if self.mode == "ignore" or not (text := values.get("translation") or values.get("english")):
            return
        choices = [_WORD.findall(choice) for choice in text.split("||")]
        try:
            given = [float(number) for number in values["prob"].split("||")] if values.get("prob") else []
            bounds = [int(number) for number in re.split("[,-]", values["span"])] if "span" in values else []
        except ValueError as error:
            raise InputError(f"prob and span take numbers: <{name}{attributes}>") from error
        if given and len(given) != len(choices):
            raise InputError(f"<{name}> has {len(choices)} translations but {len(given)} probabilities")
        start, end = (bounds[0], bounds[-1] + 1) if bounds else (start, len(self.words))
        weighted = list(zip(choices, given or [1.0] * len(choices), strict=True))
        self.forced.append(ForcedSpan(self.number, start, end, weighted, self.mode))


def parse_markup(lines: Iterable[str], mode: str, path: FilePath = "the input") -> DecoderInput:
    """`mode` is that of -xml-input, and `path` names the lines in errors."""
    require_choice("mode of XML input", mode, MODES)
    if mode == "pass-through":
        return DecoderInput(Side.from_lines(lines))
    parsed: list[_Line] = []
    for number, text in enumerate(lines):
        parsed.append(_Line(number, mode))
        try:
            parsed[-1].parse(text)
        except InputError as error:
            raise line_error(path, number + 1, str(error)) from error
    tokens = Side.from_lines(" ".join(line.words) for line in parsed)
    walls = np.zeros(len(tokens.tokens) + 1, bool)
    walls[[tokens.offsets[line.number] + at for line in parsed for at in line.walls]] = True
    return DecoderInput(tokens, walls=walls[:-1], forced=[span for line in parsed for span in line.forced])


def walls_at_punctuation(tokens: Side) -> Flags:
    """Those of -monotone-at-punctuation: on both sides of a mark, but not before a line's third word."""
    marks = np.array([word in _PUNCTUATION for word in tokens.vocabulary.words], bool)[tokens.tokens]
    positions = np.arange(len(marks)) - np.repeat(tokens.offsets[:-1], tokens.lengths)
    return (marks | np.roll(marks, 1)) & (positions > 1)
