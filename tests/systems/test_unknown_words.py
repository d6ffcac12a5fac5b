import pytest

import matrex as mx

PAIRS = {
    "kleine": "small", "Haus": "house", "Garten": "garden", "Arbeit": "work", "Zimmer": "room",
    "Mario": "Mario", "火车": "train", "站": "station", "und": "and",
}  # fmt: skip


def system(language, **options):
    corpus = mx.ParallelCorpus([*PAIRS, "und und"], [*PAIRS.values(), "and and"], source_lang=language)
    links = mx.Links.from_pairs([[(0, 0)]] * len(corpus))
    return mx.train(
        corpus,
        tokenized=True,
        links=links,
        tuning=None,
        search=mx.SearchSettings(distortion_limit=0),
        **options,
    )


@pytest.mark.parametrize(
    ("language", "word", "translation"),
    [
        ("de", "kleinen", "small"),
        ("de", "Gartenhaus", "garden house"),
        ("de", "Arbeitszimmer", "work room"),
        ("zh", "火车站", "train station"),
        ("de", "Marion", "Marion"),
        ("en", "Gartenhaus", "Gartenhaus"),
        ("de", "kleine2", "kleine2"),
        ("de", "kleinlich", "kleinlich"),
    ],
)
def test_known_forms_and_parts_stand_in_but_not_for_names(language, word, translation):
    assert system(language).translate([word]) == [translation]
    assert system(language, back_off=False).translate([word]) == [word]


def test_links_count_the_words_as_given():
    assert system("de").nbest(["", "Gartenhaus und"], 1)[1][0].links == [(0, 0), (0, 1), (1, 2)]
