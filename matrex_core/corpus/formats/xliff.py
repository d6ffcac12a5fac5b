"""XLIFF 1.2 and 2.x."""

from collections.abc import Iterator
from copy import deepcopy

from matrex_core.corpus.files import display_name
from matrex_core.corpus.formats.inline import plain_text
from matrex_core.corpus.formats.locales import choose_code, standard_code
from matrex_core.corpus.formats.memory import UNNAMED, Memory, Unit
from matrex_core.corpus.formats.xml_files import XML, Element, add_after, element_error, inherited, name_of
from matrex_core.errors import InputError

_UNTRANSLATED = "new", "needs-translation", "initial"
_SEGMENTS = ".//{*}mrk[@mtype='seg']"


class Xliff(Memory):
    """Units marked translate="no" are neither read nor changed."""

    def read_units(self) -> Iterator[Unit]:
        for element in self.root.iter("{*}trans-unit", "{*}segment"):
            if inherited(element, "translate") == "no":
                continue
            source, target = element.find("{*}source"), element.find("{*}target")
            code = _code(element, source, "source-language", "srcLang")
            if source is None or not code:
                raise element_error(self.path, element, "a unit lacks its <source> or its source language")
            into = _code(element, target, "target-language", "trgLang")
            # Some tools start a target as a copy of its source. Others never update the state.
            waits = target is not None and (target.get("state") or element.get("state")) in _UNTRANSLATED
            for own, other in _segments(source, element.find("{*}seg-source"), target):
                copied = waits and plain_text(other) == plain_text(own)
                yield {code: own, UNNAMED if into == code else into: None if copied else other}

    def source_codes(self) -> set[str]:
        return {next(iter(unit)) for unit in self.units}

    def direction(self, source_lang: str | None, target_lang: str | None) -> tuple[str, str]:
        source = choose_code(source_lang, self.source_codes(), self.path, "--source-lang")
        targets = {into for own, into in self.units if own == source}
        target = self._code(target_lang, targets, "--target-lang") or standard_code(target_lang or UNNAMED)
        if not target:
            raise InputError(f"{display_name(self.path)} names no target language; pass --target-lang")
        for unit in self.units:
            if UNNAMED in unit:
                unit[target] = unit.pop(UNNAMED)
        return source, target

    def takes(self, unit: Unit, source: str, target: str) -> bool:
        segment = unit.get(source)
        return (
            [*unit] == [source, target] and segment is not None and bool(len(segment) or plain_text(segment))
        )

    def place_for(self, segment: Element, target: str) -> Element:
        unit = next(segment.iterancestors("{*}trans-unit", "{*}segment"))
        *_, source = unit.iterchildren("{*}source", "{*}seg-source")
        place = unit.find("{*}target")
        if place is None:
            place = add_after(source, "target")
        if space := segment.get(f"{XML}space"):
            place.set(f"{XML}space", space)
        if name_of(unit) == "segment":
            self.root.set("trgLang", _respelt(self.root.get("trgLang"), target))
            unit.set("state", "translated")
            unit.attrib.pop("subState", None)
        else:
            for file in unit.iterancestors("{*}file"):
                file.set("target-language", _respelt(file.get("target-language"), target))
            place.set("state", "needs-review-translation")
            place.set("state-qualifier", "mt-suggestion")
            if unit.get("approved") == "yes":
                unit.set("approved", "no")
        return _marker_in(place, segment, source) if name_of(segment) == "mrk" else place


def _code(unit: Element, text: Element | None, *attributes: str) -> str:
    codes = *(inherited(unit, name) for name in attributes), None if text is None else text.get(f"{XML}lang")
    return standard_code(next(filter(None, codes), UNNAMED))


def _respelt(old: str | None, code: str) -> str:
    return old if old and standard_code(old) == code else code


def _segments(
    source: Element, segmented: Element | None, target: Element | None
) -> list[tuple[Element, Element | None]]:
    """In 1.2, markers cut a unit into segments, unless it was translated as a whole."""
    markers = [] if segmented is None else segmented.findall(_SEGMENTS)
    translated = {} if target is None else {own.get("mid"): own for own in target.iterfind(_SEGMENTS)}
    if not markers or (not translated and plain_text(target)):
        return [(source, target)]
    return [(marker, translated.get(marker.get("mid"))) for marker in markers]


def _marker_in(target: Element, marker: Element, segmented: Element) -> Element:
    if target.find(_SEGMENTS) is None:
        copy = deepcopy(segmented)
        target.text, target[:] = copy.text, [*copy]
    for own in target.iterfind(_SEGMENTS):
        if own.get("mid") == marker.get("mid"):
            return own
    # Translations so far lack this marker: it follows that of the segment before it.
    earlier = [own.get("mid") for own in segmented.iterfind(_SEGMENTS)]
    earlier = earlier[: earlier.index(marker.get("mid"))]
    before = [own for own in target.iterfind(_SEGMENTS) if own.get("mid") in earlier]
    new = deepcopy(marker)
    if before:
        before[-1].tail = before[-1].tail or " "
        before[-1].addnext(new)
    else:
        target.insert(0, new)
    return new
