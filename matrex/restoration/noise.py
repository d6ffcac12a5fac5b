"""Take out of a text what a recogniser adds to speech, or what a writer does."""

import re

from matrex_core.corpus.side import Sentences, Side, as_lines, as_side
from matrex_core.errors import InputError
from matrex_core.text.languages import base_language
from matrex_core.text.transcript import Transcript

_TAG = re.compile(
    r"<(?!/?(?:[ibu]|font)\b)[\w/ -]{1,30}>|\[[\w -]{1,30}\]|\{\w{1,30}\}|%(?i:hesitation)|!SIL\b"
)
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


def drop_noise(
    sentences: Sentences, *, tags: bool = True, fillers: bool = False, language: str | None = None
) -> list[str]:
    """Without `tags` such as <unk> and [noise], and without the language's `fillers`, such as `uh`."""
    lines = as_lines(sentences)
    if tags:
        lines = [_TAG.sub(" ", line) for line in lines]
    if fillers:
        code = base_language(language or getattr(sentences, "language", None))
        if code not in _FILLERS:
            raise InputError(
                f"fillers are known for {', '.join(_FILLERS)}, not for {code or 'an unnamed language'}"
            )
        words = _FILLERS[code].replace(" ", "|")
        filler = re.compile(f"(?:{words})[，,]?" if code == "zh" else rf"(?<!\S)(?i:{words}),?(?!\S)")
        lines = [filler.sub("", line) for line in lines]
    return Side.from_lines(lines).lines()


def strip_text(sentences: Sentences, language: str | None = None) -> list[str]:
    """As a recogniser would give it: in small letters, with no punctuation around the words."""
    return Transcript.of(as_side(sentences, language=language)).stripped()
