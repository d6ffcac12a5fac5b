"""Required translations and do-not-translate terms, for any translator that can obey them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from decoder_bridge.nbest import NBestList
from matrex.systems.translator import Translator, require_translator
from matrex.systems.wrapping import Around, languages_of, obeys_terms
from matrex.terms.glossary_files import GlossaryFile, Row
from matrex.terms.markup import MarkupTranslator
from matrex.terms.matching import TermTrie
from matrex_core.corpus.files import FilePath, display_name, line_error
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.text.forced import ForcedTerms, terms_of
from matrex_core.text.inline import FENCE
from matrex_core.text.normalization import clean_chunks


class Glossary:
    """Terms, each with its translation. One whose translation is None or empty stays as it is."""

    def __init__(self, terms: Mapping[str, str | None] | Iterable[tuple[str, str | None]] = ()) -> None:
        self._trie, self._size, self._name = TermTrie(), 0, "the glossary"
        self._file: GlossaryFile | None = None
        self._columns: tuple[int, ...] | None = None  # Those of the file that the trie holds.
        if isinstance(terms, str) or not isinstance(terms, Iterable):
            raise InputError("a Glossary takes a dict of terms; open a file with read_glossary")
        for number, pair in enumerate(terms.items() if isinstance(terms, Mapping) else terms, 1):
            match pair:
                case [str(source), str() | None as target]:
                    self._add(Row(number, source, target or ""))
                case _:
                    raise InputError(f"a glossary takes pairs of a term and its translation, not {pair!r}")

    @classmethod
    def read(cls, path: FilePath, *, encoding: str = "utf-8") -> Self:
        """From a TSV or CSV file. Of more than two languages, `enforced_on` takes its translator's."""
        file = GlossaryFile.read(path, encoding)
        return cls._of(file, tuple(file.languages) if len(file.languages) == 2 else None)

    @classmethod
    def _of(cls, file: GlossaryFile, columns: tuple[int, ...] | None) -> Self:
        glossary = cls()
        glossary._name, glossary._file, glossary._columns = display_name(file.path), file, columns
        for row in file.terms(columns) if columns else ():
            glossary._add(row)
        return glossary

    def __len__(self) -> int:
        return len(self._file.rows) if self._file and not self._columns else self._size

    def __repr__(self) -> str:
        return f"<Glossary of {len(self):,} terms>"

    def find(self, source: Side, *, any_case: bool = False) -> ForcedTerms | None:
        """Its terms in each line, as a layer, unless there are none. Terms that `source` has already stay."""
        if self._file and not self._columns:
            raise InputError(f"{self._name} has more than two languages; enforced_on chooses among them")
        return self._trie.find(source, terms_of(source), any_case=any_case)

    def enforced_on(self, translator: Translator) -> Translator:
        """A translator whose every hypothesis has each term's translation, exactly as it is given here."""
        require_translator(translator)
        if isinstance(translator, MarkupTranslator):
            return replace(translator, translator=self.enforced_on(translator.translator))
        if not obeys_terms(translator):
            raise InputError(
                f"this {type(translator).__name__} cannot obey a glossary: only neural models, phrase-based "
                "ones with the native decoder, and translators made of those can"
            )
        if self._file and (columns := self._file.columns_for(*languages_of(translator))) != self._columns:
            return GlossaryTranslator(translator, self._of(self._file, columns))
        return GlossaryTranslator(translator, self)

    def _add(self, row: Row) -> None:
        source = _tidy(row.source)
        target = _tidy(row.target) or source
        if (entry := self._trie.add(source, target, row.line)) is None:
            raise line_error(self._name, row.line, "the source's column has no term")
        if entry.target != target:
            cause = f"{source!r} becomes {target!r} here, but {entry.target!r} in line {entry.line}; keep one"
            raise line_error(self._name, row.line, cause)
        self._size += entry.line == row.line


def read_glossary(path: FilePath, *, encoding: str = "utf-8") -> Glossary:
    """A term and its translation in each row of a TSV or CSV file. A term alone is left untranslated."""
    return Glossary.read(path, encoding=encoding)


@dataclass(frozen=True, eq=False)
class GlossaryTranslator(Around):
    """In its word links, a term counts as one token on each side."""

    glossary: Glossary

    def hypotheses(self, source: Side, n: int) -> NBestList:
        terms = self.glossary.find(source, any_case=self.takes_bare_text)
        return self.translator.hypotheses(terms.on(source) if terms else source, n).revealed()


def _tidy(text: str) -> str:
    return " ".join(
        chunk for word in text.replace(FENCE, "").split(" ") for chunk in clean_chunks(word) if chunk
    )
