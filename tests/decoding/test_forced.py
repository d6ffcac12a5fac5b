import numpy as np
import pytest

import matrex as mx
from decoder_bridge.moses.markup import walls_at_punctuation


@pytest.fixture(scope="module")
def decoder():
    corpus = mx.ParallelCorpus(["a b c", "b", "a b"], ["x y z", "w", "x y"])
    links = mx.Links.from_pairs([[(0, 0), (1, 1), (2, 2)], [(0, 0)], [(0, 0), (1, 1)]])
    return mx.Decoder(mx.build_phrase_table(corpus, links), mx.train_lm(corpus.target, 2))


def translations(decoder, line, mode="exclusive"):
    return decoder.decode(mx.parse_markup(["a", line], mode), 1000)[1]


def texts(decoder, line, mode="exclusive"):
    return {hypothesis.text for hypothesis in translations(decoder, line, mode)}


def test_each_mode_keeps_the_options_that_moses_keeps(decoder):
    monotone, line = decoder.with_search(distortion_limit=0), 'a <n translation="new one||y">b</n>'
    assert texts(monotone, line, "exclusive") == texts(monotone, line, "constraint") == {"x new one", "x y"}
    assert texts(monotone, line, "inclusive") == {"x new one", "x y", "x w"}
    assert texts(monotone, line, "ignore") == {"x y", "x w"}
    phrases = {
        mode: {each.text: each.features["PhrasePenalty0"] for each in translations(fewer, line, mode)}["x y"]
        for fewer in [mx.Decoder(monotone.table, monotone.lm, {"PhrasePenalty0": [-1]}, monotone.search)]
        for mode in ("exclusive", "constraint")
    }
    assert phrases == {"exclusive": [2], "constraint": [1]}


def test_a_probability_is_shared_among_the_scores(decoder):
    (only,) = translations(decoder, f'<n translation="q" prob="0.5">{"a " * 60}</n>')
    assert only.features["TranslationModel0"] == pytest.approx([np.log(0.5) / 4] * 4)
    assert only.score > -100


def test_no_jump_crosses_a_wall(decoder):
    assert len(texts(decoder, "p q r s")) == 24
    assert texts(decoder, "p q <wall/> r s") == {"p q r s", "q p r s", "p q s r", "q p s r"}
    walls = walls_at_punctuation(mx.Side.from_lines(["p q , r .", ", p q"]))
    assert np.flatnonzero(walls).tolist() == [2, 3, 4]


@pytest.mark.parametrize("seed", range(12))
def test_every_forced_span_is_translated_even_by_the_narrowest_search(decoder, seed):
    random = np.random.default_rng(seed)
    spans = [" ".join(random.choice(list("abc"), random.integers(1, 10))) for _ in range(12)]
    line = " ".join(
        f'<n translation="T{at}">{span}</n> {random.choice(["", "<wall/>", "a b"])}'
        for at, span in enumerate(spans)
    )
    narrow = decoder.with_search(pop_limit=1 + seed % 3, distortion_limit=seed)
    (best,) = narrow.decode(mx.parse_markup([line], ["exclusive", "constraint"][seed % 2]))[0]
    assert sorted(word for word in best.tokens if word[0] == "T") == sorted(f"T{at}" for at in range(12))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('<n translation="x">a', "never closed"),
        ("a </n>", "closes no open tag"),
        ("a < b", "&lt;"),
        ("<zone> a </zone>", "zones"),
        ('<n translation="x"></n> a', "must cover"),
        ('<n translation="x||y" prob="1">a</n>', "2 translations but 1"),
        ('<n translation="x" prob="0">a</n>', "above zero"),
        ('<n translation="x" prob="high">a</n>', "take numbers"),
        ('<n translation="x">a <n translation="y">b</n></n>', "overlap"),
    ],
)
def test_bad_markup_names_its_line(line, cause):
    with pytest.raises(mx.InputError, match=f"in.txt, line 2: .*{cause}"):
        mx.parse_markup(["a", line], "exclusive", "in.txt")
