from base64 import b64encode
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex.demo.phrasebook import phrasebook

pytest.importorskip("matrex.serving.app", exc_type=ImportError)
from matrex.serving.alignments import alignment
from matrex.serving.lines import Lines


def ask(client, q, source="en", target="es", **more):
    return client.post("/translate", json={"q": q, "source": source, "target": target, **more}).json()


def test_a_real_client_translates_detects_and_lists(serving, en_es, zh_es, sentences, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    url = str(serving([en_es, zh_es]).base_url)
    client = pytest.importorskip("libretranslatepy").LibreTranslateAPI(url, api_key="ignored")
    assert [client.translate(line, "en", "es") for line in sentences[:3]] == en_es.translate(sentences[:3])
    assert [client.translate("火车站在哪里？", "auto", "es")] == zh_es.translate(["火车站在哪里？"])
    assert client.detect("Where is the station?")[0]["language"] == "en"
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["es"]},
        {"code": "es", "name": "Spanish", "targets": []},
        {"code": "zh", "name": "Chinese", "targets": ["es"]},
    ]


def test_json_forms_and_query_strings_agree(serving, en_es):
    client, fields = (
        serving(en_es),
        {"q": "Café & 100% tea?", "source": "en", "target": "es", "alternatives": "2"},
    )
    bodies = [{kind: fields} for kind in ("json", "data", "params")]
    bodies.append({"files": {name: (None, value) for name, value in fields.items()}})
    best, *others = en_es.nbest([fields["q"]], 3).texts()
    for body in bodies:
        assert client.post("/translate", **body).json() == {"translatedText": best, "alternatives": others}


def test_a_list_gets_a_list_in_every_field(serving, en_es, sentences):
    answer = ask(serving(en_es), [sentences[0], "", sentences[1]], "auto", alternatives=1, nbest=3)
    expected = list(en_es.nbest([sentences[0], "", sentences[1]], 3))
    assert answer == {
        "translatedText": [own[0].text for own in expected],
        "alternatives": [[one.text for one in own[1:2]] for own in expected],
        "nbest": [
            [{"text": one.text, "score": one.score, "features": one.features} for one in own]
            for own in expected
        ],
        "detectedLanguage": [{"language": "en", "confidence": 100}] * 3,
    }


def test_lines_are_kept(serving, en_es, sentences):
    answer = ask(serving(en_es), "{}\r\n\n{}\n".format(*sentences), alternatives=2)
    assert answer["translatedText"] == "{}\r\n\n{}\n".format(*en_es.translate(sentences[:2]))
    assert [text.count("\n") for text in answer["alternatives"]] == [3, 3]


def test_odd_text_is_translated_as_in_python(serving, en_es):
    odd = [
        " ",
        "\0",
        "\ufeffHello",
        "a\rb",
        "\u2028x\u0085",
        "👩‍👩‍👧 ￭ |||",
        "İß e\u0301",
        "<script>",
        "." * 500,
    ]
    assert ask(serving(en_es), odd, alignments=True)["translatedText"] == en_es.translate(odd)


def test_alignments_point_into_the_texts(serving, en_es, zh_es):
    client = serving([en_es, zh_es])
    for q, source, word in (
        ("👍  Thanks!\nWHERE is the Hotel?", "en", "Hotel"),
        ("酒店在哪裡？", "zh", "酒店"),
    ):
        answer = ask(client, q, source, alignments=True)
        found = answer["alignments"]
        for side, text in (("source", q), ("target", answer["translatedText"])):
            assert "".join(text[token["start"] : token["end"]] for token in found[side]) == "".join(
                text.split()
            )
        assert (word, "hotel") in {
            (found["source"][i]["text"], found["target"][j]["text"].lower()) for i, j in found["links"]
        }


def test_alignments_hold_with_a_glossary_through_a_pivot_and_for_a_users_class(serving, en_es, shouter):
    class Linker(shouter):
        def hypotheses(self, source, n):
            return replace(super().hypotheses(source, n), links=mx.Links.from_pairs([[(1, 1)]] * len(source)))

    def linked(translator, q, target="es"):
        found = ask(serving(translator), q, target=target, alignments=True)["alignments"]
        return {(found["source"][i]["text"], found["target"][j]["text"]) for i, j in found["links"]}

    with_terms = mx.Glossary({"Blue Sky Inn": "Cielo"}).enforced_on(en_es)
    assert {("Sky", "Cielo"), ("hotel", "hotel")} <= linked(with_terms, "Is Blue  Sky Inn a hotel?")
    pivot = mx.Pivot(en_es, mx.train(phrasebook("es", "zh")))
    assert ("Paris", "Paris") in linked(pivot, "Where is Paris?", "zh")
    assert linked(Linker("en", "es"), "\ta  b") == {("b", "B")}


@given(
    st.lists(
        st.sampled_from(["hotel", "The", "e\u0301", "站", "…", "“", ",", " ", "\t", "\xa0", "\n", "\r\n"])
    ).map("".join)
)
def test_tokens_spell_any_text(en_es, q):
    text = Lines.of(q, html=False)
    best = [own[0] for own in en_es.nbest(text.lines, 1)]
    found = alignment(text, best)
    assert text.joined(text.lines) == q
    for side, whole in (("source", q), ("target", text.joined(line.text for line in best))):
        assert all(whole[token["start"] : token["end"]] == token["text"] for token in found[side])
        assert "".join(token["text"] for token in found[side]) == "".join(whole.split())


def test_html_keeps_its_tags_scripts_and_layout(serving, en_es):
    script = "<script>\n// Where is the hotel?\nlet a = 1 < 2;\n</script>"
    page = f'<div>\n  <p>Where is the <a\nhref="x">hotel</a>?</p>\n{script}\n</div>'
    client = serving(en_es)
    text = ask(client, page, format="html")["translatedText"]
    assert text.startswith("<div>\n  <p>¿Dónde") and text.endswith(f"?</p>\n{script}\n</div>")
    assert '<a\nhref="x">hotel</a>' in text
    assert "error" not in ask(client, "<p>Thanks!</p>" * 400, format="html")
    assert "characters in one line" in ask(client, "Thanks!\n" * 700, format="html")["error"]


def test_photos_follow_their_texts(serving, shouter, png):
    client, photo = serving(shouter("en", "es", uses_photos=True)), b64encode(png).decode()
    seen = f"[{len(png)}]"
    assert ask(client, ["a", "b\nc"], photo=[None, photo])["translatedText"] == ["A", f"B {seen}\nC {seen}"]
    assert ask(client, ["a", "b"], photo=photo)["translatedText"] == [f"A {seen}", f"B {seen}"]
    for spelt in (f"data:image/png;base64,{photo}", f"{photo[:8]}\r\n{photo[8:]}\n"):
        assert (
            ask(client, "a", photo=spelt)
            == ask(client, "a", photo=[spelt])
            == {"translatedText": f"A {seen}"}
        )
    assert "no picture" in ask(client, "a", photo=b64encode(b"text").decode())["error"]
    assert "for each text" in ask(client, ["a", "b"], photo=[photo])["error"]
    assert "17 photos" in ask(client, ["a"] * 17, photo=[photo] * 17)["error"]


def test_a_model_that_cannot_open_pictures_is_served_without_them(serving, shouter, png):
    class OnFeatures(shouter):
        def hypotheses(self, source, n):
            if source.photos.present.any():
                raise source.photos[0].error("is a picture")
            return super().hypotheses(source, n)

    client = serving(OnFeatures("en", "es", uses_photos=True))
    assert ask(client, "a") == {"translatedText": "A"}
    assert "takes no photos" in ask(client, "a", photo=b64encode(png).decode())["error"]


def test_a_photo_is_never_a_path(serving, shouter, png, tmp_path):
    (tmp_path / "photo.png").write_bytes(png)
    client = serving(shouter("en", "es", uses_photos=True))
    assert "base64" in ask(client, "a", photo=str(tmp_path / "photo.png"))["error"]


def test_language_codes_match_exactly_then_loosely(serving, shouter, en_es, zh_es):
    brazil, portugal, unknown = shouter("en", "pt-BR"), shouter("en", "pt-PT"), shouter(None, None)
    client = serving([brazil, portugal, unknown])
    for source, target, model in (("en-GB", "pt", brazil), ("EN", "pt-pt", portugal), ("xx", "yy", unknown)):
        ask(client, source, source, target)
        assert model.calls[-1] == [source]
    pivot = mx.Pivot(shouter("de", "zh"), zh_es)
    assert ask(serving(pivot), "你好", "de", "es") == {"translatedText": pivot.translate(["你好"])[0]}
    with pytest.raises(mx.InputError, match="two models go from en to es"):
        mx.create_app([en_es, en_es])


def test_mistakes_get_libretranslates_error_shape(serving, shouter):
    client, good = serving(shouter("en", "es")), {"q": "a", "source": "en", "target": "es"}
    for change, message in [
        ({"q": ""}, "Invalid request: missing q parameter"),
        ({"target": None}, "Invalid request: missing target parameter"),
        ({"q": ["a", 1]}, "$.q[1]"),
        ({"source": "fr"}, "fr is not supported as a source language; choose from en"),
        ({"format": "xml"}, "$.format"),
        ({"alternatives": "many"}, "$.alternatives"),
        ({"nbest": 101}, "<= 100"),
        ({"alignments": True}, "no word links"),
        ({"photo": "AAAA"}, "takes no photos"),
        ({"q": "a" * 5001}, "5,001 characters in one line exceed the limit of 5,000"),
        ({"q": ["a" * 1000] * 101}, "101,000 characters"),
        ({"q": "\n" * 2000}, "2,001 lines"),
        ({"q": ["a"] * 101, "nbest": 100}, "10,100 translations"),
        ({"spare": [[]] * 60_000}, "brackets and commas"),
    ]:
        response = client.post("/translate", json=good | change)
        assert response.status_code == 400 and message in response.json()["error"]
    for kind in ("application/json", "multipart/form-data; boundary=b", "multipart/form-data", "text/plain"):
        for body in (b"", b"{", b"[1]", b'{"q": "\xff"}', b'{"q": "\\ud800"}', b'{"q":' + b"[" * 50_000):
            response = client.post("/translate", content=body, headers={"Content-Type": kind})
            assert (response.status_code, list(response.json())) == (400, ["error"])
    assert client.get("/translate").json() == {"error": "Method Not Allowed"}
    assert client.get("/docs").json() == {"error": "Not Found"}
