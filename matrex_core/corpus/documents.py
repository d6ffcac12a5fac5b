"""Files to translate: their texts, and the way to the same file with other texts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from matrex_core.corpus.files import STANDARD_STREAM, FilePath, decode_lines, read_bytes, write_lines
from matrex_core.corpus.formats.detection import FORMATS, MEMORIES, TABLES, format_of
from matrex_core.errors import InputError, require_choice

if TYPE_CHECKING:
    from matrex_core.photos.files import PhotoNames

Column = int | str  # A number counted from one, or a name in the header.
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


@dataclass(frozen=True)
class Document:
    format: str
    texts: list[str]
    _: KW_ONLY
    has_markup: bool = False  # If so, all texts are spelt as HTML, and so must their translations be.
    photo_names: "PhotoNames | None" = None

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        """The file again, with other texts."""
        return iter(texts)

    def write(self, texts: Iterable[str], path: FilePath = STANDARD_STREAM) -> None:
        write_lines(self.lines(texts), path)

    def without_markup(self) -> Self:
        """Without the markup that a translation cannot keep."""
        return self


@dataclass(frozen=True)
class Template(Document):
    """A file with a place for the translation of each of its passages, such as a cell or a segment."""

    passages: list[str] = field(repr=False)
    fill: Callable[[list[str]], str] = field(repr=False)

    @classmethod
    def of(
        cls,
        format: str,
        passages: list[str],
        fill: Callable[[list[str]], str],
        has_markup: bool = False,
        **more: Any,
    ) -> Self:
        texts = [own[start:end] for own in passages for start, end in text_spans(own, has_markup)]
        return cls(format, texts, passages, fill, has_markup=has_markup, **more)

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        given = list(texts)
        if len(given) != len(self.texts):
            raise InputError(f"the document has {len(self.texts):,} texts, but {len(given):,} were given")
        remaining = iter(given)
        whole = self.fill([self._filled(passage, remaining) for passage in self.passages])
        return iter(whole.removesuffix("\n").split("\n"))

    def _filled(self, passage: str, texts: Iterator[str]) -> str:
        pieces, done = list[str](), 0
        for start, end in text_spans(passage, self.has_markup):
            pieces += passage[done:start], next(texts)
            done = end
        return "".join(pieces) + passage[done:]


def text_spans(passage: str, markup: bool) -> list[tuple[int, int]]:
    """Each line is translated on its own, so that breaks stay. One inside a tag or a script ends no line."""
    if markup:
        from matrex_core.corpus.formats.html_pieces import Kind, pieces_of

        passage = "".join(
            own.text if own.kind == Kind.TEXT else "x" * len(own.text) for own in pieces_of(passage)
        )
    return [line.span() for line in _LINE.finditer(passage)]


def read_document(
    path: FilePath,
    format: str | None = None,
    *,
    source_lang: str | None = None,
    target_lang: str | None = None,
    column: Column | Sequence[Column] = (),
    output_column: str | Sequence[str] = (),
    image_column: Column | None = None,
    retranslate: bool = False,
    markup: bool = False,
    encoding: str = "utf-8",
    content: bytes | None = None,
) -> Document:
    """Read what is to be translated in a file. By default, its name and its start give the format.

    Translations that a table, TMX or XLIFF file has already stay, unless `retranslate` is set.
    `markup` says that the text is HTML. `content` is the file's, if it has been read.
    """
    from matrex_core.corpus.utterances import parse_utterances

    columns = [column] if isinstance(column, int | str) else column
    outputs = [output_column] if isinstance(output_column, str) else output_column
    if format:
        require_choice("format", format, FORMATS)
    data = read_bytes(path) if content is None else content
    format = format or format_of(path, data, is_table=bool(columns))
    if format in TABLES:
        from matrex_core.corpus.formats.listing import listing_document
        from matrex_core.corpus.formats.table import parse_table

        table = parse_table(data, path, encoding, [*columns, image_column], format)
        return listing_document(
            table, columns, outputs, image_column, source_lang, target_lang, retranslate, markup
        )
    if columns or outputs or image_column is not None:
        raise InputError(f"--column, --output-column and --image-column are for tables, not for {format}")
    if format in MEMORIES:
        from matrex_core.corpus.formats.memories import parse_memory

        return parse_memory(data, path, encoding).document(source_lang, target_lang, retranslate, markup)
    if format == "nist":
        from matrex_core.corpus.formats.nist import NistFile

        return NistFile(data, path, encoding).document(source_lang, target_lang, markup)
    return replace(parse_utterances(decode_lines(data, path, encoding), path, format), has_markup=markup)
