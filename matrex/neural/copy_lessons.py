"""Made-up training pairs that show where placeholders go, since a corpus may hold hardly any codes."""

from collections.abc import Iterator

import numpy as np

from matrex_core.arrays import gather_rows, row_of_each
from matrex_core.corpus.parallel import ParallelCorpus

_LEAST_DICE = 0.3
_MOST_WORD_PAIRS = 3_000_000
_MOST_IN_A_PAIR = 3

Lesson = tuple[list[str], list[str], list[tuple[int, int]]]


def copy_lessons(corpus: ParallelCorpus, seed: int) -> Iterator[Lesson]:
    """(source, target, copies): real pairs, with copies at or before words that translate each other."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(corpus))
    cost = np.cumsum((corpus.source.lengths * corpus.target.lengths)[rows])
    sample = corpus.select(rows[cost <= _MOST_WORD_PAIRS])
    translation = _likely_translations(sample)
    wanted = max(len(corpus) // 25, min(len(corpus) // 2, 1000))
    for _, source, target in zip(range(wanted), sample.source, sample.target, strict=False):
        words = [
            word for word in source if source.count(word) == target.count(translation.get(word, "")) == 1
        ]
        chosen = random.permutation(len(words))[: random.integers(_MOST_IN_A_PAIR) + 1]
        marked = {translation[words[at]]: words[at] for at in sorted(chosen)}
        for translated, word in marked.items():
            if random.random() < 0.7:  # A size or a code mostly comes on top of the words around it.
                source.insert(source.index(word), word)
                target.insert(target.index(translated), translated)
        if marked:
            yield (
                source,
                target,
                sorted((source.index(word), target.index(to)) for to, word in marked.items()),
            )


def _likely_translations(corpus: ParallelCorpus) -> dict[str, str]:
    """For source words that have one, the target word with the best Dice coefficient."""
    source, target = corpus.source, corpus.target
    partners, offsets = gather_rows(target.offsets, row_of_each(source.offsets))
    keys = np.repeat(source.tokens.astype(np.int64), np.diff(offsets)) * len(target.vocabulary)
    keys, together = np.unique(keys + target.tokens[partners], return_counts=True)
    words, translations = np.divmod(keys, len(target.vocabulary))
    counts = source.word_counts()[words], target.word_counts()[translations]
    dice = 2 * np.minimum(together, np.minimum(*counts)) / np.add(*counts)
    likely = np.flatnonzero((dice >= _LEAST_DICE) & (together > 1))
    return {
        source.vocabulary.words[words[at]]: target.vocabulary.words[translations[at]]
        for at in likely[np.argsort(dice[likely], kind="stable")]
        if source.vocabulary.words[words[at]].isalpha()
    }
