"""The running text of an HTML document, with its markup lifted out."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from matrex_core.corpus.formats.html_pieces import Kind, Piece, pieces_of
from matrex_core.text.inline import ENTITY, PLACEHOLDER
from matrex_core.text.languages import UNSPACED
from matrex_core.text.model import TextModel

_BLANKS = " \t\r\n\f"
_BLANK_RUN = re.compile(f"[{_BLANKS}]+")
_PLACEHOLDER = re.compile(f"({PLACEHOLDER})")
_ENTITY = re.compile(ENTITY)
# Only models of raw text are sure to copy entities. To the others &amp; is a word, and it may be in a term.
_PLACEHOLDER_OR_ENTITY = re.compile(f"({PLACEHOLDER}|(?!&amp;){ENTITY})")
_SPACED_LETTER = re.compile(rf"[^\W{UNSPACED}]")
_XLIFF_PLACEHOLDER = "x"
_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]["'”“’»)]*\s*\Z""")


@dataclass
class Element:
    opening: str
    start: int  # It holds Passage.text[start:end].
    end: int = 0
    closing: str = ""
    children: list["Element"] = field(default_factory=list)


class Kept(NamedTuple):
    text: str
    touches_before: bool = False  # Whether it is joined to a word, as a footnote is.
    touches_after: bool = False


@dataclass
class Passage:
    """Text without tags. It has `{0}` for `kept[0]` and so on, which translators copy."""

    text: str = ""
    elements: list[Element] = field(default_factory=list)
    kept: list[Kept] = field(default_factory=list)


class Page(NamedTuple):
    passages: list[Passage]  # At least one.
    between: list[str]  # What stands before each, and after the last.

    def written(self, translations: Sequence[str]) -> str:
        return "".join(map(str.__add__, self.between, [*translations, ""]))


def page_of(document: str, rules: TextModel | None = None) -> Page:
    """For a translator with these text `rules`, if it has any."""
    page = Page([], [""])
    whole = _with_closing_codes_fixed(pieces_of(document))
    for divides, run in groupby(whole, lambda piece: piece.kind == Kind.DIVIDER):
        pieces = list(run)
        if divides or not any(map(_has_words, pieces)):
            page.between[-1] += "".join(piece.text for piece in pieces)
            continue
        before, inside, after = _peeled(pieces)
        page.between[-1] += before
        page.passages.append(_passage(inside, rules))
        page.between.append(after)
    return page if page.passages else Page([Passage()], [document, ""])


def _has_words(piece: Piece) -> bool:
    return piece.kind == Kind.TEXT and any(map(str.isalpha, html.unescape(_PLACEHOLDER.sub("", piece.text))))


def _with_closing_codes_fixed(pieces: list[Piece]) -> Iterator[Piece]:
    """An XLIFF placeholder may be a word, but not one that follows the end of a sentence."""
    before, depth, held = "", 0, ""
    for at, piece in enumerate(pieces):
        if (
            piece.kind == Kind.WHOLE
            and piece.name == _XLIFF_PLACEHOLDER
            and _SENTENCE_END.search(before[-20:])
        ):
            following = (pieces[later] for later in range(at + 1, len(pieces)))
            letter = next(
                (own.text.lstrip()[0] for own in following if own.kind == Kind.TEXT and own.text.strip()), ""
            )
            if not letter or (letter.isalpha() and not letter.islower() and not before[-1].isspace()):
                if not depth:
                    piece = piece._replace(kind=Kind.DIVIDER)
                elif pieces[at + 1].kind == Kind.CLOSE:  # It goes with that end tag.
                    held = piece.text
                    continue
        depth += (piece.kind == Kind.OPEN) - (piece.kind == Kind.CLOSE)
        before = piece.text if piece.kind == Kind.TEXT else before
        yield piece._replace(text=held + piece.text) if held else piece
        held = ""


def _peeled(pieces: list[Piece]) -> tuple[str, list[Piece], str]:
    """Space, pictures and elements around the whole of a passage stay where they are."""

    def is_ornament(piece: Piece) -> bool:
        if piece.kind == Kind.WHOLE:
            return not piece.kept and piece.name != _XLIFF_PLACEHOLDER
        return piece.text.isspace()

    first, last, closes, opened = 0, len(pieces) - 1, dict[int, int](), list[int]()
    for at, piece in enumerate(pieces):
        if piece.kind == Kind.OPEN:
            opened.append(at)
        elif piece.kind == Kind.CLOSE:
            closes[opened.pop()] = at
    while is_ornament(pieces[first]) or is_ornament(pieces[last]) or closes.get(first) == last:
        wraps = closes.get(first) == last
        first, last = (
            first + (wraps or is_ornament(pieces[first])),
            last - (wraps or is_ornament(pieces[last])),
        )
    inside = pieces[first : last + 1]
    text = "".join(piece.text for piece in inside if piece.kind not in (Kind.OPEN, Kind.CLOSE))
    before = "".join(piece.text for piece in pieces[:first]) + text[: len(text) - len(text.lstrip(_BLANKS))]
    after = text[len(text.rstrip(_BLANKS)) :] + "".join(piece.text for piece in pieces[last + 1 :])
    return before, inside, after


def _passage(pieces: list[Piece], rules: TextModel | None) -> Passage:
    passage, root = Passage(), Element("", 0)
    opened, padding = [root], " " * bool(rules and rules.tokenized)
    lifted = _PLACEHOLDER if rules and not rules.tokenized else _PLACEHOLDER_OR_ENTITY

    def write(text: str) -> None:
        text = _BLANK_RUN.sub(" ", text)
        passage.text += text.lstrip(" ") if passage.text[-1:] in ("", " ") else text

    def keep(kept: Kept) -> None:
        write(f"{padding}{{{len(passage.kept)}}}{padding}")
        passage.kept.append(kept)

    for at, piece in enumerate(pieces):
        after_word = bool(_SPACED_LETTER.match(passage.text[-1:]))
        before_word = at + 1 < len(pieces) and bool(_SPACED_LETTER.match(pieces[at + 1].text))
        if piece.kind == Kind.OPEN:
            # <a>One</a><a>Two</a> are two words.
            write(" " * (after_word and before_word and pieces[at - 1].kind == Kind.CLOSE))
            opened.append(Element(piece.text, len(passage.text)))
            opened[-2].children.append(opened[-1])
        elif piece.kind == Kind.CLOSE:
            element = opened.pop()
            element.end, element.closing = len(passage.text), piece.text
        elif piece.kind == Kind.WHOLE:
            keep(Kept(piece.text, after_word, before_word))
        else:
            for number, part in enumerate(lifted.split(_ENTITY.sub(_letter_or_entity, piece.text))):
                if number % 2:
                    keep(Kept(part))
                else:
                    write(part)
    return Passage(passage.text.rstrip(" "), root.children, passage.kept)


def _letter_or_entity(entity: re.Match[str]) -> str:
    """Only as letters can caf&eacute; and it&#39;s be translated."""
    meaning = html.unescape(entity[0])
    in_word = entity.string[entity.start() - 1 : entity.start()].isalpha() and (
        entity.string[entity.end() : entity.end() + 1].isalpha()
    )
    return meaning if meaning.isalpha() or (in_word and meaning in "'’\xad") else entity[0]
