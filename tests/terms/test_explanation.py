import pickle
from dataclasses import replace

import numpy as np
import pytest

import matrex as mx

LINES = ["WHERE IS THE TRAIN STATION?", "", "I don't have Zorblat's 2 “tickets”. Are the hotels big?"]


def letters(texts):
    return sorted("".join(texts).replace(" ", ""))


@pytest.mark.parametrize("kind", ["raw", "tokenized", "subwords", "memory", "reranked"])
def test_phrases_spell_the_line_and_its_translation(model, kind):
    explained = mx.explain(model(kind), LINES)
    assert [own.text for own in explained] == model(kind).translate(LINES)
    for line, own in zip(LINES, explained, strict=True):
        assert letters(phrase.source for phrase in own.phrases) == letters(line)
        assert "".join(phrase.target for phrase in own.phrases).replace(" ", "") == own.text.replace(" ", "")


def test_each_origin_is_named(model):
    def origins(translator, line):
        return {phrase.source: phrase.origins for phrase in mx.explain(translator, [line])[0].phrases}

    wider = model("raw").with_dictionary(mx.ParallelCorpus(["yak"], ["búfalo"]))
    assert origins(mx.Glossary({"big inn": "X"}).enforced_on(wider), "yak Zorblat big inn doctor") == {
        "yak": ("dictionary",),
        "Zorblat": ("copied",),
        "big inn": ("glossary",),
        "doctor": ("links",),
    }
    known = mx.explain(model("memory"), mx.phrasebook("en", "es").source.lines()[:100])
    assert {("memory",), ("links", "chunks")} <= {phrase.origins for own in known for phrase in own.phrases}
    chunks = mx.train(mx.phrasebook().select(np.arange(50)), tuning=None, phrases=[mx.ChunkPhrases()])
    assert mx.PhraseTable.from_bundle(chunks.decoder.table.to_bundle()).first_origin == "chunks"


def test_every_hypothesis_carries_its_own_phrases(model):
    nbest = pickle.loads(pickle.dumps(model("reranked").nbest(LINES, 5)))
    for hypothesis in nbest[2]:
        assert letters(phrase.target for phrase in hypothesis.phrases) == letters(hypothesis.text)


def test_pivots_show_both_steps_and_speech_every_sentence(model):
    (own,) = mx.explain(model("pivot"), ["Where is the hotel?"])
    assert letters(phrase.source for phrase in own.previous.phrases) == letters("Where is the hotel?")
    assert letters(phrase.source for phrase in own.phrases) == letters(own.previous.text)
    line = "where is the hotel i need a doctor"
    (own,) = mx.explain(model("speech"), [line])
    assert [own.text] == model("speech").translate([line])
    assert {"hotel", "doctor"} <= {
        word.strip("?.") for phrase in own.phrases for word in phrase.source.split()
    }


@pytest.mark.parametrize("kind", ["neural", "reranked neural", "own"])
def test_a_translator_without_phrases_says_so(model, kind):
    with pytest.raises(mx.InputError, match="no phrases"):
        mx.explain(model(kind), ["Hello."])


def test_wrappers_hand_on_each_lines_layers(model, backwards):
    class Numbers(list):
        def select(self, rows):
            return Numbers(np.array(self)[rows].tolist())

    source = mx.Side.from_lines(["where is the hotel i need a doctor", "<p>a bus<p>a bus"])
    speech = mx.SpeechTranslator(backwards, model("speech").source_restorer)
    for wrapper, expected in (
        (mx.Pivot(model("raw"), backwards, 2), [7, 7, 8, 8]),
        (speech, [7, 7, 8]),
        (mx.MarkupTranslator(backwards), [7, 8, 8]),
    ):
        wrapper.translate(replace(source, layers={"numbers": Numbers([7, 8])}))
        assert backwards.given[-1].layers == {"numbers": expected}
        backwards.uses_photos = False
        assert not wrapper.uses_photos
        backwards.uses_photos = True
        assert wrapper.uses_photos
    assert mx.RerankedTranslator(model("raw"), mx.Reranker([backwards], {})).uses_photos
