import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


class Dictionary:
    """Links words that share a first letter, and remembers what it was given."""

    def __init__(self):
        self.seen = []

    def align(self, corpus):
        self.seen.append(corpus)
        return mx.Links.from_pairs(
            [(i, j) for i, f in enumerate(source) for j, e in enumerate(target) if f[0] == e[0]]
            for source, target in zip(corpus.source, corpus.target, strict=True)
        )


CORPUS = mx.ParallelCorpus(
    ["a b"] * 3 + ["b", "c1 c2 b", "c1 c2", "c1 c2 c3"],
    ["a1 a2 b"] * 3 + ["a1 a2 b", "b c", "c", "c"],
)


def test_runs_are_packed_only_where_their_word_is_and_links_come_back_unpacked():
    aligner = Dictionary()
    model = mx.WordPacking(aligner, cooccurrences=3, rounds=1).fit(CORPUS)
    assert model.dictionary() == [
        (1, "source", "c1 c2", "c", 3, pytest.approx(2 / 3)),
        (1, "target", "a", "a1 a2", 3, 1),
    ]
    links = model.align(CORPUS)
    assert (aligner.seen[-1].target[0], aligner.seen[-1].target[3]) == (["a1 a2", "b"], ["a1", "a2", "b"])
    assert list(links) == list(Dictionary().align(CORPUS))


@pytest.mark.parametrize(
    ("settings", "entries"), [({"cooccurrences": 4}, 0), ({"cooccurrences": 3, "confidence": 0.7}, 1)]
)
def test_both_thresholds_count(settings, entries):
    assert len(mx.WordPacking(Dictionary(), rounds=1, **settings).fit(CORPUS).dictionary()) == entries


def test_a_later_round_packs_packs():
    model = mx.WordPacking(Dictionary(), cooccurrences=2).fit(CORPUS)
    assert (2, "source", "c1 c2 c3", "c", 1, 1) in model.dictionary()


sentences = st.lists(st.sampled_from(["a1", "a2", "b1", "b2", "c"]), max_size=6).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=12))
def test_packing_words_that_link_alike_changes_no_link(pairs):
    corpus = mx.ParallelCorpus(*zip(*pairs, strict=True))
    assert list(mx.WordPacking(Dictionary(), 1, 0, rounds=3).align(corpus)) == list(
        Dictionary().align(corpus)
    )


def test_tuning_may_choose_no_packing(xl_wa):
    corpus = xl_wa("hu")[0].select(np.arange(600))
    plain = list(mx.NativeAligner().align(corpus))
    assert mx.WordPacking().tuned(corpus, lambda links: list(links) == plain).rounds == 0
    assert mx.WordPacking().tuned(corpus, lambda links: list(links) != plain).rounds == 1


def test_a_saved_model_packs_new_text(xl_wa, tmp_path):
    corpus, _ = xl_wa("hu")
    model = mx.WordPacking(cooccurrences=5).fit(corpus)
    model.save(tmp_path)
    loaded = mx.load_aligner(tmp_path)
    assert loaded.dictionary() == model.dictionary() != []
    assert list(loaded.align(corpus.select(np.arange(300)))) == list(model.align(corpus))[:300]
