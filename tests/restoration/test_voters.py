import itertools
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex.restoration.examples import MARK_TOKENS, RARE
from matrex.restoration.roles import Punctuator, certain
from matrex.restoration.votes import MajorityVote
from matrex_core.text.units import PERIOD

lines = st.lists(
    st.sampled_from(["where", "is", "the", "hotel", "please", "yes", "zzz"]), min_size=1, max_size=4
)


@given(lines)
def test_the_hidden_event_model_equals_a_search_of_every_sequence(restorers, words):
    model, keys, none = (
        restorers["lm"].punctuator,
        mx.Side.from_lines([" ".join(words)]),
        np.zeros(len(words), np.int8),
    )
    possible, scores = [0, *np.flatnonzero(model.lm.knows(MARK_TOKENS))], {}
    for marks in itertools.product(possible, repeat=len(words)):
        tokens = [MARK_TOKENS[PERIOD]]
        for word, mark in zip(words, marks, strict=True):
            tokens += [word if word in model.lm.vocabulary else RARE, *[MARK_TOKENS[mark]] * bool(mark)]
        log_probs = model.lm.score_words(model.lm.word_ids(tokens), np.array([0, len(tokens)]))[0]
        scores[marks] = (
            log_probs[1:].sum() + model.bias * np.count_nonzero(marks[:-1]) + model.endings[marks[-1]]
        )
    ranked = sorted(scores, key=scores.get, reverse=True)
    first, second = model.two_best(keys, none)
    assert tuple(first) == ranked[0]
    assert second[-1] == next(marks[-1] for marks in ranked if marks[-1] != first[-1])
    posteriors = np.zeros((len(words), len(MARK_TOKENS)))
    for marks, score in scores.items():
        posteriors[range(len(words)), marks] += np.exp(float(score))
    with patch("matrex.restoration.lattice._BEAM_OF_SUMS", 30.0):
        found = np.exp(model.log_probs(keys, none))
    assert found == pytest.approx(posteriors / posteriors[0].sum(), abs=1e-3)


class Always(Punctuator):
    def __init__(self, mark):
        self.mark = mark

    def log_probs(self, keys, marks):
        return certain(np.full(len(marks), self.mark))


@given(lines, st.integers(0, 4))
def test_the_majority_decides_the_final_mark_alone(restorers, words, third):
    model, keys, none = (
        restorers["lm"].punctuator,
        mx.Side.from_lines([" ".join(words)]),
        np.zeros(len(words), np.int8),
    )
    first, second = model.two_best(keys, none)
    votes = [first[-1], second[-1], third]
    assert list(MajorityVote(model, Always(third)).punctuate(keys, none)) == [
        *first[:-1],
        max(votes, key=votes.count),
    ]


class Oracle:
    """A restorer of a user's own, which knows that a comma follows the digits 0, 4 and 8."""

    def restore(self, sentences):
        return [
            " ".join(word + "," * word.endswith(tuple("048")) for word in line.split()) for line in sentences
        ]


def test_the_vote_learns_whom_to_trust():
    random = np.random.default_rng(0)
    bare = [" ".join(f"w{number}" for number in random.integers(10**6, size=8)) + " end" for _ in range(1000)]
    text = [f"{line}." for line in Oracle().restore(bare)]
    assert mx.train_restorer(text[:900], voters=["lm", Oracle()]).restore(bare[900:]) == text[900:]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_neural_voter_learns_and_is_saved_whole(tiny_encoder, device, tmp_path, monkeypatch):
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    monkeypatch.setenv("MATREX_DEVICE", device)
    monkeypatch.setattr("matrex.restoration.tagger._RATE", 3e-3)
    random = np.random.default_rng(0)
    bare = [
        " ".join(f"w{number}" for number in random.integers(20, size=length)) + " w99x"
        for length in [8] * 1500 + [300]
    ]
    text = [f"{line}." for line in Oracle().restore(bare)]
    mx.train_restorer(text[:-20], voters=["neural"], encoder=tiny_encoder, epochs=4).save(tmp_path)
    assert str(tiny_encoder) not in (tmp_path / "matrex-model.json").read_text()
    assert (
        mx.score_restoration(mx.load_restorer(tmp_path).restore(bare[-20:]), text[-20:]).marks["all"].f1 > 97
    )
