import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


@pytest.mark.parametrize(
    ("language", "chunks"),
    [
        ("en", "[PRON He went] [PREP to the station ,] [NONE Tom said to her .]"),
        ("es", "[WH ¿ Dónde está] [DET el tren] [PREP de Madrid ?]"),
        ("fr", "[PRON Il parle] [PREP de l&apos; école]"),
        ("de", "[NONE Gehen] [PRON Sie zum Bahnhof !]"),
        ("zh", "[PRON 他 住] [PREP 在 北京 。]"),
        ("ar", "[NONE ذهب] [PREP الى المحطة] [CONJ و￭ نام]"),
        ("en", "[PUNCT ...]"),
    ],
)
def test_chunks_open_at_markers(language, chunks):
    line = " ".join(word.rstrip("]") for word in chunks.split() if not word.startswith("["))
    assert list(mx.MarkerChunker().chunk(["", line, ""], language).lines()) == ["", chunks, ""]


@given(st.lists(st.lists(st.sampled_from(["the", "of", "dog", ",", "?"]), max_size=7), max_size=4))
def test_chunks_cover_each_line_and_hold_a_word_if_it_has_one(lines):
    chunks = mx.MarkerChunker().chunk(list(map(" ".join, lines)), "en")
    for row, line in enumerate(lines):
        assert [word for _, words in chunks[row] for word in words] == line
        assert all("dog" in words for _, words in chunks[row]) or "dog" not in line


def test_a_users_own_list(cli):
    mx.write_lines(["# chai", "PREP kwa katika", "na,conj", "ya"], "markers")
    assert (
        cli("chunk", "--source-markers", "markers", stdin="chai na maziwa ya moto").out
        == "[NONE chai] [CONJ na maziwa] [OTHER ya moto]\n"
    )
    mx.write_lines(["ya", "ADP kwa"], "markers")
    assert "markers, line 2: a line takes one label" in cli("chunk", "--source-markers", "markers").err
    assert "no marker words for 'sw'" in cli("chunk", "--language", "sw", stdin="chai").err


def chunk_links(source, target, **costs):
    corpus = mx.ParallelCorpus([source], [target], source_lang="en", target_lang="es")
    known = mx.ParallelCorpus(["the dog in house"], ["el perro en casa"])
    lexicon = mx.BilingualLexicon.of(known, mx.Links.from_pairs([[(at, at) for at in range(4)]]))
    return mx.ChunkPhrases(aligner=mx.ChunkAligner(mx.ChunkCosts(**costs))).align(corpus, lexicon)[0]


def test_jumps_cognates_and_labels_each_count():
    assert chunk_links("the dog in house", "en casa el perro") == [((0, 2), (2, 4)), ((2, 4), (0, 2))]
    assert len(chunk_links("the dog in house", "en casa el perro", jump=math.inf)) == 1
    assert chunk_links("the hospital the xyz", "el hospital", skip=9) == [((0, 2), (0, 2))]
    assert chunk_links("the xyz the hospital", "el hospital", skip=9) == [((2, 4), (0, 2))]
    assert chunk_links("a bbb with ccc", "con zzz", skip=9) == [((2, 4), (0, 2))]


def test_a_known_sentence_gets_its_stored_translation_however_long(tmp_path):
    pairs = mx.phrasebook("en", "es")
    source, target = " ".join(pairs.source.lines()[:15]), " ".join(reversed(pairs.target.lines()[:15]))
    corpus = pairs.followed_by(mx.ParallelCorpus([source], [target]))
    assert mx.train(corpus, tuning=None).translate([source]) != [target]
    mx.train(corpus, phrases=[mx.LinkPhrases(), mx.ChunkPhrases()], tuning=None).save(tmp_path)
    assert target in [hypothesis.text for hypothesis in mx.load(tmp_path).nbest(["Hello.", source], 20)[1]]
