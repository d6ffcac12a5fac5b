"""Alignment matrices, a row for each source word: as SVG, which a browser sets in any script, or as text."""

import html
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len

from matrex_core.corpus.files import STANDARD_STREAM, FilePath, write_lines
from matrex_core.corpus.gold_links import GoldLinks, as_gold
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import MAX_TRAINING_TOKENS, ParallelCorpus, require_corpus
from matrex_core.errors import InputError

_CELL, _LETTER, _GAP, _HEADING = 18, 8, 24, 44
_LONGEST_LABEL = 30


class _Mark(NamedTuple):
    character: str
    style: str


_SURE, _POSSIBLE = _Mark("#", 'fill="#1f4e79"'), _Mark("?", 'fill="#a9c7e4"')
_WRONG, _MISSED = _Mark("x", 'fill="#e66100"'), _Mark("o", 'fill="none" stroke="#e66100" stroke-width="2"')
_LEGEND = {_SURE: "link", _POSSIBLE: "possible", _WRONG: "wrong", _MISSED: "missed"}


class _Figure(NamedTuple):
    line: int
    source: list[str]
    target: list[str]
    matrices: dict[str, dict[tuple[int, int], _Mark]]


def draw_links(
    corpus: ParallelCorpus,
    links: Links,
    path: FilePath = STANDARD_STREAM,
    *,
    gold: GoldLinks | Links | None = None,
    rows: Iterable[int] | None = None,
) -> None:
    """Draw the pairs at `rows`, or all, into a .html or .svg file, or as text into a .txt file or the
    terminal."""
    kind = ".txt" if str(path) == STANDARD_STREAM else Path(path).suffix.lower()
    if kind not in (".html", ".svg", ".txt"):
        raise InputError(f"cannot draw into {path}: name a .html, .svg or .txt file")
    require_corpus(corpus, "corpus")
    require_links(links)
    links.check(corpus)
    gold = None if gold is None else as_gold(gold, len(corpus))
    if gold is not None:
        gold.possible.check(corpus)
    figures = [
        _figure(corpus, links, gold, row)
        for row in (range(len(corpus)) if rows is None else rows)
        if row < len(corpus)
    ]
    legend = _LEGEND if gold is not None else {}
    if kind == ".txt":
        lines = [line for figure in figures for line in _text(figure)]
        lines += ["   ".join(f"{mark.character} {name}" for mark, name in legend.items())] * bool(legend)
    else:
        lines = ['<!DOCTYPE html><meta charset="utf-8"><title>Word links</title>'] * (kind == ".html")
        lines += _svg(figures, legend)
    write_lines(lines, path)


def _figure(corpus: ParallelCorpus, links: Links, gold: GoldLinks | None, row: int) -> _Figure:
    source, target = (list(map(_label, side[row])) for side in (corpus.source, corpus.target))
    if max(len(source), len(target)) > MAX_TRAINING_TOKENS:
        raise InputError(f"line {row + 1} is too long to draw: it has over {MAX_TRAINING_TOKENS} tokens")
    if gold is None:
        return _Figure(row + 1, source, target, {"Links": dict.fromkeys(links[row], _SURE)})
    wanted = dict.fromkeys(gold.possible[row], _POSSIBLE) | dict.fromkeys(gold.sure[row], _SURE)
    found = dict.fromkeys(gold.sure[row], _MISSED) | {link: wanted.get(link, _WRONG) for link in links[row]}
    return _Figure(row + 1, source, target, {"Gold": wanted, "Predicted": found})


def _label(word: str) -> str:
    """Control characters would steer a terminal, and are not allowed in SVG. Joiners shape letters."""
    shown = "".join(
        letter if letter.isprintable() or letter in "\u200c\u200d" else "\ufffd" for letter in word
    )
    return shown if len(shown) <= _LONGEST_LABEL else shown[: _LONGEST_LABEL - 1] + "…"


def _text(figure: _Figure) -> Iterator[str]:
    """Words stand after the matrices, where neither their width nor their direction can shift a column."""
    columns = range(len(figure.target))
    width = max(3 * len(columns), 10)

    def beside(parts: Iterable[str]) -> str:
        return " | ".join(part.ljust(width) for part in parts)

    yield f"Line {figure.line}: " + " ".join(f"{at}:{word}" for at, word in enumerate(figure.target))
    yield beside(figure.matrices).rstrip()
    yield beside("".join(f"{at:3}" for at in columns) for _ in figure.matrices).rstrip()
    for i, word in enumerate(figure.source):
        cells = (
            "".join(f"  {marks[i, j].character if (i, j) in marks else '.'}" for j in columns)
            for marks in figure.matrices.values()
        )
        yield f"{beside(cells)}  {i}:{word}"
    yield ""


def _svg(figures: list[_Figure], legend: dict[_Mark, str]) -> list[str]:
    shapes, top, right = list[str](), _GAP * bool(legend), 100 * len(legend)
    for at, (mark, name) in enumerate(legend.items()):
        shapes += [_square(100 * at, 0, mark), f'<text x="{100 * at + _GAP}" y="13">{name}</text>']
    for figure in figures:
        margin, header = (
            _LETTER * max(map(cell_len, words), default=0) + _GAP // 2
            for words in (figure.source, figure.target)
        )
        width, height, left = _CELL * len(figure.target), _CELL * len(figure.source), 0
        for name, marks in figure.matrices.items():
            shapes.append(
                f'<text x="{left}" y="{top + _GAP}" font-weight="bold">Line {figure.line}: {name}</text>'
            )
            shapes.append(f'<g transform="translate({left + margin} {top + _HEADING + header})">')
            shapes += (
                f'<text x="-6" y="{i * _CELL + 13}" text-anchor="end">{html.escape(word)}</text>'
                for i, word in enumerate(figure.source)
            )
            shapes += (
                f'<text x="6" y="{j * _CELL + 13}" transform="rotate(-90)">{html.escape(word)}</text>'
                for j, word in enumerate(figure.target)
            )
            grid = [
                *(f"M0 {y}h{width}" for y in range(0, height + 1, _CELL)),
                *(f"M{x} 0v{height}" for x in range(0, width + 1, _CELL)),
            ]
            shapes += [
                f'<path d="{"".join(grid)}" stroke="#ddd"/>',
                *(_square(j * _CELL, i * _CELL, mark) for (i, j), mark in marks.items()),
                "</g>",
            ]
            left += max(margin + width, 160) + _GAP
        top, right = top + _HEADING + header + height + _GAP, max(right, left)
    size = f'width="{right}" height="{top}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return [opening, f'<rect {size} fill="white"/>', *shapes, "</svg>"]


def _square(x: int, y: int, mark: _Mark) -> str:
    return f'<rect x="{x + 2}" y="{y + 2}" width="{_CELL - 4}" height="{_CELL - 4}" {mark.style}/>'
