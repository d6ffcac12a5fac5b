"""The inline tags of TMX and XLIFF: left out for training, and spelt as HTML for translating."""

import html
import re
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from matrex_core.corpus.formats.held_html import is_html, spelt_like
from matrex_core.corpus.formats.html_pieces import Kind, pieces_of
from matrex_core.corpus.formats.xml_files import XML, Element, inherited, name_of
from matrex_core.text.languages import UNSPACED

# These hold the original file's code, or nothing. Any other element holds text.
_STARTS, _ENDS, _ALONE = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}, {"ph", "x", "it", "ut", "cp"}
_CODES = {*_STARTS, *_ENDS, *_ALONE}
_TAG = re.compile(r'(<g id="?\d+"?>|</g>|<x id="?\d+"?/>)')
_BETWEEN_WORDS = re.compile(rf"(?<=[^\s(\[{UNSPACED}])\0+(?=[^\W{UNSPACED}])")
_BREAK, _WRAPPING = re.compile(r"\s*[\r\n]\s*"), re.compile(r"\s*\n[ \t]+")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def plain_text(segment: Element | None) -> str:
    """On one line. A code that stands alone, such as a line break, keeps the words around it apart."""
    if segment is None:
        return ""
    text = (
        _BETWEEN_WORDS.sub(" ", "".join(_words(segment))).replace("\0", "") if len(segment) else segment.text
    )
    return _BREAK.sub(" ", (text or "").strip())


def _words(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if name_of(child) in _ALONE:
            yield "\0"
        elif name_of(child) and name_of(child) not in _CODES:
            yield from _words(child)
        yield child.tail or ""


class TaggedText:
    """A segment as HTML: `<g id="0">` and `</g>` for a pair of tags, `<x id="1"/>` for any other.

    If its text is HTML already, that is not escaped, and ids have no quotation marks: a tag may be inside an
    attribute's.
    """

    def __init__(self, segment: Element) -> None:
        self._tags: dict[str, tuple[Element, Element | None]] = {}  # An element, and any that closes it.
        self._text = "".join(_words(segment)).replace("\0", "")
        self._holds_html = is_html(self._text)
        self.html = self._spell(segment)
        if inherited(segment, f"{XML}space") != "preserve":
            self.html = "".join(
                _WRAPPING.sub(" ", piece.text) if piece.kind == Kind.TEXT else piece.text
                for piece in pieces_of(self.html)
            )

    @property
    def has_markup(self) -> bool:
        return bool(self._tags) or self._holds_html

    def fill(self, target: Element, translation: str) -> bool:
        """Give `target` this HTML, with the real tags. False if it lacks some: they go last."""
        del target[:]
        target.text, left = None, dict(self._tags)
        stack: list[tuple[Element, Element | None]] = [(target, None)]
        pieces = _TAG.split(translation) if self._tags else [translation]
        for at, piece in enumerate(pieces):
            if at % 2 == 0:
                _add_text(stack[-1][0], _NOT_XML.sub(" ", spelt_like(self._text, piece)))
            elif piece == "</g>":
                _close(stack)
            elif piece in left:
                _open(stack, piece, *left.pop(piece))
            elif piece.startswith("<g"):  # A repeated tag would repeat its id.
                stack.append((stack[-1][0], None))
        while len(stack) > 1:
            _close(stack)
        for piece, elements in left.items():
            _open(stack, piece, *elements)
            _close(stack)
        return not left

    def _spell(self, element: Element, nested: bool = False) -> str:
        def escaped(text: str | None) -> str:
            text = (text or "") if self._holds_html else html.escape(text or "", quote=False)
            return _BREAK.sub(" ", text) if nested or open_ends else text

        ends, open_ends = _paired_codes(element), list[Element]()
        pieces = [escaped(element.text)]
        for child in element:
            if open_ends and child is open_ends[-1]:
                open_ends.pop()
                pieces.append("</g>")
            elif child in ends:
                open_ends.append(ends[child])
                pieces.append(self._tag('<g id="{}">', child, ends[child]))
            elif name_of(child) in _CODES or _is_protected(child):
                pieces.append(self._tag('<x id="{}"/>', child))
            elif name_of(child):
                pieces += self._tag('<g id="{}">', child), self._spell(child, True), "</g>"
            pieces.append(escaped(child.tail))
        return "".join(pieces)

    def _tag(self, form: str, element: Element, end: Element | None = None) -> str:
        spelt = form.format(len(self._tags)).replace('"', "" if self._holds_html else '"')
        self._tags[spelt] = element, end
        return spelt


def _is_protected(element: Element) -> bool:
    return bool(name_of(element)) and (
        element.get("translate") == "no" or element.get("mtype") == "protected"
    )


def _paired_codes(element: Element) -> dict[Element, Element]:
    """Each start code's end, where the two nest as HTML's tags do."""
    starts, ends = list[Element](), dict[Element, Element]()
    for child in element:
        if name_of(child) in _STARTS:
            starts.append(child)
        elif name_of(child) in _ENDS and _pair_id(child) in (ids := [*map(_pair_id, starts)]):
            at = len(ids) - 1 - ids[::-1].index(_pair_id(child))
            ends[starts[at]] = child
            del starts[at:]
    return ends


def _pair_id(code: Element) -> str | None:
    return next(filter(None, map(code.get, ("startRef", "rid", "i", "id"))), None)


def _open(
    stack: list[tuple[Element, Element | None]], spelt: str, start: Element, end: Element | None
) -> None:
    parent = stack[-1][0]
    if end is None and spelt.startswith("<g"):
        stack.append((etree.SubElement(parent, start.tag, start.attrib), None))
        return
    _add_copy(parent, start)
    if end is not None:
        stack.append((parent, end))


def _close(stack: list[tuple[Element, Element | None]]) -> None:
    if len(stack) > 1:
        parent, end = stack.pop()
        if end is not None:
            _add_copy(parent, end)


def _add_copy(parent: Element, code: Element) -> None:
    parent.append(deepcopy(code))
    parent[-1].tail = None


def _add_text(parent: Element, text: str) -> None:
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text
