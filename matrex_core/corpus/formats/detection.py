"""Which format a file has."""

import re
from pathlib import Path

from matrex_core.corpus.files import FilePath, suffix_of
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


def format_of(path: FilePath, data: bytes, *, is_table: bool = False) -> str:
    """The outermost tag counts before the name, which a pipe lacks and which .xml does not settle."""
    head = data[:_HEAD_BYTES].replace(b"\0", b"")  # UTF-16 is usual for TMX.
    if root := _ROOT.match(head):
        name = root[1].decode().lower()
        return name if name in MEMORIES else "nist"
    suffix = suffix_of(path)
    if suffix == ".xml" and b"<?xml" in head[:8]:
        raise InputError(f"{path} is XML, but not TMX, XLIFF or mteval; to read its lines, rename it")
    if is_table and suffix not in _BY_SUFFIX:
        return "tsv" if suffix in (".tsv", ".tab") else "csv"
    return _BY_SUFFIX.get(suffix) or utterance_format(path)


def utterance_format(path: FilePath) -> str:
    return "srt" if ".srt" in map(str.lower, Path(path).suffixes) else "lines"
