import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import matrex as mx
from matrex_core.lm import word_classes as module
from matrex_core.lm.class_model import lm_from_bundle


def likelihood(sentences, class_of):
    rows = [["end", *map(class_of.get, sentence), "end"] for sentence in sentences]
    bigrams = Counter(pair for row in rows for pair in pairwise(row))
    singles = Counter(name for row in rows for name in row[1:])
    return sum(n * math.log(n) for n in bigrams.values()) - 2 * sum(n * math.log(n) for n in singles.values())


@pytest.mark.parametrize("seed", range(8))
def test_no_single_move_raises_the_likelihood(seed, monkeypatch):
    monkeypatch.setattr(module, "_SWEEPS", 30)
    random = np.random.default_rng(seed)
    text = mx.Side.from_lines(" ".join(random.choice(list("aaabbcdefghi"), 6)) for _ in range(25))
    class_of = dict(zip(text.vocabulary.words, module.word_classes(text, 3).tolist(), strict=True))
    moves = [likelihood(text, class_of | {word: other}) for word in class_of for other in range(3)]
    assert likelihood(text, class_of) == pytest.approx(max(moves))


def test_an_unseen_sequence_of_known_kinds_of_word_is_likely():
    nouns, verbs = ["cat", "dog", "hen", "cow"], ["eats", "runs", "naps", "sits"]
    lines = [f"the {n} {v}" for i, n in enumerate(nouns) for j, v in enumerate(verbs) if i != j]
    lm = lm_from_bundle(mx.train_class_lm(lines, 3).to_bundle())
    unseen, seen, scrambled = lm.log_probs(["the cat eats", "the cat runs", "the runs cat"])
    assert unseen == seen > scrambled + 3
