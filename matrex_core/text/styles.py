"""Lines in ALL CAPS or Title Case: telling them from ordinary ones."""

from enum import IntEnum

import numpy as np

from matrex_core.arrays import Array, Flags
from matrex_core.text.languages import base_language
from matrex_core.text.tokens import Tokens, preceding
from matrex_core.text.traits import ALL_CAPS, CAPITAL, CASED, DIGIT_FIRST, LOWER, SHORT, WORD

# Model-written lists of the articles, conjunctions and short prepositions that titles leave small.
_MINOR_WORDS = {
    "en": "a an and as at but by for from in into nor of off on onto or over per the to up via vs. with",
    "de": "am an auf aus bei das dem den der des die ein eine für im in mit oder und vom von vor zu zum zur",
    "fr": "à au aux avec d' d’ dans de des du en et l' l’ la le les ou par pour sur un une",
    "es": "a al con de del e el en la las los o para por sin un una y",
    "it": "a al con da del di e i il in l' l’ la le lo o per su un una",
    "pt": "a ao as com da das de do dos e em na no o os ou para por um uma",
    "nl": "aan de een en het in met of op te van voor",
}


def listed_minor_words(language: str | None) -> list[str]:
    return _MINOR_WORDS.get(base_language(language) or "", "").split()


class Style(IntEnum):
    PLAIN = 0
    TITLE = 1  # The Man in the Park
    EVERY_WORD = 2  # The Man In The Park
    UPPER = 3  # THE MAN IN THE PARK


def word_heads(tokens: Tokens) -> Flags:
    """The words that could take a capital: not clitics, later subwords or 3-year-old."""
    words = tokens.having(WORD)
    return words & ~(tokens.joined & preceding(words)) & ~tokens.having(DIGIT_FIRST)


def apparent_styles(tokens: Tokens) -> Array:
    """Each line's style by its shape alone, by which `Tom Smith` and `OK` look styled too."""
    heads = word_heads(tokens)
    capitals = tokens.per_line(heads & tokens.having(CAPITAL))
    small = tokens.per_line(heads & tokens.having(LOWER))
    long_small = tokens.per_line(heads & (tokens.traits & (LOWER | SHORT) == LOWER))
    not_upper = tokens.per_line(tokens.having(CASED) & ~tokens.having(ALL_CAPS | DIGIT_FIRST))
    # A few Latin words do not give a style to a line in a script without case.
    mostly_cased = capitals + small > tokens.per_line(tokens.having(WORD) & ~tokens.having(CASED))
    titled = (capitals >= 2) & (long_small == 0) & (2 * capitals >= small + 2)
    shapes = [~mostly_cased, not_upper == 0, titled & (small == 0), titled]
    return np.select(shapes, [Style.PLAIN, Style.UPPER, Style.EVERY_WORD, Style.TITLE]).astype(np.int8)


def confirm_styles(tokens: Tokens, styles: Array, initial: Flags, unusual: Flags, minor: Flags) -> Array:
    """Keep the styles that names, acronyms and German nouns do not explain.

    `unusual` marks capitals that the word seldom has, and `minor` the words that titles leave small.
    """
    heads = word_heads(tokens)
    shouted = tokens.per_line(tokens.testing(unusual, lambda word: len(word) > 1))
    upper = (shouted > 0) | (tokens.per_line(heads & ~tokens.having(SHORT)) >= 3)
    later, anywhere = tokens.per_line(unusual & heads & ~initial), tokens.per_line(unusual & heads)
    small = heads & tokens.having(LOWER)
    titled = np.where(styles == Style.TITLE, later >= 2, (later >= 1) & (anywhere >= 2))
    titled &= tokens.per_line(small & (initial | ~minor)) == 0
    return styles * np.where(styles == Style.UPPER, upper, titled)
