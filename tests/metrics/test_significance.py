import json
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from matrex_core.errors import InputError
from matrex_core.metrics import edits, significance
from matrex_core.metrics.scores import score
from matrex_core.metrics.significance import Statistics, compare, estimate, sentence_statistics
from matrex_core.metrics.statistics import scores_of

METRICS = {"bleu": BLEU(), "chrf": CHRF(), "ter": TER()}
WORDS = [f"{consonant}{vowel}n" for consonant in "bdfgklmprs" for vowel in "aeiou"]
_random = random.Random(0)
REFERENCES = [" ".join(_random.choices(WORDS, k=_random.randint(5, 12))) for _ in range(120)]


def system(errors, seed, lines=REFERENCES):
    rng = random.Random(seed)
    return [
        " ".join(rng.choice(WORDS) if rng.random() < errors else word for word in line.split())
        for line in lines
    ]


def test_p_values_and_intervals_agree_with_sacrebleus_paired_test(monkeypatch):
    outputs = {"a": system(0.3, 1), "b": system(0.28, 2), "c": system(0.1, 3)}
    systems = {name: [lines] for name, lines in outputs.items()}
    ours = compare(systems, [REFERENCES])
    # sacreBLEU counts ties only by accidents of rounding, and TER's whole edits often tie.
    monkeypatch.setattr(significance, "_ROUNDING", -1e-9)
    without_ties = compare(systems, [REFERENCES])
    test = PairedTest(list(outputs.items()), METRICS, [REFERENCES], "ar", 3000, n_ar_confidence=2000)
    _, *columns = test()[1].values()
    for metric, column in zip(METRICS, columns, strict=True):
        assert ours["a"][metric].p is None
        for name, theirs in list(zip(outputs, column, strict=True))[1:]:
            own = ours[name][metric]
            assert own.score == theirs.score and own.low < own.score < own.high
            assert without_ties[name][metric].p - 0.03 < theirs.p_value < own.p + 0.03
            assert (own.high - own.low) / 2 == pytest.approx(theirs.ci, rel=0.1)
        assert ours["c"][metric].p < 0.001


def test_p_approaches_the_share_of_all_swaps():
    wanted = REFERENCES[:7]
    pairs = list(zip(system(0.4, 1, wanted), system(0.2, 2, wanted), strict=True))
    results = compare({name: [[pair[name] for pair in pairs]] for name in (0, 1)}, [wanted])
    for name, metric in METRICS.items():
        scores = np.array([metric.corpus_score(list(lines), [wanted]).score for lines in product(*pairs)])
        gaps = np.abs(scores - scores[::-1])
        assert results[1][name].p == pytest.approx(np.mean(gaps >= gaps[0] - 1e-9), abs=0.015)


def test_identical_systems_get_exactly_one_whatever_their_runs():
    runs = [system(0.3, seed) for seed in range(3)]
    sets = [REFERENCES, system(0.1, 7), [line + " man" for line in REFERENCES]]
    results = compare({"a": runs, "same": runs, "turned": runs[::-1], "twice": runs * 2}, sets, trials=500)
    assert {own.p for name in ("same", "turned", "twice") for own in results[name].values()} == {1.0}
    each = tuple(score(run, sets)["ter"].score for run in runs)
    assert results["a"]["ter"].runs == each and results["a"]["ter"].score == pytest.approx(np.mean(each))


def test_repeating_a_run_is_no_further_evidence():
    first, second = system(0.3, 1), system(0.28, 2)
    once = compare({"a": [first], "b": [second]}, [REFERENCES])["b"]
    often = compare({"b": [second] * 5, "a": [first] * 3}, [REFERENCES], baseline="a")["b"]
    for name, own in once.items():
        assert (own.p, own.low) == pytest.approx((often[name].p, often[name].low))


def test_stored_statistics_give_the_same_estimate_and_the_seed_decides_it():
    outputs = [system(0.3, 1), system(0.28, 2)]
    measured = [sentence_statistics(lines, [REFERENCES])["chrf"] for lines in outputs]
    base, own = ([Statistics("chrf", np.array(one.values.tolist()), one.signature)] for one in measured)
    compared = compare({"a": outputs[:1], "b": outputs[1:]}, [REFERENCES], trials=300, seed=4)["b"]["chrf"]
    assert estimate(own, base, 300, 4) == compared != estimate(own, base, 300, 5)


LINES = st.lists(st.sampled_from(["a", "b", "Cat", "cat.", "dog"]), max_size=7).map(" ".join)


@given(st.lists(st.tuples(LINES, LINES.filter(bool), LINES.filter(bool)), min_size=3, max_size=5))
def test_formulas_equal_sacrebleu_for_sentences_and_corpora(rows):
    hypotheses, *sets = map(list, zip(*rows, strict=True))
    sets += [sets[0]] * 4  # Repeats change TER's mean length.
    for name, statistics in sentence_statistics(hypotheses, sets).items():
        whole = METRICS[name].corpus_score(hypotheses, sets).score
        assert statistics.result().score == whole
        assert statistics.signature == METRICS[name].get_signature().format()
        assert scores_of(name, statistics.values.sum(axis=0)) == pytest.approx(whole)
        metric = BLEU(effective_order=True) if name == "bleu" else METRICS[name]
        each = [metric.sentence_score(line, row).score for line, *row in zip(hypotheses, *sets, strict=True)]
        assert statistics.sentence_scores() == pytest.approx(each)


def test_bleu_has_its_precisions_as_details():
    bleu = score(["a b c d e"], [["a b c d f"]])["bleu"]
    assert bleu.details.startswith("80.0/75.0/66.7/50.0 (BP = 1.000") and str(bleu).endswith(" = 66.87")


def test_nothing_but_empty_lines():
    results = compare({"a": [["", ""]], "b": [["word", ""]]}, [["", ""]], trials=50)["b"]
    assert [own.score for own in results.values()] == [0, 0, 100] and results["bleu"].p == 1


def test_repeated_pairs_and_references_are_counted_once(monkeypatch):
    calls = []
    monkeypatch.setattr(edits, "count_edits", lambda *pair: calls.append(pair) or 1)
    for _ in range(2):
        sentence_statistics(["seen only here"] * 3, [["counted only once"] * 3] * 2)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ({}, {}, "at least one name"),
        ({"a": REFERENCES}, {}, "list of runs"),
        ({"a": []}, {}, "list of runs"),
        ({"a": [REFERENCES], "b": [REFERENCES[1:]]}, {}, "119 hypotheses"),
        ({"a": [REFERENCES]}, {"baseline": "z"}, "no system called 'z'"),
        ({"a": [REFERENCES]}, {"trials": 0}, "trials must be"),
    ],
)
def test_bad_comparisons_are_refused(systems, options, message):
    with pytest.raises(InputError, match=message):
        compare(systems, [REFERENCES], **options)


def test_statistics_of_different_metrics_do_not_mix():
    measured = sentence_statistics(REFERENCES, [REFERENCES])
    with pytest.raises(InputError, match="one metric"):
        estimate([measured["bleu"]], [measured["ter"]])


def test_the_command_compares_runs_with_a_baseline(cli, tmp_path):
    files = {"ref": REFERENCES, "base": system(0.3, 1), "one": system(0.2, 2), "two": system(0.2, 3)}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    arguments = ("score", "one", "ref", "--run", "two", "--baseline", "base")
    expected = compare({"baseline": [files["base"]], "system": [files["one"], files["two"]]}, [REFERENCES])
    assert json.loads(cli(*arguments, "--json").out) == json.loads(json.dumps(expected, default=vars))
    assert f"system    {expected['system']['ter']}" in cli(*arguments).out
    assert "p = 1\n" in cli("score", "one", "ref", "--baseline", "one").out
    alone = cli("score", "one", "ref", "--interval").out
    assert "[" in alone and "p =" not in alone


def test_real_paragraphs_and_sentences_equal_sacrebleus_ter(data):
    folder = data / "ecommerce"
    sentences = [
        (folder / "wmt22-en-de" / name).read_text().split("\n")[:200] for name in ("test.de", "test.refB.de")
    ]
    paragraphs = (folder / "ikea-en-de/test.de").read_text().split("\n")[:6]
    for hypotheses, wanted in (sentences, (paragraphs[1:], paragraphs[:-1])):
        assert (
            score(hypotheses, [wanted], metrics=["ter"])["ter"].score
            == TER().corpus_score(hypotheses, [wanted]).score
        )
