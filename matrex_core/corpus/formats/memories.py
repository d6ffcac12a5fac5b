"""Opening a TMX or XLIFF file."""

from matrex_core.corpus.files import FilePath
from matrex_core.corpus.formats.memory import Memory
from matrex_core.corpus.formats.tmx import Tmx
from matrex_core.corpus.formats.xliff import Xliff
from matrex_core.corpus.formats.xml_files import element_error, name_of, parse_xml


def parse_memory(data: bytes, path: FilePath, encoding: str) -> Memory:
    root = parse_xml(data, path, encoding)
    if name_of(root) not in ("tmx", "xliff"):
        raise element_error(path, root, f"expected <tmx> or <xliff>, not <{name_of(root)}>")
    return Tmx(root, path) if name_of(root) == "tmx" else Xliff(root, path)
