"""Putting a passage's markup into its translation, by the word links."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from decoder_bridge.explanation import CharacterLinks, Span
from matrex.terms.passages import Element, Passage
from matrex.terms.units import key, unit_spans
from matrex_core.text.inline import ENTITY

_NUMBERED = re.compile(r"( ?)\{([0-9]{1,9})\}( (?!\{))?")
_NUMBER = re.compile(r"\{[0-9]+\}")
_SPECIAL = re.compile(rf"[<>]|(?!{ENTITY})&")
_ESCAPED = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_STRANGER = -0.75  # What an element pays for taking in a word that belongs outside; its own each earn 1.
_OWN_KEPT = 10
_COGNATE_LETTERS = 4


def with_markup(passage: Passage, translation: str, links: CharacterLinks) -> str:
    """HTML with each element and each kept piece exactly once. Without `links`, they are guessed."""
    tags: list[tuple[int, str]] = []
    if passage.elements:
        placer = _Placer(passage.text, translation, links or _guessed_links(passage.text, translation))
        tags += placer.tags(passage.elements, range(len(placer.units)), 0)
    missing, parts, done = dict(enumerate(passage.kept)), list[str](), 0

    def restored(found: re.Match[str]) -> str:
        if int(found[2]) >= len(passage.kept):
            return found[0]
        if (kept := missing.pop(int(found[2]), None)) is None:
            return found[1]
        return (
            f"{found[1] * (not kept.touches_before)}{kept.text}{(found[3] or '') * (not kept.touches_after)}"
        )

    for place, tag in [*tags, (len(translation), "")]:
        text = _SPECIAL.sub(lambda found: _ESCAPED[found[0]], translation[done:place])
        parts += _NUMBERED.sub(restored, text), tag
        done = place
    return " ".join(filter(None, ["".join(parts).rstrip(" "), *(kept.text for kept in missing.values())]))


def with_kept(passage: Passage, text: str) -> str:
    """Some of a passage or of its translation, with the pieces that its placeholders stand for."""
    kept = {f"{{{number}}}": own.text for number, own in enumerate(passage.kept)}
    return _NUMBER.sub(lambda found: kept.get(found[0], found[0]), text)


class _Placer:
    """Each element takes a run of the translation's units from those that its parent took, so they nest."""

    def __init__(self, text: str, translation: str, links: CharacterLinks) -> None:
        self.units = unit_spans(translation)
        starts, ends = [start for start, _ in self.units], [end for _, end in self.units]
        self._links = sorted(
            (source, unit)
            for source, (start, end) in links
            for unit in range(bisect_right(ends, start), bisect_left(starts, end))
        )
        self._linked = {unit for _, unit in self._links}
        places = {found[0]: found.start() for found in _NUMBER.finditer(text)}
        spelt = (translation[start:end] for start, end in self.units)
        self._kept = {unit: places[own] for unit, own in enumerate(spelt) if own in places}

    def tags(self, elements: list[Element], room: range, place: int) -> Iterator[tuple[int, str]]:
        """Tags in order, each with its place in the text. An element without room is empty, at `place`."""
        runs, taken = [range(0)] * len(elements), set[int]()
        for choose in (self._linked_run, self._nearest_unit):
            for at, element in enumerate(elements):
                runs[at] = runs[at] or choose(element, room, taken)
                taken.update(runs[at])
        for run, element in sorted(zip(runs, elements, strict=True), key=lambda own: own[0].stop):
            start, end = (self.units[run[0]][0], self.units[run[-1]][1]) if run else (place, place)
            yield start, element.opening
            yield from self.tags(element.children, run, start)
            yield end, element.closing

    def _is_free(self, unit: int, element: Element, taken: set[int]) -> bool:
        """No element takes in a picture or a placeholder that it did not have."""
        return unit not in taken and element.start <= self._kept.get(unit, element.start) < element.end

    def _links_of(self, element: Element) -> slice:
        first = bisect_left(self._links, element.start, key=lambda link: link[0][1] - 1)
        return slice(first, bisect_left(self._links, element.end, key=lambda link: link[0][0]))

    def _linked_run(self, element: Element, room: range, taken: set[int]) -> range:
        """The run with the best sum (Kadane's algorithm)."""
        own = {unit for _, unit in self._links[self._links_of(element)] if unit in room}
        best, most, start, total = range(0), 0.0, 0, 0.0
        for unit in range(min(own, default=0), max(own, default=-1) + 1):
            if total <= 0:
                start, total = unit, 0
            gain = _OWN_KEPT if unit in self._kept else unit in own or _STRANGER * (unit in self._linked)
            total = total + gain if self._is_free(unit, element, taken) else 0
            if total > most:
                best, most = range(start, unit + 1), total
        return best

    def _nearest_unit(self, element: Element, room: range, taken: set[int]) -> range:
        """For an element whose words have no link: a link that nobody can click would be lost."""
        at = self._links_of(element).start
        wanted = self._links[at - 1][1] + 1 if at else 0
        free = (range(unit, unit + 1) for unit in room if self._is_free(unit, element, taken))
        return min(free, key=lambda run: abs(run.start - wanted), default=range(0))


def _guessed_links(source: str, target: str) -> CharacterLinks:
    """Words that begin alike pair off in order. The others are spread evenly over one another."""
    sources, targets = unit_spans(source), unit_spans(target)
    alike = defaultdict[str, list[Span]](list)
    for span in reversed(targets):
        alike[_beginning(target[slice(*span)])].append(span)
    pairs = {span: own.pop() for span in sources if (own := alike[_beginning(source[slice(*span)])])}
    paired = set(pairs.values())
    sources, targets = (
        [own for own in sources if own not in pairs],
        [own for own in targets if own not in paired],
    )
    count = max(len(sources), len(targets)) if sources and targets else 0
    spread = (
        (sources[int((at + 0.5) * len(sources) / count)], targets[int((at + 0.5) * len(targets) / count)])
        for at in range(count)
    )
    return [*pairs.items(), *spread]


def _beginning(unit: str) -> str:
    return key(unit)[:_COGNATE_LETTERS] if unit.isalpha() else unit
