import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from alignment.native import hmm
from alignment.native.constants import Constants
from alignment.native.words import KINDS, WORD
from matrex_core.jit import kernel


@kernel
def run_hmm(way, given, steps, constants):
    hmm.prepare_jumps(way, given)
    hmm.hmm_posteriors(way, way.emissions, steps, len(given), constants)
    hmm.count_jumps(way, steps, given)


@pytest.mark.parametrize(("steps", "width"), [(1, 1), (3, 2), (4, 3), (2, 14), (2, 15), (2, 33)])
def test_forward_backward_equals_a_sum_over_every_alignment(steps, width):
    random, constants, stride = np.random.default_rng(steps), Constants(), (width + 17) // 16 * 16
    emissions, words = random.random((steps, width)) * 3, np.zeros(width, WORD)
    words["kind"] = random.integers(3, size=width)
    jumps = hmm.jump_probabilities(random.random((KINDS + 1, 16)) * 50, constants)
    way = hmm.Direction(jumps, *hmm.cut_scratch(hmm.scratch_sizes(16 * stride, stride)))
    way.emissions.reshape(16, stride)[1 : steps + 1, 1 : width + 1] = emissions
    way.emissions.reshape(16, stride)[steps + 1, width + 1] = 1

    def kind(start):
        return hmm.START if start < 0 else words["kind"][start]

    def weight(start, end):
        own = jumps.reshape(-1, 16)[kind(start)]
        return (own[end - start + hmm.BAND] if abs(end - start) <= hmm.BAND else 0) + own[hmm.FAR] / (
            width + 1
        )

    def jump(start, end):
        return weight(start, end) / sum(weight(start, other) for other in range(width + 1))

    expected, departures, total = np.zeros((steps, width + 1)), np.zeros(KINDS + 1), 0
    for path in itertools.product(range(width + 1), repeat=steps):  # `width` stands for no link.
        linked = [(step, position) for step, position in enumerate(path) if position < width]
        stops = [-1, *(position for _, position in linked), width]
        probability = constants.null_weight ** (steps - len(linked)) * np.prod(
            [emissions[link] for link in linked]
        )
        probability *= np.prod([jump(*move) for move in itertools.pairwise(stops)])
        expected[range(steps), path] += probability
        np.add.at(departures, list(map(kind, stops[:-1])), probability)
        total += probability
    run_hmm(way, words, steps, constants)
    posteriors = way.posteriors.reshape(16, stride)[1 : steps + 1, 1 : width + 1]
    assert posteriors == pytest.approx(expected[:, :width] / total, abs=1e-5)
    assert way.jump_counts.reshape(-1, 16).sum(axis=1) == pytest.approx(departures / total, abs=1e-4)


def test_a_shuffled_cipher_is_recovered_and_every_line_keeps_its_place():
    random = np.random.default_rng(0)
    sentences = [random.choice(60, 6, replace=False) for _ in range(300)]
    order = [0, 2, 1, 3, 5, 4]
    sources = [" ".join(f"s{word}" for word in words) for words in sentences]
    targets = [" ".join(f"T{word}" for word in words[order]) for words in sentences]
    links = mx.NativeAligner().align(
        mx.ParallelCorpus(
            ["", "s1", *sources, " ".join(sources * 2)], ["T1", "", *targets, " ".join(targets * 2)]
        )
    )
    assert list(links)[:-1] == [[], [], *[list(zip(order, range(6), strict=True))] * 300]
    assert len(set(links[-1]) & {(at - at % 6 + order[at % 6], at) for at in range(3600)}) > 3400


@pytest.mark.parametrize(("language", "most"), [("es", 12.5), ("ru", 17), ("hu", 30.5)])
def test_alignment_error_on_human_links(xl_wa, language, most):
    corpus, gold = xl_wa(language)
    assert mx.score_links(mx.NativeAligner().align(corpus).select(np.arange(len(gold))), gold).aer < most


def test_long_sentences_with_nothing_spelt_alike_are_learnt_from(xl_wa):
    corpus, gold = xl_wa("es")
    cipher = corpus.target.map_words(lambda word: chr(0x4E00 + corpus.target.vocabulary.id(word)))
    paragraphs = (
        [" ".join(lines[at : at + 6]) for at in range(0, len(lines), 6)]
        for lines in (corpus.source.lines(), cipher.lines())
    )
    model = mx.NativeAligner().fit(mx.ParallelCorpus(*paragraphs))
    assert (
        mx.score_links(
            model.align(mx.ParallelCorpus(corpus.source, cipher).select(np.arange(len(gold)))), gold
        ).aer
        < 30
    )


def test_case_threads_saving_and_company_change_nothing(xl_wa, tmp_path):
    corpus, _ = xl_wa("ru")
    links = list(mx.NativeAligner().align(corpus))
    with mx.use_threads(1):
        mx.NativeAligner().fit(mx.ParallelCorpus(corpus.source.map_words(str.upper), corpus.target)).save(
            tmp_path
        )
    model = mx.load_aligner(tmp_path)
    assert list(model.align(corpus)) == links
    assert [model.align_pair(corpus.source[row], corpus.target[row]) for row in range(200)] == links[:200]


def test_unseen_words_link_by_stem_spelling_and_place(xl_wa):
    model = mx.NativeAligner().fit(xl_wa("es")[0])
    found = model.align_pair(
        "Zorblax thanked the Quuxian commissioners", "los comisionados quuxianos , thanked Zorblax"
    )
    assert {(0, 5), (2, 0), (3, 2), (4, 1)} <= set(found)
    assert (1, 0) in mx.NativeAligner().fit(xl_wa("ru")[0]).align_pair(
        "visited Montevideo", "Монтевидео посетил"
    )


def test_misaligned_pairs_score_low(xl_wa):
    corpus, _ = xl_wa("es")
    order = np.arange(len(corpus))
    order[::10] = np.roll(order[::10], 1)
    noisy = mx.ParallelCorpus(corpus.source, corpus.target.select(order))
    scores = mx.pair_scores(noisy, mx.NativeAligner().fit(noisy).link_probabilities(noisy))
    assert np.mean(np.argsort(scores)[: len(order[::10])] % 10 == 0) > 0.9


lines = st.lists(
    st.sampled_from(["a", "B", "b", "the", ",", "NULL", "é", "\u0301", "12", "中文", "\r", "x" * 300]),
    max_size=20,
)


@given(st.lists(st.tuples(lines, lines), max_size=6))
def test_every_output_fits_any_text(pairs):
    corpus = mx.ParallelCorpus(
        *([" ".join(pair[side]) for pair in [(["a"], ["b"]), *pairs]] for side in (0, 1))
    )
    model = mx.NativeAligner().fit(corpus.select(np.arange(min(3, len(corpus)))))
    links, weighted, (forward, reverse) = (
        model.align(corpus),
        model.link_probabilities(corpus),
        model.align_both_ways(corpus),
    )
    for found in (links, weighted.links, forward, reverse):
        found.check(corpus)
    assert links.among(weighted.links).all()
    assert ((weighted.weights > 0) & (weighted.weights <= 1)).all()
    assert all(len({j for _, j in line}) == len(line) for line in forward)
    assert all(len({i for i, _ in line}) == len(line) for line in reverse)


def test_the_lexicon_counts_links_against_occurrences():
    corpus = mx.ParallelCorpus(["The dog", "the cat", "the"], ["el perro", "la gata", "el"])
    lexicon = mx.BilingualLexicon.of(corpus, mx.Links.from_pairs([[(0, 0), (1, 1)], [(1, 1)], [(0, 0)]]))
    assert lexicon.lookup("THE") == [("the", "el", 2, pytest.approx(2 / 3), 1)]
    assert lexicon.lookup("mouse") == []
