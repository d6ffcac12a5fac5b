"""The evaluation sets of NIST, IWSLT and WMT, in SGML or XML.

One lenient parser reads both, since published sets of either kind hold bare & and <.
"""

import html
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from html.entities import html5
from html.parser import HTMLParser
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from matrex_core.corpus.documents import Template
from matrex_core.corpus.files import FilePath, decode, display_name, line_error
from matrex_core.corpus.formats.detection import NO_ENTITIES, declared_encoding
from matrex_core.corpus.formats.held_html import as_html, spelt_like
from matrex_core.errors import InputError

SYSTEM = "matrex"
_SETS = "srcset", "refset", "tstset"
_ESCAPE = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|\w+;)", re.DOTALL)
_STRUCTURE = re.compile(r"</?(?:seg|doc)[\s>]", re.IGNORECASE)
_TALK_TAG = re.compile(
    r"<(?:title|description)>(.*)</\w+>|</?(?:doc|url|keywords|speaker|talkid|reviewer|translator)\b.*>"
)
_CODE = re.compile(r"(?!any$)[a-z]{2,3}([-_]\w+)?")
_ENCODING = re.compile(r"""\A(\s*<\?xml[^>]*encoding\s*=\s*)(["']).*?\2""")


class _Tag(NamedTuple):
    name: str
    attributes: dict[str, str]
    start: int
    end: int


@dataclass
class SegmentSet:
    """One source, one reference or one system's output."""

    kind: str
    language: str | None
    texts: dict[tuple[str, str, int], str] = field(default_factory=dict)  # By document, id and repeat.
    spans: list[tuple[_Tag, int]] = field(default_factory=list)  # Each <seg>, and where its text ends.


class NistFile(HTMLParser):
    CDATA_CONTENT_ELEMENTS = ("seg",)  # type: ignore[misc]

    def __init__(self, data: bytes, path: FilePath, encoding: str) -> None:
        super().__init__(convert_charrefs=False)
        stated = declared_encoding(data)
        text = decode(data, path, stated or encoding, option=None if stated else "--encoding")
        self.path, self.text = path, text.removeprefix("\ufeff")
        if (at := self.text.find("<!ENTITY")) >= 0:
            raise self._error(at, NO_ENTITIES)
        self._line_starts = [0, *accumulate(map(len, io.StringIO(self.text, newline="\n")))]
        self._open: dict[str, _Tag] = {}
        self._tags: list[tuple[_Tag, _Tag]] = []  # Those of sets and documents, each with that of its set.
        self._sets: dict[tuple[int, str], SegmentSet] = {}
        self._repeats = Counter[tuple[object, ...]]()
        self._is_xml = False
        self.feed(self.text)
        self.close()
        for name, tag in reversed(self._open.items()):
            if name != "doc":
                raise self._error(tag.start, f"this <{tag.name}> never ends; is the file cut short?")
        if not self._sets:
            raise InputError(f"{display_name(path)} has no <seg> inside a <srcset>, <refset> or <tstset>")

    def only_set(self) -> SegmentSet:
        """The source if there is one, or else the system's output, or else the reference."""
        first, *others = self._first_of("srcset", "tstset", "refset")
        if others:
            raise InputError(
                f"{display_name(self.path)} holds {len(others) + 1} translations of each segment, "
                "where one is needed; put that one in a file of its own"
            )
        return first

    def references(self) -> list[SegmentSet]:
        return self._first_of("refset", "tstset", "srcset")

    def pairs(self) -> tuple[list[list[str]], list[str | None]]:
        """The texts of the source and of each reference, and their languages."""
        source, references = self.only_set(), self.references()
        if source.kind != "srcset" or references[0].kind == "srcset":
            raise InputError(f"{display_name(self.path)} holds only one side; give the other's file too")
        sets = source, *references
        return [in_order_of(source, self.path, own, self.path) for own in sets], [
            own.language for own in sets
        ]

    def document(self, source_lang: str | None, target_lang: str | None, markup: bool) -> Template:
        source = self.only_set()
        texts = [*source.texts.values()]
        first = source.spans[0][0].start
        outer = next(tag for tag, _ in reversed(self._tags) if tag.name in _SETS and tag.start < first)

        def fill(translations: list[str]) -> str:
            edits = []
            translations = [*map(spelt_like, texts, translations)] if markup else translations
            for (tag, end), translation in zip(source.spans, translations, strict=True):
                old = self.text[tag.end : end]
                if old.strip():
                    edits.append(
                        (
                            end - len(old.lstrip()),
                            tag.end + len(old.rstrip()),
                            html.escape(translation, False),
                        )
                    )
            for tag, own_set in self._tags:
                if own_set is outer and (new := self._as_output(tag, source_lang, target_lang)):
                    edits.append((tag.start, tag.end, new))
            pieces, done = list[str](), 0
            for start, end, new in sorted(edits):
                pieces += self.text[done:start], new
                done = end
            return _ENCODING.sub(r'\1"UTF-8"', "".join([*pieces, self.text[done:]]))

        return Template.of("nist", [*map(as_html, texts)] if markup else texts, fill, has_markup=markup)

    def _first_of(self, *kinds: str) -> list[SegmentSet]:
        return next(
            filter(None, ([own for own in self._sets.values() if own.kind == kind] for kind in kinds))
        )

    def _as_output(self, tag: _Tag, source_lang: str | None, target_lang: str | None) -> str | None:
        """mteval looks for the system's name on the set in XML, and on each document in SGML."""
        if tag.name == "/set":
            return "</tstset>"
        attributes = {name: value for name, value in tag.attributes.items() if name != "refid"}
        if tag.name != "doc":
            declared = attributes.get("trglang") if tag.name == "srcset" else None
            if tag.name != "srcset":
                attributes["srclang"] = attributes.get("trglang") or source_lang or "any"
            attributes["trglang"] = declared if declared not in (None, "any") else target_lang or "any"
        if self._is_xml != (tag.name == "doc"):
            attributes["sysid"] = SYSTEM
        elif tag.name == "doc":
            return None
        name = self.text[tag.start + 1 : tag.start + 4] if tag.name == "doc" else "tstset"
        return (
            f"<{name}" + "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items()) + ">"
        )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start = self._position()
        found = _Tag(
            tag,
            {name: value or "" for name, value in attrs},
            start,
            start + len(self.get_starttag_text() or ""),
        )
        self._is_xml |= tag == "mteval"
        if tag in (*_SETS, "doc", "seg"):
            if tag not in _SETS and "set" not in self._open:
                raise self._error(start, f"a <{tag}> outside any <srcset>, <refset> or <tstset>")
            self._open["set" if tag in _SETS else tag] = found
            if tag != "seg":
                self._tags.append((found, self._open["set"]))

    def handle_endtag(self, tag: str) -> None:
        at = self._position()
        if tag in _SETS and "set" in self._open:
            self._tags.append((_Tag("/set", {}, at, self.text.index(">", at) + 1), self._open.pop("set")))
            self._open.pop("doc", None)
        elif tag == "seg":
            if "seg" not in self._open:
                raise self._error(at, "a </seg> that no <seg> opens")
            self._add(self._open.pop("seg"), at)

    def _add(self, segment: _Tag, end: int) -> None:
        raw, outer = self.text[segment.end : end], self._open["set"]
        if _STRUCTURE.search(raw):
            raise self._error(segment.start, "this <seg> has no </seg>")
        document = self._open["doc"].attributes if "doc" in self._open else {}
        author = (
            outer.start,
            "" if outer.name == "srcset" else document.get("sysid") or document.get("refid", ""),
        )
        code = outer.attributes.get("srclang" if outer.name == "srcset" else "trglang", "")
        own = self._sets.setdefault(author, SegmentSet(outer.name, code if _CODE.fullmatch(code) else None))
        key = document.get("docid", "").strip(), segment.attributes.get("id", "").strip()
        self._repeats[author, key] += 1
        text = _ESCAPE.sub(_unescaped, raw)
        own.texts[*key, self._repeats[author, key]] = re.sub(r"\s*[\r\n]\s*", " ", text.strip())
        own.spans.append((segment, end))

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _error(self, position: int, cause: str) -> InputError:
        return line_error(self.path, self.text.count("\n", 0, position) + 1, cause)


def in_order_of(model: SegmentSet, model_path: FilePath, other: SegmentSet, path: FilePath) -> list[str]:
    """The texts of `other`, matched by document and id: sets need not list their documents alike."""
    for has, lacks, name in ((model, other, path), (other, model, model_path)):
        if key := next((key for key in has.texts if key not in lacks.texts), None):
            raise InputError(
                f"a <{lacks.kind}> in {display_name(name)} lacks segment {key[1]!r} of document {key[0]!r}"
            )
    return [other.texts[key] for key in model.texts]


def without_talk_tags(lines: list[str], path: FilePath) -> list[str]:
    """In IWSLT's train.tags files, titles and descriptions lose their tags, and other facts go blank."""
    if not Path(path).name.startswith("train.tags."):
        return lines
    return [(tag[1] or "") if (tag := _TALK_TAG.fullmatch(line.strip())) else line for line in lines]


def _unescaped(match: re.Match[str]) -> str:
    """Only whole, standard references: html.unescape alone would find one in R&copy."""
    if match[2] is None:
        return match[1]
    return html.unescape(match[0]) if match[2].startswith("#") or match[2] in html5 else match[0]
