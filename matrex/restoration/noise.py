"""Take out of a text what a recogniser adds to speech, or what a writer does."""

import re
from collections.abc import Iterable

from matrex_core.corpus.side import Sentences, Side, as_lines, as_side
from matrex_core.errors import InputError
from matrex_core.text.languages import UNSPACED, base_language
from matrex_core.text.transcript import Transcript

_NOISE = (
    r"<(?!/?(?:[ibu]|font)\b)[\w/ -]{1,30}>"
    r"|(?<![a-zA-Z])\[[\w -]{1,30}\]|\{\w{1,30}\}|%(?i:hesitation)|!SIL\b"
)
_GONE = "\0"
# What is left where something was dropped: a mark with no word before it, or a space that none belongs at.
_STRAY_MARK = re.compile(r"(^|[,.?!，。？！]) ?\0[\0 ]*[,.，。](?!\S*\d)")
_CLOSED_GAP = re.compile(f" ?\0[\0 ]*(?=[,.?!，。？！](?!\\d))|(?<=[{UNSPACED}，。？！])\0+(?=[{UNSPACED}])")
# Model-written. They leave out fillers that are also words, such as German `um`.
_FILLERS = {
    "en": "uh uhh um umm uhm er erm hm hmm mm mmm ah eh",
    "es": "eh ehh em ehm mm mmm hm hmm ah uh um",
    "fr": "euh heu hum hm hmm mm",
    "de": "äh ähm öh öhm hm hmm mhm",
    "it": "ehm eh uhm mmm",
    "pt": "hum hã ahn eh mmm",
    "nl": "eh ehm uh uhm hm",
    "ru": "э ээ эээ эм мм ммм",
    "zh": "呃 嗯",
    "ar": "اه آه إمم امم ممم",
}


def _filler_pattern(fillers: Iterable[str], code: str) -> re.Pattern[str]:
    words = "|".join(fillers)
    if code == "zh":
        return re.compile(f"(?:{words})(?!逆)")
    # After a number, mm is a unit.
    return re.compile(rf"(?<![^\s\0])(?!(?<=\d )(?i:mm))(?:{words})(?=[,.]?(?:[\s\0]|$))")


def drop_noise(
    sentences: Sentences, *, tags: bool = True, fillers: bool = False, language: str | None = None
) -> list[str]:
    """Without `tags` such as <unk> and [noise], and without the language's `fillers`, such as `uh`."""
    lines = as_lines(sentences)
    if tags:
        lines = [re.sub(_NOISE, _GONE, line) for line in lines]
    if fillers:
        code = base_language(language or getattr(sentences, "language", None))
        if code not in _FILLERS:
            raise InputError(f"to drop fillers, give a --language from {', '.join(_FILLERS)}")
        listed = _FILLERS[code].split()
        # Among small letters, ER is a name.
        in_capitals = _filler_pattern(map(str.upper, listed), code)
        in_text = _filler_pattern([*listed, *map(str.capitalize, listed)], code)
        lines = [(in_capitals if line.isupper() else in_text).sub(_GONE, line) for line in lines]
    lines = [_CLOSED_GAP.sub("", _STRAY_MARK.sub(rf"\1{_GONE}", line)).replace(_GONE, " ") for line in lines]
    return Side.from_lines(lines).lines()


def strip_text(sentences: Sentences, language: str | None = None) -> list[str]:
    """As a recogniser would give it: in small letters, with no punctuation around the words."""
    return Transcript.of(as_side(sentences, language=language)).stripped()
