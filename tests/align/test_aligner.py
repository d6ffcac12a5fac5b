import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from alignment import hmm
from matrex_core.jit import kernel


@kernel
def run_hmm(direction, steps, width):
    hmm.hmm_posteriors(direction, steps, width)


@pytest.mark.parametrize(("steps", "width"), [(1, 1), (3, 2), (4, 3), (2, 12)])
def test_forward_backward_equals_a_sum_over_every_alignment(steps, width):
    random = np.random.default_rng(steps)
    emissions = random.random((steps, width)) * 3
    direction = hmm.new_direction(random.random(hmm.JUMPS + 1) * 50, max(steps, width))
    stride = width + 2 * hmm.FIRST_COLUMN
    matrix = direction.links[: steps * stride].reshape(steps, stride)[:, hmm.FIRST_COLUMN : -hmm.FIRST_COLUMN]
    matrix[:] = emissions

    def weight(start, end):
        near = direction.jumps[end - start + hmm.BAND] if abs(end - start) <= hmm.BAND else 0
        return near + direction.jumps[hmm.JUMPS] / (width + 2)

    def jump(start, end):
        return weight(start, end) / sum(weight(start, other) for other in range(width + 1))

    expected, total = np.zeros((steps, width + 1)), 0
    for path in itertools.product(range(width + 1), repeat=steps):  # `width` stands for no link.
        probability, last = 1.0, -1
        for step, position in enumerate(path):
            probability *= (
                hmm._NULL_WEIGHT if position == width else jump(last, position) * emissions[step, position]
            )
            last = last if position == width else position
        probability *= jump(last, width)
        expected[range(steps), path] += probability
        total += probability
    run_hmm(direction, steps, width)
    assert matrix == pytest.approx(expected[:, :width] / total, abs=1e-5)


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


def test_alignment_error_on_human_links(data):
    def lines(language):
        parts = ("dev", "train", "test")
        return [line for part in parts for line in mx.read_lines(data / f"xl-wa/en-es/{part}.{language}")]

    gold = list(mx.read_links(data / "xl-wa/en-es/dev.links"))
    found = list(mx.NativeAligner().align(mx.ParallelCorpus(lines("en"), lines("es"))))[: len(gold)]
    shared = sum(len(set(ours) & set(theirs)) for ours, theirs in zip(found, gold, strict=True))
    assert 1 - 2 * shared / sum(map(len, [*found, *gold])) < 0.19


@pytest.mark.parametrize(
    "heuristic", ["intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and"]
)
def test_heuristics_equal_symal(data, cli, heuristic):
    folder = data / "moses-reference"
    directions = folder / "es-en.A3.final.gz", folder / "en-es.A3.final.gz"
    assert cli("symmetrize", *directions, "--heuristic", heuristic, "-o", "links").status == 0
    assert list(mx.read_links("links")) == list(mx.read_links(folder / f"links.{heuristic}"))


RECORD = "# Sentence pair ({}) source length 2 target length 2 alignment score : 1\nx y\n"


def test_a3_records_go_by_their_number_and_no_word_is_special(tmp_path):
    (tmp_path / "a3").write_text(RECORD.format(2) + "NULL ({ }) ({ ({ }) NULL ({ 1 2 }) \r\n")
    forward, reverse = mx.read_directions(tmp_path / "a3", tmp_path / "a3")
    assert (list(forward), list(reverse)) == ([[], [(1, 0), (1, 1)]], [[], [(0, 1), (1, 1)]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RECORD.format(1), "line 2: the file ends"),
        (RECORD.format(1) + "NULL ({ }) a ({ 1 }) b ({ 3 })", "line 3: expected NULL and 2 words"),
        (RECORD.format(1) + "NULL ({ }) a ({ 1 }) b ({", "line 3: expected NULL and 2 words"),
        (2 * (RECORD.format(1) + "NULL ({ }) a ({ }) b ({ })\n"), "line 4: pair 1 comes twice"),
    ],
)
def test_a_damaged_a3_file_is_refused(tmp_path, text, cause):
    (tmp_path / "a3").write_text(text)
    with pytest.raises(mx.InputError, match=cause):
        mx.read_directions(tmp_path / "a3", tmp_path / "a3")


link_sets = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=8)


@given(link_sets, link_sets)
def test_each_heuristic_holds_the_one_before(forward, reverse):
    both = mx.Links.from_pairs([forward]), mx.Links.from_pairs([reverse])
    names = "intersect", "grow-diag", "grow-diag-final-and", "union"
    results = [set(mx.symmetrize(*both, name)[0]) for name in names]
    assert forward & reverse == results[0] <= results[1] <= results[2] <= results[3] == forward | reverse
