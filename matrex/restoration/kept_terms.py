"""Forced terms, followed through restoration, which must neither respell nor divide one."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from matrex_core.text.forced import ForcedTerms, Term
from matrex_core.text.letters import letters_of


def with_terms_kept(
    line: str, terms: Sequence[Term], sentences: list[str]
) -> tuple[list[str], list[list[Term]]]:
    """The `sentences` into which `line` was restored, with its terms as they were, and where those are now.

    A restorer that changed the words is overruled.
    """
    if not terms:
        return sentences, [[] for _ in sentences]
    text = "\n".join(sentences)
    if (places := _places(line, text)) is None:
        return [line], [list(terms)]
    restored, moved, done = "", [], 0
    for start, end, target in terms:
        restored += text[done : places[start]]
        moved.append(Term(len(restored), len(restored) + end - start, target))
        restored, done = restored + line[start:end], places[end - 1] + 1
    sentences = (restored + text[done:]).split("\n")
    firsts = list(accumulate((len(sentence) + 1 for sentence in sentences), initial=0))
    own: list[list[Term]] = [[] for _ in sentences]
    for start, end, target in moved:
        at = bisect_right(firsts, start) - 1
        own[at].append(Term(start - firsts[at], end - firsts[at], target))
    return sentences, own


def with_targets_kept(before: list[str], terms: ForcedTerms, after: list[str]) -> list[str]:
    """Translations `after` their restoration, with the translations of `terms` as they were `before`."""
    rows = zip(before, terms.found_in(before).lines, after, strict=True)
    return [with_terms_kept(line, own, [restored])[0][0] for line, own, restored in rows]


def _places(line: str, restored: str) -> list[int] | None:
    """Where each character of `line` is in `restored`, which adds marks and capitals."""
    places, at = [], 0
    for character in line:
        if not character.isspace():
            while at < len(restored) and (
                restored[at].isspace() or letters_of(restored[at]) != letters_of(character)
            ):
                at += 1
            if at == len(restored):
                return None
        places.append(at)
        at += not character.isspace()
    return places
