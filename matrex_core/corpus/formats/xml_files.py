"""XML in and out, with no entity resolved and nothing fetched."""

import re
from typing import TypeAlias

from lxml import etree

from matrex_core.corpus.files import FilePath, decode, line_error
from matrex_core.corpus.formats.detection import NO_ENTITIES, declared_encoding
from matrex_core.errors import InputError

Element: TypeAlias = etree._Element
XML = "{http://www.w3.org/XML/1998/namespace}"


def parse_xml(data: bytes, path: FilePath, encoding: str) -> Element:
    """`encoding` is for a file that does not say what its own is."""
    named = encoding.lower() not in ("utf-8", "utf8") and not declared_encoding(data)
    source = decode(data, path, encoding).encode() if named else data
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        strip_cdata=False,
        encoding="utf-8" if named else None,
    )
    try:
        root = etree.fromstring(source.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        skipped = source[: len(source) - len(source.lstrip())].count(b"\n")
        cause = re.sub(r", line \d+, column \d+$", "", error.msg).strip()
        raise line_error(
            path, max(error.lineno or 1, 1) + skipped, f"not well-formed XML: {cause}"
        ) from error
    # Left alone, an entity would vanish from the text, or be expanded in an attribute.
    lines = [entry.line for entry in parser.error_log if entry.type_name == "WAR_UNDECLARED_ENTITY"]
    declarations = root.getroottree().docinfo.internalDTD
    if lines or (declarations is not None and declarations.entities()):
        lines += (entity.sourceline or 1 for entity in root.iter(etree.Entity))
        raise line_error(path, min(lines, default=1), NO_ENTITIES)
    return root


def element_error(path: FilePath, element: Element, cause: str) -> InputError:
    return line_error(path, element.sourceline or 1, cause)


def xml_text(root: Element) -> str:
    body = etree.tostring(root.getroottree(), encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def inherited(element: Element, attribute: str) -> str | None:
    return next(
        (own.get(attribute) for own in (element, *element.iterancestors()) if own.get(attribute)), None
    )


def add_after(sibling: Element, name: str) -> Element:
    """A new element, in the namespace of its sibling and indented like it."""
    parent, previous = next(sibling.iterancestors()), sibling.getprevious()
    new = etree.SubElement(parent, str(sibling.tag).removesuffix(name_of(sibling)) + name)
    new.tail, sibling.tail = sibling.tail, parent.text if previous is None else previous.tail
    parent.insert(parent.index(sibling) + 1, new)
    return new
