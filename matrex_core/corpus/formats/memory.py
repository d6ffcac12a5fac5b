"""What TMX and XLIFF share: units that hold a segment for each of some languages."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy

from matrex_core.corpus.documents import Template
from matrex_core.corpus.files import FilePath, display_name
from matrex_core.corpus.formats.inline import TaggedText, plain_text
from matrex_core.corpus.formats.locales import choose_code, matching_codes
from matrex_core.corpus.formats.xml_files import Element, name_of, xml_text
from matrex_core.errors import InputError
from matrex_core.progress import notice
from matrex_core.text.languages import base_language

Unit = dict[str, Element | None]  # By language code, the source first. A missing translation is None.
UNNAMED = ""  # The code of a target whose language the file does not give.


class Memory(ABC):
    def __init__(self, root: Element, path: FilePath) -> None:
        self.root, self.path = root, path
        self.units = list(self.read_units())
        self.codes = {code for unit in self.units for code in unit}

    @abstractmethod
    def read_units(self) -> Iterator[Unit]: ...

    @abstractmethod
    def source_codes(self) -> set[str]:
        """The languages that the file calls its source."""

    @abstractmethod
    def direction(self, source_lang: str | None, target_lang: str | None) -> tuple[str, str]:
        """The codes to translate from and into."""

    @abstractmethod
    def takes(self, unit: Unit, source: str, target: str) -> bool:
        """Whether a unit has a place for such a translation."""

    @abstractmethod
    def place_for(self, segment: Element, target: str) -> Element:
        """The element for a segment's translation, made if need be, and marked as a machine's."""

    def pairs(
        self, source_lang: str | None, target_lang: str | None
    ) -> tuple[list[list[str]], list[str | None]]:
        """The texts of the units that have both languages, and those languages."""
        named = self.codes - {UNNAMED}
        if source_lang:
            sources = named
        else:
            others = named - {*matching_codes(target_lang, named)} if target_lang else named
            sources = self.source_codes() & others or others
        source = choose_code(source_lang, sources, self.path, "--source-lang")
        target = self._code(target_lang, self.codes - {source}, "--target-lang")
        both = [(plain_text(unit.get(source)), plain_text(unit.get(target))) for unit in self.units]
        whole = [pair for pair in both if all(pair)]
        name, codes = display_name(self.path), f"{source} and {target or 'a translation'}"
        if not whole:
            raise InputError(f"{name} has no unit with both {codes}")
        if len(whole) < len(both):
            notice(f"{name}: {len(whole):,} of {len(both):,} units have both {codes}; the rest are left out.")
        if not (source_lang or target_lang):
            self._announce(source, target)
        regional = base_language(source) == base_language(target)
        languages = [code if regional else code.partition("-")[0] or None for code in (source, target)]
        return [list(side) for side in zip(*whole, strict=True)], languages

    def side(self, language: str | None) -> list[str]:
        """A line for every unit."""
        code = self._code(language, self.codes, "--language")
        return [plain_text(unit.get(code)) for unit in self.units]

    def document(
        self, source_lang: str | None, target_lang: str | None, retranslate: bool, markup: bool
    ) -> Template:
        source, target = self.direction(source_lang, target_lang) if self.units else ("", "")
        if self.units and not (source_lang or target_lang):
            self._announce(source, target)
        fit = [at for at, unit in enumerate(self.units) if self.takes(unit, source, target)]
        if other := len(self.units) - len(fit):
            notice(f"Units left as they are, being empty or for other languages: {other:,}.")
        todo = [at for at in fit if retranslate or not plain_text(self.units[at].get(target))]
        if kept := len(fit) - len(todo):
            notice(f"Units that keep the translation they have: {kept:,}. --retranslate replaces them.")
        segments = self._segments(todo, source)
        if flows := sum(bool(sub.text) for segment in segments for sub in segment.iter("{*}sub")):
            notice(f"Texts inside inline codes (<sub>) that are copied untranslated: {flows:,}.")
        texts = [*map(TaggedText, segments)]
        has_markup = markup or any(text.has_markup for text in texts)

        def fill(translations: list[str]) -> str:
            copy, incomplete = type(self)(deepcopy(self.root.getroottree()).getroot(), self.path), 0
            for segment, text, translation in zip(
                copy._segments(todo, source), texts, translations, strict=True
            ):
                place = copy.place_for(segment, target)
                incomplete += not text.fill(place, translation if has_markup else html.escape(translation))
            if incomplete:
                notice(
                    f"Translations that lacked inline tags, which now stand at their ends: {incomplete:,}."
                )
            return xml_text(copy.root)

        passages = [text.html if has_markup else html.unescape(text.html) for text in texts]
        return Template.of(name_of(self.root), passages, fill, has_markup=has_markup)

    def _announce(self, source: str, target: str) -> None:
        notice(
            f"{display_name(self.path)} is read from {source} to {target or 'its translations'}. "
            "--source-lang and --target-lang choose otherwise."
        )

    def _segments(self, units: list[int], code: str) -> list[Element]:
        return [segment for at in units if (segment := self.units[at][code]) is not None]

    def _code(self, wanted: str | None, codes: set[str], option: str) -> str:
        named = codes - {UNNAMED}
        if UNNAMED in codes and not (matching_codes(wanted, named) if wanted else named):
            return UNNAMED
        return choose_code(wanted, named, self.path, option)
