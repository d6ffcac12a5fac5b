import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.readers import read_side
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.errors import InputError, ModelError
from matrex_core.storage import Bundle, load_bundle, save_bundle
from matrex_core.text.model import TextModel
from matrex_core.text.subwords import SubwordTokenizer
from matrex_core.text.tokenizer import register_tokenizer
from matrex_core.text.word_list import WordList

PAIRS = [
    ("The man is in the street.", "Der Mann ist auf der Straße."),
    ("A big dog sees a man.", "Ein großer Hund sieht einen Mann."),
    ("Is it OK, Tom Smith?", "Ist es OK, Tom Smith?"),
    ('He said "it\'s a very big dog".', "Er sagte „ein sehr großer Hund“."),
    ("I think he is 50 % sure.", "Ich denke, er ist zu 50 % sicher."),
]


def learn(pairs=PAIRS, languages=("en", "de"), **settings):
    sources, targets = zip(*pairs, strict=True)
    corpus = ParallelCorpus(sources, targets, source_lang=languages[0], target_lang=languages[1])
    return TextModel.learn(corpus, **settings)


@pytest.fixture(scope="module")
def model():
    return learn()[0]


def seen(model, line):
    return model.prepare_source(Side.from_lines([line])).tokens.lines()[0]


def finished(model, line, tokens=None, links=None):
    """The output for `line` if the translator gave `tokens`, or else copied everything."""
    source = model.prepare_source(Side.from_lines([line]))
    output = source.tokens if tokens is None else Side.from_lines([tokens])
    return model.finish(source, np.zeros(1, np.int32), output, links and Links.from_pairs([links]))[0]


def test_training_text_is_truecased_and_prepared_like_any_other():
    model, corpus = learn()
    assert corpus.source.lines()[0] == "the man is in the street ."
    assert corpus.target.lines()[3] == "er sagte „ ein sehr großer Hund ￭“ ."
    assert (
        model.prepare_target(Side.from_lines(target for _, target in PAIRS)).lines() == corpus.target.lines()
    )


def test_source_quotes_share_one_spelling(model):
    spellings = ['"it\'s"', "“it’s”", "„it’s“", "«it's»", "« it's »"]
    assert {seen(model, line) for line in spellings} == {"“ it 's ”"}


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("The man is in the street.", "Der Mann ist auf der Straße."),
        ("THE MAN IS IN THE STREET.", "DER MANN IST AUF DER STRASSE."),
        ("The Man Is In The Street.", "Der Mann Ist Auf Der Straße."),
        ("The Man Is in the Street.", "Der Mann Ist auf der Straße."),
    ],
)
def test_style_is_taken_off_and_put_back(model, line, output):
    assert seen(model, line) == "the man is in the street ."
    assert finished(model, line, "der Mann ist auf der Straße .") == output


@pytest.mark.parametrize("line", ["OK", "Tom Smith", "I", "Zorg Blip", "2XL"])
def test_names_and_acronyms_are_no_style(model, line):
    assert seen(model, line) == line
    assert finished(model, line, "es ist sicher") == "Es ist sicher"


def test_german_nouns_are_no_style_and_capitals_find_their_sharp_s():
    model, _ = learn([pair[::-1] for pair in PAIRS], ("de", "en"))
    assert finished(model, "Der Hund auf der Straße", "the dog in the street") == "The dog in the street"
    assert seen(model, "DER HUND AUF DER STRASSE") == "der Hund auf der Straße"


def test_turkish_i():
    model, _ = learn([("Bu iyi bir ışık.", "Bu iyi bir ışık.")], ("tr", "tur"))
    assert seen(model, "İYİ IŞIK") == "iyi ışık"
    assert finished(model, "İYİ IŞIK") == "İYİ IŞIK"
    assert finished(model, "İyi ışık") == "İyi ışık"


def test_a_shouted_word_follows_its_link(model):
    output = finished(model, "A VERY big dog", "ein sehr großer Hund", [(0, 0), (1, 1), (2, 2), (3, 3)])
    assert output == "Ein SEHR großer Hund"


def test_styles_spare_addresses_and_unknown_words(model):
    assert finished(model, "THE DOG www.a.de/x 45x60cm", "der Hund www.a.de/x 45x60cm") == (
        "DER HUND www.a.de/x 45x60cm"
    )
    assert finished(model, "A dog sees zorg", "zorg sieht ein Hund") == "zorg sieht ein Hund"


@pytest.mark.parametrize(
    "text",
    [
        *("50%", "$3.50", "10:30", "#tag", "C++", "45x60cm", "AB-1234/X", "1,000.5", "5°C", "3+4=7"),
        *("https://a.org/B?c=d&e=f", "a.b@c.de", "👨‍👩‍👧🇩🇪", "ქართული", "北京", "ภาษาไทย", "zorg’s"),
        *("NULL", "<s>", "|", "|||", "@@", "&amp;", "￭", "a￭b", "␣", "⸬"),
    ],
)
def test_copied_text_is_unharmed(model, text):
    tokens = seen(model, f"The dog {text} sees.").replace("the dog", "der Hund").replace("sees", "sieht")
    assert finished(model, f"The dog {text} sees.", tokens) == f"Der Hund {text} sieht."


def test_an_emoji_keeps_touching_its_word(model):
    assert finished(model, "A dog👍 sees", "ein Hund 👍 sieht") == "Ein Hund👍 sieht"


def test_verbatim_keys(model):
    key = model.verbatim_key
    assert key("1,000.5") == key("1.000,5") == key("￭1000.5") != key("10005")
    assert key("٣٥") == key("35") and key("10:30") == key("10.30") and key("1.5") != key("15")
    assert key("3") == key("3."), "German writes a date's number as an ordinal"
    assert all(map(key, ["2XL", "45x60cm", "60cm", "a.com", "www.a.de/x", "😀", "#tag", "C++"]))
    assert not any(
        map(key, ["19th", "1990s", "3-year-old", "U.S.", "z.B.", "EE.UU.", "dog", ".", "'s", "5月", "￭"])
    )


def test_every_sentence_of_a_paragraph_starts_afresh(model):
    line = 'Mr. Smith is OK. "The dog is big." Is it approx. big? The man!'
    source = model.prepare_source(Side.from_lines([line]))
    assert [source.tokens[0][at] for at in np.flatnonzero(source.sentence_starts)] == ["“", "is", "the"]
    assert finished(model, line, "er ist OK . „ der Hund . ￭“ ist es ? der Mann !") == (
        "Er ist OK. „Der Hund.“ Ist es? Der Mann!"
    )


def test_a_corpus_of_paragraphs_has_no_walls():
    model, _ = learn([("It is. He is.", "Es ist. Er ist.")])
    assert model.prepare_source(Side.from_lines(["It is. It is."])).sentence_starts is None


def test_a_lowercase_target_gets_no_capitals():
    model, _ = learn([("It is.", "es ist.")])
    assert finished(model, "It is.", "es ist .") == "es ist."


def test_monolingual_text_informs_the_truecaser():
    pairs = [("Where?", "Wo ist es?")]
    assert learn(pairs)[1].target[0][0] == "Wo"
    assert learn(pairs, monolingual=Side.from_lines(["Ich weiß, wo es ist."]))[1].target[0][0] == "wo"


def test_only_the_source_is_simplified_and_unknown_words_keep_their_script():
    model, _ = learn([("我们学习。", "We study.")], ("zh", "en"))
    assert seen(model, "我們學習漢語。") == "我们 学习 汉语 。"
    assert finished(model, "我們學習漢語。", "We study 汉语 .") == "We study 漢語."
    model, corpus = learn([("We study.", "我們學習。")], ("en", "zh"))
    assert corpus.target.lines() == ["我們 學習 。"]
    assert finished(model, "We study New York.", "我們 學習 New York 。") == "我們學習New York。"


def test_hypotheses_find_their_own_lines(model):
    source = model.prepare_source(Side.from_lines(["THE DOG", "", "The dog"]))
    output = Side.from_lines(["der Hund", "ein Hund", "", "der Hund"])
    assert model.finish(source, np.array([0, 0, 1, 2]), output, None) == [
        "DER HUND",
        "EIN HUND",
        "",
        "Der Hund",
    ]


@given(st.lists(st.text(st.characters() | st.sampled_from("Aa .\"'!我")), max_size=4))
def test_any_lines_go_through_line_for_line(model, lines):
    corpus = ParallelCorpus(lines, lines)
    for text in (model, TextModel.learn(corpus)[0]):
        source = text.prepare_source(corpus.source)
        assert all(word and not set(word) & set(" \t\n") for word in source.tokens.vocabulary.words)
        output = text.finish(source, np.arange(len(lines)), source.tokens, None)
        assert len(output) == len(lines)
        assert all(len(line.splitlines()) <= 1 for line in output)


@pytest.mark.parametrize(
    ("pairs", "languages", "settings"),
    [
        (PAIRS, ("en", "de"), {}),
        (
            PAIRS,
            ("en", "de"),
            {"source_tokenizer": SubwordTokenizer(9), "target_tokenizer": SubwordTokenizer(9)},
        ),
        ([("我们学习。", "เราเรียน ทุกวัน")], (None, None), {}),
    ],
)
def test_saving_changes_nothing(tmp_path, pairs, languages, settings):
    model, corpus = learn(pairs, languages, **settings)
    save_bundle(model.to_bundle(), tmp_path / "text")
    loaded = TextModel.from_bundle(load_bundle(tmp_path / "text"))
    source = loaded.prepare_source(Side.from_lines(line for line, _ in pairs))
    assert source.tokens.lines() == corpus.source.lines()
    assert loaded.finish(source, np.arange(len(pairs)), corpus.target, None) == [line for _, line in pairs]


def test_a_word_list_is_searched_in_place():
    words = Vocabulary.of(f"wört{number}" for number in range(5000))
    stored = WordList.of(words)
    probes = ["wört0", "wört999", "wört4321", "a", "wört", "z"]
    assert [stored.id(word) for word in probes] == [words.id(word) for word in probes]
    assert "_vocabulary" not in vars(stored)
    assert WordList.of(Vocabulary([])).id("a") == UNKNOWN


class Letters:
    def split(self, text):
        return list(text)

    def to_bundle(self):
        return Bundle("letters")


def test_a_tokeniser_of_ones_own(monkeypatch):
    monkeypatch.setattr("matrex_core.text.tokenizer._loaders", {})
    model, corpus = learn([("ab c", "de f")], target_tokenizer=Letters())
    assert corpus.target[0] == ["d", "￭e", "f"]
    with pytest.raises(ModelError, match="register_tokenizer"):
        TextModel.from_bundle(model.to_bundle())
    register_tokenizer("letters", lambda bundle: Letters())
    assert finished(TextModel.from_bundle(model.to_bundle()), "ab", "d ￭e f") == "de f"
    with pytest.raises(InputError, match="split method"):
        learn(source_tokenizer="moses")


def test_tokenised_text_passes_through():
    model, corpus = learn([("The  dog’s 5.", "￭Der\xa0Hund")], tokenized=True)
    assert corpus.source[0] == ["The", "dog’s", "5."]
    assert finished(model, "A. B", "￭a .") == "￭a ."
    assert model.verbatim_key("5") is None and model.surface("￭a") == "￭a"
    assert TextModel.from_bundle(model.to_bundle()) == model


def test_importing_the_model_loads_no_tokeniser():
    heavy = "{'regex', 'rjieba', 'opencc', 'sentencepiece', 'numba'}"
    code = f"import sys, matrex_core.text.model; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("file", "least"),
    [
        ("multi30k/raw/dev.en", 0.995),
        ("multi30k/raw/dev.de", 0.995),
        ("europarl/dev.fr", 0.97),
        ("tatoeba/en-es/dev.es", 0.995),
        ("tatoeba/zh-en/dev.zh", 0.995),
        ("tatoeba/ar-en/dev.ar", 0.99),
    ],
)
def test_real_text_comes_back(data, file, least):
    side = read_side(data / file)
    model, corpus = TextModel.learn(ParallelCorpus(side, side))
    output = model.finish(model.prepare_source(side), np.arange(len(side)), corpus.target, None)
    expected = [" ".join(unicodedata.normalize("NFC", line).split()) for line in side.lines()]
    exact = np.mean([one == other for one, other in zip(output, expected, strict=True)])
    print(f"{file}: {exact:.2%}")
    assert exact >= least


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize(
    "style", [str.upper, lambda line: " ".join(w[0].upper() + w[1:] for w in line.split())]
)
def test_real_styled_input_gives_the_tokens_of_ordinary_input(data, language, style):
    train, dev = (
        read_side(data / "multi30k/raw" / name) for name in (f"train.{language}.gz", f"dev.{language}")
    )
    model, _ = TextModel.learn(ParallelCorpus(train, train))
    plain, styled = (
        model.prepare_source(side).tokens for side in (dev, Side.from_lines(map(style, dev.lines())))
    )
    known = set(model.prepare_source(train).tokens.vocabulary.words)
    pairs = [pair for one, other in zip(plain, styled, strict=True) for pair in zip(one, other, strict=False)]
    same = np.mean([one == other for one, other in pairs if one in known])
    print(f"{language}: {same:.2%}")
    assert same > 0.98
