import json
import logging
import unicodedata

import numpy as np
import pytest

import matrex as mx
from matrex.systems.holdout import hold_out
from matrex_core.storage import MANIFEST

FOUR = mx.ParallelCorpus(
    ["The house is small.", "The book is small.", "The house is old.", "A book is old."],
    ["Das Haus ist klein.", "Das Buch ist klein.", "Das Haus ist alt.", "Ein Buch ist alt."],
    source_lang="en",
    target_lang="de",
)


@pytest.fixture(scope="module")
def system():
    return mx.train(mx.phrasebook("en", "es"))


@pytest.fixture(scope="module")
def unseen():
    return mx.phrasebook("en", "es", unseen=True)


def test_four_sentences_train_with_default_weights(caplog):
    assert mx.train(FOUR).translate(["The book is old."]) == ["Das Buch ist alt."]
    assert "default weights" in caplog.text


@pytest.mark.parametrize(("source", "target"), [("en", "es"), ("zh", "en"), ("es", "zh")])
def test_unseen_sentences_come_out_finished(source, target):
    test = mx.phrasebook(source, target, unseen=True)
    translations = mx.train(mx.phrasebook(source, target)).translate(test.source)
    assert mx.score(translations, test.references)["bleu"].score > 35
    assert not any(" ." in line or " ?" in line or line[0].islower() for line in translations)


def test_one_seed_gives_one_model_at_any_thread_count(tmp_path, system, unseen):
    manifests = []
    for threads in (1, 3):
        mx.train(mx.phrasebook("en", "es"), threads=threads).save(tmp_path / "model")
        manifests.append(
            json.loads((tmp_path / "model" / MANIFEST).read_text())["model"]
        )  # It has checksums.
        loaded = mx.load(tmp_path / "model").nbest(unseen.source, 5, threads=threads)
        assert list(loaded) == list(system.nbest(unseen.source, 5))
    assert manifests[0] == manifests[1]


def test_a_line_translates_alike_in_any_batch(system, unseen):
    lines = unseen.source.lines()
    assert [system.translate([line])[0] for line in lines] == system.translate(lines)


def test_blank_lines_keep_their_place(system):
    translations = system.translate(["", "Thank you.", " \t", "\u3000", "Thank\u2028you.\r"])
    assert translations == ["", translations[1], "", "", translations[1]]
    assert translations[1]
    assert (system.translate([]), system.translate([""])) == ([], [""])


def test_blank_and_long_pairs_change_nothing_but_a_notice(caplog):
    sources, targets = FOUR.source.lines(), FOUR.target.lines()
    noisy = mx.ParallelCorpus(
        ["", "house", " ", "house " * 401, *sources], ["Buch", "", "", "Buch", *targets]
    )
    clean, trained = (mx.train(corpus, tokenized=True) for corpus in (FOUR, noisy))
    assert "3 with an empty side, 1 over 400 tokens" in caplog.text
    assert list(trained.nbest(sources, 5)) == list(clean.nbest(sources, 5))


@pytest.mark.parametrize("tokenized", [False, True])
@pytest.mark.parametrize(
    "word", ["NULL", "<s>", "</s>", "<unk>", "|", "|||", "@@", "&amp;", "q\u0323\u0307x"]
)
def test_no_token_is_special(word, tokenized):
    corpus = mx.ParallelCorpus([f"a {word} b", "a", "b", word], [f"x {word} y", "x", "y", word])
    trained = mx.train(corpus, tokenized=tokenized)
    assert trained.translate([f"a {word} b"]) == [f"x {word} y"]
    assert all(len(line.split(" ||| ")) == 5 for line in trained.nbest([f"a {word} b"], 3).moses_lines())


@pytest.mark.parametrize(
    "kept", ["3.50", "12", "https://a.example/B?c=1", "AB-1234/X", "45x60cm", "👩‍👩‍👧", "Привет"]
)
def test_what_cannot_be_translated_comes_through(system, kept):
    for line in (f"I need {kept} for my room.", f"I NEED {kept} FOR MY ROOM."):
        assert kept in system.translate([line])[0]


def test_case_styles_and_unicode_forms_translate_alike(system, unseen):
    lines = unseen.source.lines()
    ordinary = system.translate(lines)
    assert system.translate([line.upper() for line in lines]) == [line.upper() for line in ordinary]
    assert (
        len(
            set(
                system.translate(
                    [unicodedata.normalize(form, "Where is the café?") for form in ("NFC", "NFD")]
                )
            )
        )
        == 1
    )


def test_a_paragraph_of_2000_words_is_translated_sentence_by_sentence(system, unseen):
    lines = unseen.source.lines() * 9
    assert len(" ".join(lines).split()) > 2000
    assert system.translate([" ".join(lines)]) == [" ".join(system.translate(lines))]


def test_a_line_past_the_limit_is_refused(system):
    with pytest.raises(mx.InputError, match="the line that starts 'a a a a a a a a' has 600 tokens"):
        system.with_search(pop_limit=100_000).translate(["a " * 600])


def test_held_out_pairs_occur_nowhere_else():
    sources = [f"source {at}" for at in range(3000)] + [f"SOURCE {at} !" for at in range(1000)]
    corpus = mx.ParallelCorpus(sources, [f"target {at}" for at in range(4000)])
    monolingual = mx.Side.from_lines(f"target {at}" for at in range(1000, 2000))
    held = np.flatnonzero(hold_out(corpus, np.arange(4000) % 2 == 0, monolingual, seed=1))
    assert len(held) == 200
    assert set(held) <= set(range(2000, 3000, 2))


def test_held_out_pairs_are_added_back(caplog, system):
    with caplog.at_level(logging.INFO, "matrex"):
        mx.train(mx.phrasebook("en", "es"), seed=2)
    assert "150 pairs are held out" in caplog.text
    assert "phrase pairs" in caplog.text
    untuned = mx.train(mx.phrasebook("en", "es"), tuning=None).decoder
    assert (len(system.decoder.table), system.decoder.lm.counts) == (len(untuned.table), untuned.lm.counts)
    assert system.decoder.weights != untuned.weights


@pytest.mark.parametrize(
    ("optimizer", "metric"), [("mira", "bleu"), ("mert", "bleu"), ("mira", "chrf"), ("mert", "chrf")]
)
def test_tuning_raises_the_reported_metric(optimizer, metric):
    corpus, is_dev = mx.phrasebook("en", "zh"), np.arange(1500) % 6 == 0
    untuned, dev = mx.train(corpus.select(~is_dev), tuning=None), corpus.select(is_dev)
    before, after = (
        mx.score(model.translate(dev.source), dev.references, metrics=[metric])[metric].score
        for model in (untuned, untuned.tune(dev, mx.Tuning(optimizer, metric)))
    )
    assert after > before + 0.5


def test_monolingual_text_steers_the_choice_of_words():
    corpus = mx.ParallelCorpus(["big house", "big house"], ["großes Haus", "riesiges Haus"])
    for word in ("großes", "riesiges"):
        monolingual = [f"{word} Haus {at}" for at in range(20)]
        assert mx.train(corpus, tokenized=True, monolingual=monolingual).translate(["big house"]) == [
            f"{word} Haus"
        ]


def test_given_links_and_a_users_aligner_are_used():
    corpus, crossed = mx.ParallelCorpus(["a b"], ["x y"]), mx.Links.from_pairs([[(0, 1), (1, 0)]])

    class Crossing:
        def align(self, corpus):
            return crossed

    assert mx.train(corpus, links=crossed).translate(["a"]) == ["y"]
    assert mx.train(corpus, aligner=Crossing()).translate(["a"]) == ["y"]


def test_links_over_words_are_not_mistaken_for_links_over_tokens():
    with pytest.raises(mx.InputError, match="--tokenized"):
        mx.train(FOUR, links=mx.Links.from_pairs([[(at, at) for at in range(4)]] * 4))


@pytest.mark.parametrize(
    ("corpus", "why"),
    [
        (([], []), "no lines"),
        ((["a", ""], ["", "b"]), "2 with an empty side"),
        ((["a " * 401], ["b"]), "over 400"),
    ],
)
def test_a_corpus_without_usable_pairs_says_why(corpus, why):
    with pytest.raises(mx.InputError, match=why):
        mx.train(mx.ParallelCorpus(*corpus))


def test_a_plain_string_is_no_list(system):
    with pytest.raises(mx.InputError, match="single string"):
        system.translate("Thank you.")
    with pytest.raises(mx.InputError, match="ParallelCorpus"):
        mx.train("train.en")


def test_multi30k_dev_bleu_from_raw_text(data):
    folder = data / "multi30k/raw"
    dev = mx.read_parallel(folder / "dev.en", folder / "dev.de")
    trained = mx.train(mx.read_parallel(folder / "train.en.gz", folder / "train.de.gz"))
    assert mx.score(trained.translate(dev.source), dev.references, metrics=["bleu"])["bleu"].score > 35
