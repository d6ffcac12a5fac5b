import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import TER

from matrex_core.metrics.edits import count_edits


def sacrebleu_edits(hypothesis, reference):
    return TER().sentence_score(" ".join(hypothesis), [" ".join(reference)]).num_edits


def test_the_example_of_snover_et_al():
    reference = "saudi arabia denied this week information published in the american new york times"
    hypothesis = "this week the saudis denied information published in the new york times"
    assert count_edits(hypothesis.split(), reference.split()) == 4


@settings(max_examples=200, deadline=None, derandomize=True)
@given(*[st.lists(st.sampled_from("abcde"), max_size=14)] * 2)
def test_short_lines_full_of_ties_equal_sacrebleu(hypothesis, reference):
    assert count_edits(hypothesis, reference) == sacrebleu_edits(hypothesis, reference)


@pytest.mark.parametrize(
    ("length", "kept", "words"),
    [(70, 70, 60), (80, 45, 200), (40, 40, 3), (130, 2, 9), (100, 2, 9), (160, 1, 50), (90, 30, 30)],
)
def test_long_and_lopsided_lines_meet_the_same_limits_as_in_sacrebleu(length, kept, words):
    rng = random.Random(length)
    whole = [str(rng.randrange(words)) for _ in range(length)]
    part = whole[-kept:]
    for _ in range(3):
        first, middle, last = sorted(rng.randrange(kept + 1) for _ in range(3))
        part[first:last] = part[middle:last] + part[first:middle]
    assert count_edits(part, whole) == sacrebleu_edits(part, whole)
    assert count_edits(whole, part) == sacrebleu_edits(whole, part)
