from pathlib import Path

import numpy as np
import pytest

import matrex as mx
from alignment.cleaning import calibrated_threshold


def cipher(count=1500):
    """Sentences of random words, and the same in other words."""
    random = np.random.default_rng(0)
    words = [
        ["".join(random.choice([*letters], 5)) for _ in range(150)] for letters in ("abcdefg", "stuvxyz")
    ]
    rows = [random.integers(0, 150, random.integers(6, 12)) for _ in range(count)]
    return [[" ".join(own[at] for at in row) for row in rows] for own in words]


def test_slipped_lines_go_and_the_rest_stay():
    source, target = cipher()
    assert mx.clean(mx.ParallelCorpus(source, target)).kept.all()
    target[100:250] = [*target[101:250], target[100]]
    reasons = mx.clean(mx.ParallelCorpus(source, target)).reasons
    assert np.count_nonzero(reasons[100:250] == "misaligned") > 135
    assert np.count_nonzero(np.delete(reasons, range(100, 250))) < 5


def test_sides_out_of_step_are_reported_and_kept(caplog):
    source, target = cipher()
    assert mx.clean(mx.ParallelCorpus(source[10:], target[:-10])).kept.all()
    assert "out of step" in caplog.text


@pytest.mark.parametrize("middle", [0.3, 0.5])
def test_the_threshold_follows_the_decoys(middle):
    random = np.random.default_rng(0)
    good, bad, decoys = (random.normal(mean, 0.05, 2000) for mean in (middle + 0.3, middle, middle))
    assert abs(calibrated_threshold(np.append(good, bad), decoys) - middle - 0.15) < 0.05


def test_a_test_sentence_is_found_inside_a_paragraph(caplog):
    corpus = mx.ParallelCorpus(
        ["A red chair. Wipe clean with a cloth. Thanks.", "Hi!", "A table."], ["x", "y", "Ein Tisch."]
    )
    tests = [["A new lamp . Wipe clean with a Cloth ! Thanks .", "hi", "Other."], ["Ein Tisch"]]
    source, target = mx.clean(corpus, tests=tests).overlaps
    assert (source.sentences_found, source.lines.tolist()) == (2, [True, True, False])
    assert target.pairs.tolist() == [False, False, True]
    assert "2 of its 3 sentences" in caplog.text
    assert mx.clean(corpus, tests=tests[:1], drop_test=True).corpus.source.lines() == ["A table."]


def test_the_command_accounts_for_every_pair(cli):
    Path("a.csv").write_text("en,de\na  b,x\na b,x\na b,y\nc,\n")
    status, _, err = cli("clean", "a.csv", "--columns", "en", "de", "-o", "o.en", "o.de", "--dropped", "rest")
    assert status == 0
    assert "Kept 2 of 4 pairs. Dropped: 1 with an empty side, 1 repeated." in err
    assert (Path("o.en").read_text(), Path("o.de").read_text()) == ("a  b\na b\n", "x\ny\n")
    assert Path("rest").read_text() == "2\tduplicate\t\ta b\tx\n4\tempty\t\tc\t\n"
    assert "will not overwrite" in cli("clean", "o.en", "o.de", "-o", "p.en", "o.de").err


def test_ikea_overlaps_by_sentence_and_loses_few_pairs(data):
    folder = data / "ecommerce/ikea-en-de"
    corpus = mx.read_parallel(folder / "train.en.gz", folder / "train.de.gz")
    result = mx.clean(corpus, tests=[mx.read_side(folder / "test.en")])
    assert 0.7 < result.overlaps[0].sentences_found / result.overlaps[0].sentences < 0.8
    assert result.kept.mean() > 0.98
