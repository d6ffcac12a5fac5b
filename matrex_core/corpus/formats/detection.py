"""Which format a file has."""

import codecs
import re
from pathlib import Path

from matrex_core.corpus.files import FilePath, display_name, suffix_of
from matrex_core.errors import InputError

UTTERANCES = "lines", "kaldi", "srt"
TABLES = "csv", "tsv"
MEMORIES = "tmx", "xliff"
FORMATS = *UTTERANCES, *TABLES, *MEMORIES, "nist"
NO_ENTITIES = "entities are not resolved; write out the text that they stand for"
_BY_SUFFIX = {".csv": "csv", ".tmx": "tmx", ".xlf": "xliff", ".xliff": "xliff", ".sgm": "nist"}
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\]\s*)?>)*+"
    rb"<(?:\w+:)?(tmx|xliff|mteval|srcset|refset|tstset)[\s>]",
    re.DOTALL | re.IGNORECASE,
)
_HEAD_BYTES = 1 << 14
_TAB_SUFFIXES = ".tsv", ".tab"
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # How .xlsx and .ods begin, and .xls.
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # It begins as that of UTF-16 does.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.-]+)""")


def format_of(path: FilePath, data: bytes, *, is_table: bool = False) -> str:
    """The outermost tag counts before the name, which a pipe lacks and which .xml does not settle."""
    refuse_workbook(path, data)
    head = data[:_HEAD_BYTES].replace(b"\0", b"")  # UTF-16 is usual for TMX.
    if root := _ROOT.match(head):
        name = root[1].decode().lower()
        return name if name in MEMORIES else "nist"
    suffix = suffix_of(path)
    if suffix == ".xml" and b"<?xml" in head[:8]:
        raise InputError(f"{path} is XML, but not TMX, XLIFF or mteval; to read its lines, rename it")
    if is_table and suffix not in _BY_SUFFIX:
        return "tsv" if suffix in _TAB_SUFFIXES else "csv"
    return _BY_SUFFIX.get(suffix) or utterance_format(path)


def named_format(path: FilePath) -> str | None:
    """What the name promises, if that is a table, a memory or an evaluation set."""
    return "tsv" if (suffix := suffix_of(path)) in _TAB_SUFFIXES else _BY_SUFFIX.get(suffix)


def refuse_workbook(path: FilePath, data: bytes) -> None:
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{display_name(path)} is a workbook or an archive; save its sheet as CSV in UTF-8")


def declared_encoding(data: bytes) -> str | None:
    """What a BOM or an XML declaration says."""
    by_bom = next((name for bom, name in _BOMS.items() if data.startswith(bom)), None)
    declaration = _DECLARATION.match(data)
    return by_bom or (declaration[1].decode() if declaration else None)


def utterance_format(path: FilePath) -> str:
    return "srt" if ".srt" in map(str.lower, Path(path).suffixes) else "lines"
