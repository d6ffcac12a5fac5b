"""HTML as a row of pieces that spell it exactly, since a parser's tree would not give the text back."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from matrex_core.text.inline import ICU_CHOICE

_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z) | <[!?][^<>]*>
    | <(?P<raw>script|style|textarea)(?=[\s>])[^<>]*(?<!/)>.*?(?:</(?P=raw)\s*>|\Z)
    | <(?P<end>/?)(?P<name>[a-z][^\s/<>]*+)(?P<attributes>(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*+)>"""
    f"| (?P<choice>{ICU_CHOICE})",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]*)))?""")
_BLOCKS = frozenset(
    """address article aside base blockquote body br button caption center col colgroup dd details dialog div
    dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe legend li
    link main menu meta nav noscript ol optgroup option p pre rp rt section select summary table tbody td
    template tfoot th thead title tr ul""".split()  # noqa: SIM905
)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
_KEPT = frozenset("code kbd math pre samp sub sup svg var".split())  # noqa: SIM905
_DEEPEST = 100


class Kind(Enum):
    TEXT = auto()
    OPEN = auto()  # These two nest properly, and no DIVIDER comes between them.
    CLOSE = auto()
    WHOLE = auto()  # It stands in a sentence as a word does, and stays as it is.
    DIVIDER = auto()  # No sentence runs across it.


class Piece(NamedTuple):
    kind: Kind
    text: str
    name: str = ""
    kept: bool = False  # Whether its element's content must stay as it is.


def pieces_of(document: str) -> list[Piece]:
    """Block tags divide, and so does an inline tag whose other half is not within reach."""
    pieces, opened = list[Piece](), list[int]()
    for piece in _with_kept_elements_whole(list(_scanned(document))):
        if piece.kind == Kind.OPEN and piece.name not in _BLOCKS and len(opened) < _DEEPEST:
            opened.append(len(pieces))
            piece = piece._replace(kind=Kind.DIVIDER)  # Until it is closed.
        elif piece.kind == Kind.CLOSE and opened and pieces[opened[-1]].name == piece.name:
            at = opened.pop()
            inside = pieces[at + 1 : at + 3]
            if len(inside) < 2 and all(own.text.isspace() for own in inside):  # An icon or an anchor.
                piece = Piece(Kind.WHOLE, "".join(own.text for own in [*pieces[at:], piece]), piece.name)
                del pieces[at:]
            else:
                pieces[at] = pieces[at]._replace(kind=Kind.OPEN)
        elif piece.kind not in (Kind.TEXT, Kind.WHOLE) or piece.name in _BLOCKS:
            piece = piece._replace(kind=Kind.DIVIDER)
            opened.clear()
        pieces.append(piece)
    return pieces


def whole_lines(lines: list[str]) -> list[str]:
    """The lines of a file, but those that share a tag, a comment or an element that is kept as one."""
    joined = [[]] if lines else list[list[str]]()
    for piece in pieces_of("\n".join(lines)):
        first, *others = piece.text.split("\n") if piece.kind == Kind.TEXT else [piece.text]
        joined[-1].append(first)
        joined += ([other] for other in others)
    return list(map("".join, joined))


def _scanned(document: str) -> Iterator[Piece]:
    done = 0
    for found in _MARKUP.finditer(document):
        if done < found.start():
            yield Piece(Kind.TEXT, document[done : found.start()])
        done, name = found.end(), (found["name"] or "").lower()
        if found["end"]:
            yield Piece(Kind.CLOSE, found[0], name)
        elif not name or name in _VOID or found[0].endswith("/>"):
            yield Piece(Kind.DIVIDER if found["raw"] else Kind.WHOLE, found[0], name, bool(found["choice"]))
        else:
            yield Piece(Kind.OPEN, found[0], name, name in _KEPT or _says_no(found["attributes"].lower()))
    if done < len(document):
        yield Piece(Kind.TEXT, document[done:])


def _says_no(attributes: str) -> bool:
    if "translate" not in attributes:
        return False
    values = {name: "".join(value).split() for name, *value in _ATTRIBUTE.findall(attributes)}
    return values.get("translate") == ["no"] or "notranslate" in values.get("class", ())


def _with_kept_elements_whole(pieces: list[Piece]) -> Iterator[Piece]:
    ends, opened = dict[int, int](), defaultdict[str, list[int]](list)
    for at, piece in enumerate(pieces):
        if piece.kind == Kind.OPEN:
            opened[piece.name].append(at)
        elif piece.kind == Kind.CLOSE and opened[piece.name]:
            ends[opened[piece.name].pop()] = at
    at = 0
    while at < len(pieces):
        piece, end = pieces[at], at + 1
        if piece.kept and at in ends:
            end = ends[at] + 1
            piece = Piece(Kind.WHOLE, "".join(own.text for own in pieces[at:end]), piece.name, True)
        elif piece.kept and piece.name in _BLOCKS:  # The end tag of a <p> or an <li> may be left out.
            while end < len(pieces) and pieces[end].name not in _BLOCKS - {"br"}:
                end += 1
            piece = Piece(Kind.DIVIDER, "".join(own.text for own in pieces[at:end]))
        yield piece
        at = end
