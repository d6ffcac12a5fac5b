"""These run the real programs, and skip where they are not found."""

import shutil
import subprocess
import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import matrex as mx
from decoder_bridge.moses.decoder import find_moses
from decoder_bridge.moses.exporting import moses_spelling


def found(find, *arguments):
    try:
        return find(*arguments)
    except mx.ProgramError as error:
        pytest.skip(str(error))


@pytest.fixture(params=["moses", "moses2"])
def program(request):
    return found(find_moses, request.param)


def run_moses(program, *flags, lines):
    text = "".join(f"{line}\n" for line in lines)
    done = subprocess.run([program, *map(str, flags)], input=text.encode(), capture_output=True, check=True)
    return mx.Side.from_lines(done.stdout.decode().split("\n")[:-1]).lines()


def agreement(ours, theirs):
    return np.mean(np.array(ours) == theirs)


def test_an_exported_model_translates_in_moses_as_here(program, system, sentences, tmp_path):
    factors = program.name == "moses"
    mx.export_moses(system, tmp_path, factors=factors)
    here = system if factors else mx.import_moses(tmp_path / "moses.ini")
    source, ours = (
        mx.Side.from_lines(lines).map_words(moses_spelling).lines()
        for lines in (sentences, here.translate(sentences))
    )
    theirs = run_moses(program, "-f", tmp_path / "moses.ini", lines=source)
    assert agreement(ours, theirs) > 0.97 and ours[-4:] == theirs[-4:]


def test_moses_decodes_and_is_tuned_behind_our_interface(program, sentences, tmp_path, monkeypatch):
    (tmp_path / "scratch space").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch space"))
    mx.train(mx.phrasebook(), decoder=program.name, tuning=mx.Tuning(rounds=2)).save(tmp_path / "model")
    model = mx.load(tmp_path / "model")
    assert isinstance(model.decoder, mx.MosesDecoder)
    untuned, tuned = (float(word) for word in model.facts["tuning"].split()[-3::2])
    assert tuned > untuned
    theirs, ours = model.nbest(sentences, 5), model.with_decoder("native").nbest(sentences, 5)
    assert agreement(ours.best(), theirs.best()) > 0.95
    same = np.isclose(ours.features[ours.offsets[:-1]], theirs.features[theirs.offsets[:-1]], atol=0.01)
    assert same.all(axis=1).mean() > 0.9
    assert model.translate(["", ""]) == ["", ""] and not list((tmp_path / "scratch space").iterdir())


def test_moses_searches_a_model_with_word_classes(system, sentences):
    found(find_moses, "moses")
    theirs = system.with_decoder("moses")
    assert agreement(theirs.translate(sentences), system.translate(sentences)) > 0.97
    first, second = (own.nbest(sentences[:1], 1).features for own in (theirs, system))
    assert first == pytest.approx(second, abs=0.01)
    assert theirs.translate(["Xanadu"]) == ["Xanadu"]


@pytest.mark.parametrize("mode", ["exclusive", "inclusive", "constraint", "ignore"])
def test_markup_means_what_it_means_to_moses(mode, reference, stand_in, monkeypatch):
    random, lines = np.random.default_rng(0), []
    for words in mx.read_side(reference / "test.en"):
        at = random.integers(len(words) - 1)
        words[at] = f'<n translation="el||la casa" prob="0.1||0.6">{words[at]}</n>'
        words.insert(random.integers(1, len(words)), "<wall/>")
        lines.append(" ".join(words))
    flags = "-f", "moses.ini", "-xml-input", mode
    monkeypatch.chdir(reference)
    theirs = run_moses(found(find_moses, "moses"), *flags, lines=lines)
    assert agreement(stand_in(*flags, stdin="\n".join(lines)).out.splitlines(), theirs) >= 0.98


def test_mert_moses_drives_the_stand_in(book, tmp_path):
    tools = found(find_moses, "moses").parent
    script = tools.parent / "scripts/training/mert-moses.pl"
    stand_in = shutil.which("matrex-moses", path=sysconfig.get_path("scripts"))
    if not (script.exists() and (tools / "kbmira").exists() and stand_in):
        pytest.skip("needs mert-moses.pl and kbmira beside moses, and matrex-moses installed")
    train, dev = book[0].select(np.arange(1500) % 5 > 0), book[0].select(np.arange(1500) % 5 == 0)
    untuned = mx.train(train, tokenized=True, classes=0, tuning=None)
    wordy = replace(untuned.decoder, weights={**untuned.decoder.weights, "WordPenalty0": [-3.0]})
    mx.export_moses(replace(untuned, decoder=wordy), tmp_path / "export")
    files = [tmp_path / "dev.en", tmp_path / "dev.es"]
    for path, side in zip(files, (dev.source, dev.target), strict=True):
        mx.write_lines(side.lines(), path)
    flags = f"--mertdir {tools} --batch-mira --maximum-iterations 3 --working-dir {tmp_path}/tune".split()
    command = ["perl", script, *files, stand_in, tmp_path / "export/moses.ini", *flags]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)
    before, after = (
        mx.score(
            mx.import_moses(tmp_path / name / "moses.ini").translate(dev.source), [dev.target], tokenized=True
        )
        for name in ("export", "tune")
    )
    assert after["bleu"].score > before["bleu"].score


@pytest.mark.parametrize("name", ["mgiza", "GIZA++"])
def test_giza_keeps_every_line_in_its_place(name, tmp_path, monkeypatch):
    if not (program := shutil.which(name)):
        pytest.skip(f"{name} is not on PATH")
    monkeypatch.delenv("USER", raising=False)
    (tmp_path / "scratch space").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch space"))
    random, order = np.random.default_rng(0), [0, 2, 1, 3, 5, 4]
    words = np.array(["NULL", "({", "})", "|||", *(f"w{at}" for at in range(56))])
    rows = [random.choice(words, 6, replace=False) for _ in range(600)]
    sources, targets = [" ".join(row) for row in rows], [" ".join(row[order]).lower() for row in rows]
    corpus = mx.ParallelCorpus(
        ["", "w1", "w1", " ".join(sources[:30]), *sources],
        ["w1", "", "w1 " * 30, " ".join(targets[:30]), *targets],
    )
    with mx.use_threads(4):
        empty, other, _, long, *links = mx.GizaAligner(program=Path(program).parent).align(corpus)
    assert empty == other == [] and links.count(list(zip(order, range(6), strict=True))) > 590
    assert len({(at - at % 6 + order[at % 6], at) for at in range(100, 180)} & set(long)) > 60
    assert not list((tmp_path / "scratch space").iterdir())


def test_the_classic_baseline_from_end_to_end(cli):
    found(mx.GizaAligner)
    found(find_moses, "moses")
    book = mx.phrasebook()
    mx.write_lines(map("{} ||| {}".format, book.source.lines(), book.target.lines()), "book.en-es")
    assert cli("train", "book.en-es", "-o", "model", "--aligner", "giza", "--decoder", "moses").status == 0
    assert cli("translate", "model", stdin="Where is the museum?\n").out == "¿Dónde está el museo?\n"
