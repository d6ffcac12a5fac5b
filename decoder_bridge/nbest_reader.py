"""Read n-best lists in Moses' format."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from decoder_bridge.nbest import NBestList
from matrex_core.arrays import Floats, offsets_of
from matrex_core.corpus.escaping import unescape
from matrex_core.corpus.files import FilePath, line_error, read_lines
from matrex_core.corpus.links import parse_links
from matrex_core.corpus.side import Side

MOST_COLUMNS = 1_000
_MOST_SENTENCES = 10_000_000
LARGEST_VALUE = 1e30  # Features are stored as float32.

Layout = tuple[tuple[str, int], ...]


class _Entry(NamedTuple):
    line: int
    sentence: int
    text: str = ""
    layout: Layout = ()
    values: tuple[float, ...] = ()
    score: float = 0.0
    links: str = ""


def read_nbest(path: FilePath, sentences: int | None = None, *, encoding: str = "utf-8") -> NBestList:
    """A sentence that the file lacks gets one empty hypothesis, and a feature that a line lacks is zero."""
    entries: list[_Entry] = []

    def fill_gap(line: int, until: int) -> None:
        entries.extend(_Entry(line, at) for at in range(entries[-1].sentence + 1 if entries else 0, until))

    limit = _MOST_SENTENCES if sentences is None else sentences
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            entry = _parse(number, line)
        except ValueError as error:
            raise line_error(path, number, str(error)) from error
        if entries and entry.sentence < entries[-1].sentence:
            raise line_error(path, number, f"sentence {entry.sentence} follows {entries[-1].sentence}")
        if entry.sentence >= limit:
            cause = f"sentence {entry.sentence} is past the last of {limit:,}; they are numbered from 0"
            raise line_error(path, number, cause)
        fill_gap(number, entry.sentence)
        entries.append(entry)
    fill_gap(0, sentences or 0)
    nbest = NBestList(
        offsets_of(np.bincount(np.array([entry.sentence for entry in entries], np.int64))),
        Side.from_lines(entry.text for entry in entries).map_words(unescape),
        np.array([entry.score for entry in entries]),
        *_features(path, entries),
    )
    if any(entry.links for entry in entries):
        return replace(nbest, links=parse_links([(entry.line, entry.links) for entry in entries], path))
    return nbest


def _parse(number: int, line: str) -> _Entry:
    fields = line.split("|||")
    if len(fields) < 4 or not fields[0].strip().isdecimal():
        raise ValueError("expected: sentence number ||| text ||| features ||| score")
    sizes: dict[str, int] = {}
    values, name = [], None
    for word in fields[2].split():
        if word[-1] in "=:":  # Moses wrote `lm:` before it wrote `LM0=`.
            name = word[:-1]
            if sizes.setdefault(name, 0):
                raise ValueError(f"the feature {name} comes twice")
        elif name is None:
            raise ValueError(f"expected a feature name such as LM0=, found {word[:40]!r}")
        else:
            sizes[name] += 1
            values.append(_number(word))
    # A fifth field may be links or, as in 0-1=0-1, the phrase segmentation.
    links = fields[-1].strip() if len(fields) > 4 and "=" not in fields[-1] else ""
    layout = tuple(sizes.items())
    return _Entry(number, int(fields[0]), fields[1], layout, tuple(values), _number(fields[3]), links)


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not abs(value) < LARGEST_VALUE:
        raise ValueError(f"expected a finite number, found {word.strip()[:40]!r}")
    return value


def _features(path: FilePath, entries: list[_Entry]) -> tuple[Floats, dict[str, int]]:
    rows_of: dict[Layout, list[int]] = defaultdict(list)
    for row, entry in enumerate(entries):
        rows_of[entry.layout].append(row)
    columns: dict[str, range] = {}
    width = 0
    for layout, rows in rows_of.items():
        for name, size in layout:
            if name not in columns:
                columns[name], width = range(width, width + size), width + size
            if len(columns[name]) != size:
                cause = f"{name} has {size} values here but {len(columns[name])} on an earlier line"
                raise line_error(path, entries[rows[0]].line, cause)
        if width > MOST_COLUMNS:
            raise line_error(path, entries[rows[0]].line, f"there are over {MOST_COLUMNS:,} feature values")
    features = np.zeros((len(entries), width), np.float32)
    for layout, rows in rows_of.items():
        places = np.array([column for name, _ in layout for column in columns[name]], np.int64)
        features[np.array(rows)[:, None], places] = [entries[row].values for row in rows]
    return features, {name: len(span) for name, span in columns.items()}
