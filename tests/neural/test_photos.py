import io
import random

import numpy as np
import pytest
import torch
from PIL import Image

import matrex as mx
from matrex.neural.photos import store
from matrex.neural.photos.resnet import ResNet
from matrex.neural.photos.store import FeatureStore
from matrex_core.photos.layer import Photo
from matrex_core.photos.pixels import read_pixels

COLOURS = {"rot": (220, 20, 20), "gruen": (20, 200, 20), "blau": (20, 20, 220)}
NOUNS = {"dog": "hund", "cat": "kater", "man": "mann", "bird": "vogel"}
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    """The folder of a small random ResNet whose normalisations are not the identity."""
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    network = ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16, 16, 32, 8], depths=[1, 2, 2, 1]))
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.1)
            layer.running_var.uniform_(0.5, 1.5)
    network.save_pretrained(folder := tmp_path_factory.mktemp("resnet"))
    return str(folder)


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name, colour in COLOURS.items():
        Image.new("RGB", (60, 40), colour).save(folder / f"{name}.png")
    return folder


def coloured(count, seed, album):
    """Only the photo tells the colour. A fifth of the lines have none, and name no colour."""
    rng = random.Random(seed)
    rows = [(rng.choice(list(NOUNS)), rng.choice([*COLOURS, *COLOURS, "bunt"])) for _ in range(count)]
    pairs = mx.ParallelCorpus(
        [f"the {noun} ." for noun, _ in rows],
        [f"der {NOUNS[noun]} ist {colour} ." for noun, colour in rows],
        source_lang="en",
        target_lang="de",
    )
    return pairs.with_photos(album / f"{colour}.png" if colour in COLOURS else None for _, colour in rows)


@pytest.fixture(scope="module")
def train_seeing(album, resnet):
    def train(kind, corpus=None, dev=None, **settings):
        size = mx.Architecture(kind, 32, 32, 1, 2)
        defaults = {"device": "cpu", "epochs": 40, "batch_tokens": 256, "dropout": 0.0, "learning_rate": 0.02}
        with mx.use_threads(1):
            return mx.train_neural(
                corpus or coloured(200, 1, album),
                dev or coloured(12, 2, album),
                preset=size,
                tokenized=True,
                photo_encoder=resnet,
                **defaults | {"patience": 25} | settings,
            )

    return train


@pytest.fixture(scope="module", params=["gru", "transformer"])
def seeing(request, train_seeing):
    return train_seeing(request.param)


def test_the_photo_decides_what_the_text_leaves_open(seeing, album, tmp_path):
    test = coloured(30, 3, album)
    seeing.save(tmp_path / "model")
    assert mx.load(tmp_path / "model").translate(test.source) == test.target.lines()
    given = [(album / "blau.png").read_bytes(), str(album / "rot.png")]
    assert seeing.translate(["the cat .", "the cat ."], photos=given) == [
        f"der kater ist {colour} ." for colour in ("blau", "rot")
    ]


def test_a_line_without_a_photo_is_translated_as_if_none_had_one(seeing, album, tmp_path, caplog):
    seeing.save(tmp_path / "model")
    model, lines = mx.load(tmp_path / "model"), ["the dog .", "", "the man ."]
    mixed = model.nbest(lines, 1, photos=[album / "rot.png", album / "rot.png", None])
    assert not caplog.text
    alone = model.nbest(lines, 1)
    assert "was given none" in caplog.text
    assert mixed.best()[1:] == alone.best()[1:]
    assert mixed.scores[2] == pytest.approx(alone.scores[2], abs=1e-5)


def test_rescoring_agrees_with_search_and_lets_a_reranker_see(seeing, album):
    test = coloured(30, 3, album)
    nbest = seeing.nbest(test.source, 3)
    np.testing.assert_allclose(
        seeing.rescore(test.source, nbest)["NeuralLogProbability"], nbest.features[:, 0], atol=1e-3
    )
    base = mx.train(coloured(200, 1, album), tokenized=True, tuning=None)
    reranked = mx.train_reranker(base, [seeing], coloured(100, 4, album))
    right = [np.mean(np.array(one.translate(test.source)) == test.target.lines()) for one in (base, reranked)]
    assert right[0] < 0.5 < 0.8 < right[1]


def test_two_passes_over_a_batch_see_the_same_photos(train_seeing, album):
    test = coloured(30, 3, album)
    assert train_seeing("gru", consistency=0.5).translate(test.source) == test.target.lines()


def test_the_gaze_has_a_map_for_each_word(seeing, album, tmp_path):
    seen = mx.gaze(seeing, "the bird .", album / "gruen.png")
    assert seen.words == seen.translation.split() == ["der", "vogel", "ist", "gruen", "."]
    np.testing.assert_allclose(seen.weights.sum(axis=1), 1, atol=1e-4)
    assert seen.weights.shape == (5, 196) and ((seen.gates >= 0) & (seen.gates <= 1)).all()
    seen.draw(tmp_path / "gaze.png")
    assert Image.open(tmp_path / "gaze.png").width > 500


def test_features_are_those_of_the_resnets_third_stage(resnet, tmp_path):
    from transformers import AutoModel

    pixels = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    scaled = torch.tensor((pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float()
    with torch.no_grad():
        states = AutoModel.from_pretrained(resnet)(scaled.permute(2, 0, 1)[None], output_hidden_states=True)
    wanted = states.hidden_states[3].flatten(2).mT.numpy()
    found = ResNet.load(resnet, CPU).features([Photo(tmp_path / "noise.png")])
    assert found.dtype == np.float16 and found.shape == (1, 196, 32)
    assert np.linalg.norm(found - wanted) < 0.03 * np.linalg.norm(wanted)


def test_the_store_extracts_each_photo_once_and_resumes_after_a_kill(resnet, tmp_path, monkeypatch):
    monkeypatch.setenv("MATREX_CACHE", str(tmp_path))
    monkeypatch.setattr(store, "_AT_ONCE", 2)
    photos = [Photo(tmp_path / f"{shade}.png") for shade in range(5)]
    for shade, photo in enumerate(photos):
        Image.new("L", (9, 9), 50 * shade).save(photo.content)
    encoder, calls = ResNet.load(resnet, CPU), []
    extract = encoder.features

    def counted(batch):
        calls.append(len(batch))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return extract(batch)

    monkeypatch.setattr(encoder, "features", counted)
    with pytest.raises(KeyboardInterrupt):
        FeatureStore(encoder).add(photos)
    again = FeatureStore(encoder)
    for name in ("features.f16", "keys"):
        with (again.folder / name).open("ab") as file:
            file.write(b"torn")
    assert again.find(photos) == [0, 1, None, None, None]
    assert (
        again.add([*photos, photos[0]])
        == FeatureStore(encoder).add([*photos, photos[0]])
        == [0, 1, 2, 3, 4, 0]
    )
    assert calls == [2, 2, 2, 1]
    np.testing.assert_allclose([again[row] for row in range(5)], extract(photos), atol=0.02, rtol=0.02)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return np.asarray(read_pixels(Photo(file.getvalue())), float)


def test_photos_read_as_a_viewer_shows_them():
    picture = Image.new("RGB", (80, 40), "white")
    picture.paste((90, 90, 90), (0, 0, 30, 20))
    grey, exif, cut_out = picture.convert("L"), Image.Exif(), picture.convert("RGBA")
    exif[0x0112] = 6
    cut_out.paste((0, 0, 0, 0), (30, 0, 80, 40))
    versions = {
        "grey": saved(grey, "JPEG"),
        "16 bits": saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), "PNG"),
        "CMYK": saved(picture.convert("CMYK"), "JPEG"),
        "transparent": saved(cut_out, "PNG"),
        "transparent palette": saved(cut_out, "GIF"),
        "rotated": saved(picture.rotate(90, expand=True), "JPEG", exif=exif),
    }
    for name, pixels in versions.items():
        assert np.abs(pixels - saved(picture, "PNG")).mean() < 3, name


@pytest.mark.parametrize("shape", [(4, 6), (6, 2, 2), (2, 2, 6), (6,)])
def test_users_own_features_in_one_file_or_many(shape, train_seeing, album, tmp_path):
    corpus = coloured(100, 1, album)
    features = np.random.default_rng(0).random((3, *shape), np.float32)
    np.save(tmp_path / "all.npy", features)
    names = [
        photo.content.stem if (photo := corpus.source.photos[line]) else "" for line in range(len(corpus))
    ]
    mx.write_lines([str(list(COLOURS).index(name)) if name else "" for name in names], tmp_path / "rows")
    corpus = corpus.with_photos(mx.read_photos(tmp_path / "all.npy", tmp_path / "rows"))
    model = train_seeing("gru", corpus, corpus.select(np.arange(8)))
    np.save(tmp_path / "one.npy", features[1])
    assert model.translate(["the dog ."], photos=[tmp_path / "one.npy"]) == ["der hund ist gruen ."]
    np.save(tmp_path / "other.npy", np.ones((4, 7)))
    np.save(tmp_path / "nan.npy", features[1] * np.nan)
    for name, cause in {
        "other.npy": "the model takes",
        "nan.npy": "not finite",
        album / "rot.png": "is a picture",
    }.items():
        with pytest.raises(mx.InputError, match=cause):
            model.translate(["the dog ."], photos=[tmp_path / name])


def test_back_translation_keeps_each_photo(album):
    pairs = coloured(50, 1, album)
    reverse = mx.train(pairs.reversed(), tokenized=True, tuning=None)
    synthetic = mx.back_translate(reverse, pairs.target.with_photos(pairs.source.photos))
    both = mx.ParallelCorpus(["a"], ["b"]).followed_by(synthetic).source.photos
    assert [both[line] for line in range(51)] == [None, *(pairs.source.photos[line] for line in range(50))]


def test_commands_take_photos_and_name_the_line_of_a_bad_one(cli, album, resnet, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/good.png").write_bytes(whole := (album / "rot.png").read_bytes())
    (tmp_path / "photos/cut.png").write_bytes(whole[:60])
    mx.write_lines(["the dog", "the cat", "a man"], "a.en")
    mx.write_lines(["der Hund", "der Kater", "ein Mann"], "a.de")
    photos = "--images", "photos", "--image-list", "list"
    dev = "--dev-source", "a.en", "--dev-ref", "a.de", "--dev-image-list", "list"
    train = (
        "nmt",
        "train",
        "a.en",
        "a.de",
        "-o",
        "model",
        *dev,
        *photos,
        "--photo-encoder",
        resnet,
        "--epochs",
        2,
    )
    for last, cause in {
        ("gone.png",): "list, line 3: the photo photos/gone.png is missing",
        ("cut.png",): "list, line 3: the photo photos/cut.png is broken",
        (): "the text has 3 lines but list has 2",
    }.items():
        mx.write_lines(["good.png", "", *last], "list")
        outcome = cli(*train)
        assert outcome.status == 2 and cause in outcome.err and "Training" not in outcome.err
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfgood.png \r\n\r\n.\\good.png\r\n\r\n")
    assert "(2 with photos)" in cli(*train, "--synthetic", "a.en", "a.de").err
    assert cli("translate", "model", "a.en", *photos)[::2] != cli("translate", "model", "a.en")[::2]
    assert "was given none" in cli("translate", "model", "a.en").err
    assert cli("translate", "model", "a.en", *photos, "--nbest", 2, "-o", "lists").status == 0
    assert (
        cli("rerank", "train", "lists", "--rescorer", "model", "-o", "reranker", *dev, *photos[:2]).status
        == 0
    )
    outcome = cli("rerank", "apply", "reranker", "a.en", "lists", *photos)
    assert len(outcome.out.splitlines()) == 3 and "given none" not in outcome.err


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["gru", "transformer"])
def test_the_gpu_agrees_with_the_cpu(kind, train_seeing, album, resnet, tmp_path, monkeypatch):
    test, photos = coloured(30, 3, album), [Photo(album / "rot.png")]
    found = [ResNet.load(resnet, torch.device(name)).features(photos) for name in ("cpu", "cuda")]
    np.testing.assert_allclose(*found, atol=0.05, rtol=0.05)
    on_gpu = train_seeing(kind, device="cuda", save_to=tmp_path / "model")
    monkeypatch.setenv("MATREX_DEVICE", "cpu")
    assert (
        on_gpu.translate(test.source)
        == mx.load(tmp_path / "model").translate(test.source)
        == test.target.lines()
    )
