"""TMX 1.1 to 1.4b."""

from collections.abc import Iterator

from lxml import etree

from matrex_core.corpus.formats.inline import plain_text
from matrex_core.corpus.formats.locales import choose_code, matching_codes, standard_code
from matrex_core.corpus.formats.memory import Memory, Unit
from matrex_core.corpus.formats.xml_files import XML, Element, add_after, element_error


class Tmx(Memory):
    def read_units(self) -> Iterator[Unit]:
        """A unit with several variants in a language is read once for each."""
        for element in self.root.iter("{*}tu"):
            variants: dict[str, list[Element]] = {}
            for variant in element.iterchildren("{*}tuv"):
                if not (code := _code_of(variant)):
                    raise element_error(self.path, variant, "a <tuv> has no xml:lang")
                variants.setdefault(code, []).extend(variant.iterchildren("{*}seg"))
            for at in range(max([1, *map(len, variants.values())])):
                yield {code: own[min(at, len(own) - 1)] if own else None for code, own in variants.items()}

    def source_codes(self) -> set[str]:
        header = self.root.find("{*}header")
        declared = None if header is None else header.get("srclang")
        return {*matching_codes(declared, self.codes)} if declared else set()

    def direction(self, source_lang: str | None, target_lang: str | None) -> tuple[str, str]:
        sources = self.codes if source_lang else self.source_codes() or self.codes
        source = choose_code(source_lang, sources, self.path, "--source-lang")
        others = self.codes - {source}
        if target_lang and not matching_codes(target_lang, others):
            return source, standard_code(target_lang)
        return source, choose_code(target_lang, others, self.path, "--target-lang")

    def takes(self, unit: Unit, source: str, target: str) -> bool:
        return bool(plain_text(unit.get(source)))

    def place_for(self, segment: Element, target: str) -> Element:
        source, unit, *_ = segment.iterancestors()
        variants = unit.findall("{*}tuv")
        variant = next((own for own in variants if _code_of(own) == target), None)
        if variant is None:
            variant = add_after(variants[-1], "tuv")
            variant.set("lang" if source.get("lang") else f"{XML}lang", target)
        place = variant.find("{*}seg")
        variant.set("creationtool", "MaTrEx")
        return etree.SubElement(variant, segment.tag) if place is None else place


def _code_of(variant: Element) -> str:
    return standard_code(variant.get(f"{XML}lang") or variant.get("lang") or "")
