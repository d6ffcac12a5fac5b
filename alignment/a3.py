"""GIZA++'s A3 files: for each pair a header, the generated sentence, and the words that generate it.

# Sentence pair (1) source length 2 target length 3 alignment score : 0.002
das Haus ja
NULL ({ 3 }) the ({ 1 }) house ({ 2 })
"""

import glob
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from matrex_core.corpus.files import FilePath, line_error, read_lines
from matrex_core.corpus.links import Links, parse_links

_HEADER = re.compile(r"# Sentence pair \((\d{1,9})\) source length (\d{1,9}) target length (\d{1,9})")
_WORD = re.compile(r"(?<![^ \t])[^ \t]+[ \t]+\(\{((?:[ \t]+[0-9]{1,9})*)[ \t]+\}\)")
_MOST_MISSING = 1_000_000  # Pairs without a record. More is a damaged header.

Record = tuple[int, list[tuple[int, int]]]


def parts_of(path: FilePath) -> list[FilePath]:
    """mgiza writes X.part000, X.part001 and so on in place of X."""
    file = Path(path)
    parts = [] if file.exists() else sorted(file.parent.glob(f"{glob.escape(file.name)}.part*"))
    return [*parts] or [path]


def a3_records(path: FilePath, lines: list[str]) -> Iterator[Record]:
    """Each pair's number, and its (generating position, generated position) links, all counted from 0."""
    at = 0
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        if not (header := _HEADER.match(lines[at])) or not int(header[1]):
            raise line_error(path, at + 1, "expected a header: # Sentence pair (1) source length ...")
        if at + 2 >= len(lines):
            raise line_error(path, len(lines), "the file ends inside a record")
        words = _WORD.findall(lines[at + 2])[1:]
        links = [(word, int(place) - 1) for word, places in enumerate(words) for place in places.split()]
        if len(words) != int(header[2]) or not all(0 <= place < int(header[3]) for _, place in links):
            cause = f"expected NULL and {header[2]} words, each with ({{ positions from 1 to {header[3]} }})"
            raise line_error(path, at + 3, cause)
        yield int(header[1]) - 1, links
        at += 3


def read_directions(forward: FilePath, reverse: FilePath, *, encoding: str = "utf-8") -> tuple[Links, Links]:
    """Two directions of links, source first, each from an A3 file or a file of i-j pairs.

    The `forward` A3 file is the one whose plain sentences are the target's.
    A pair with no record has no links.
    """
    found = [_read(path, encoding, turned) for path, turned in ((forward, False), (reverse, True))]
    count = max(len(one) if isinstance(one, Links) else max(one, default=-1) + 1 for one in found)
    first, second = (
        one
        if isinstance(one, Links)
        else replace(Links.from_pairs(one.get(pair, ()) for pair in range(count)), origin=str(path))
        for one, path in zip(found, (forward, reverse), strict=True)
    )
    return first, second


def _read(path: FilePath, encoding: str, turned: bool) -> Links | dict[int, list[tuple[int, int]]]:
    files = {part: read_lines(part, encoding) for part in parts_of(path)}
    if not next(filter(str.strip, chain(*files.values())), "").startswith("#"):
        return parse_links(enumerate(chain(*files.values()), 1), path)
    records: dict[int, list[tuple[int, int]]] = {}
    for part, lines in files.items():
        for pair, links in a3_records(part, lines):
            if pair in records or pair > _MOST_MISSING + sum(map(len, files.values())):
                line = max(at for at, text in enumerate(lines, 1) if f"pair ({pair + 1})" in text)
                raise line_error(part, line, f"pair {pair + 1} comes twice, or long after the others")
            records[pair] = [(place, word) for word, place in links] if turned else links
    return records
