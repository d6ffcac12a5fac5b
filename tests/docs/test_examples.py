"""Each page's examples run in order, on a few lines of the phrasebook under the names that they use."""

import ast
import re
import shutil
import socket
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

import matrex as mx
from decoder_bridge.features import PhraseFeature

ROOT = Path(__file__).parents[2]
# These need an outside program, a download, a port, a cluster or an hour; test_names.py checks them.
NOT_RUN = re.compile(
    r"^(make|pip|python|torchrun) |pytest|\| +moses |matrex (data|parse|serve)|download_|Stanza|DATA| \.\.\.$"
    r"|(?i:cluster)|distributed"
)
NEEDS_NO_MODEL = re.compile(r"echo .*\| matrex (tokenize|chunk) ")
LINES = 40
COLUMNS = {"en": "en", "de": "es", "fr": "es", "es": "es", "zh": "zh"}  # Spanish stands in for the others.
STEMS = "train", "dev", "test", "gold", "new", "big", "news", "text", "more", "mono", "medical", "transcript"


def write(name, text):
    mx.write_lines(text, name) if isinstance(text, list) else Path(name).write_text(text, "utf-8")


def write_texts():
    text = {
        code: mx.tokenize(mx.phrasebook(column, column).source.lines()[:LINES])
        for code, column in COLUMNS.items()
    }
    for code, lines in text.items():
        chains = [
            "".join(
                f"{at + 1}\t{word}\t_\tX\t_\t_\t{at}\tdep\t_\t_\n" for at, word in enumerate(line.split())
            )
            for line in lines
        ]
        for stem in STEMS:
            write(f"{stem}.{code}", lines)
        for stem in ("", "train.", "gold."):
            write(f"{stem}{code}.conllu", chains)
        write(f"{code}.trees", [f"(S {' '.join(f'(X {word})' for word in line.split())})" for line in lines])
    for name in ("HYP", "REF", "ref.de", "new.1", "new.2", "new.3", "old.1", "old.2"):
        write(name, text["de"])
    for name in ("links", "gold.links"):
        write(name, ["0-0 1-1"] * LINES)
    Path("multi30k").mkdir()
    for code in ("en", "de"):
        write(f"multi30k/train.{code}", text[code])


def write_documents():
    write("terms.csv", "source,target\nhot dog,Hotdog\n")
    write("page.html", "<p>Good <b>morning</b>.</p>\n")
    write("listing.csv", "id,title\n1,Good morning\n")
    unit = '<trans-unit id="1"><source>Good morning</source></trans-unit>'
    file = f'<file source-language="en" target-language="de"><body>{unit}</body></file>'
    write("job.xlf", f'<xliff version="1.2">{file}</xliff>')
    variants = '<tuv xml:lang="en"><seg>Yes</seg></tuv><tuv xml:lang="de"><seg>Ja</seg></tuv>'
    write("memory.tmx", f'<tmx version="1.4"><header srclang="en"/><body><tu>{variants}</tu></body></tmx>')
    for kind in ("src", "ref"):
        write(f"{kind}.sgm", f'<{kind}set setid="s"><doc docid="d"><seg id="1">Hello</seg></doc></{kind}set>')
    shutil.copytree(ROOT / "recipes", "recipes")


def pairs(stem="train", source="en", target="de"):
    return mx.read_parallel(f"{stem}.{source}", f"{stem}.{target}")


def write_models():
    for name in ("en-de", "zh-en", "en-es"):
        mx.train(pairs("train", *name.split("-"))).save(name)
    shutil.copytree("zh-en", "any-model")
    mx.train_restorer(mx.read_side("text.zh"), method="lm").save("zh.restorer")
    nbest = mx.load("en-de").nbest(pairs().source, 3)
    for stem in ("dev", "test"):
        write(f"{stem}.nbest", list(nbest.moses_lines()))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("manual"))
        write_texts(), write_documents(), write_models()
    return folder


def prepare_neural(monkeypatch, text):
    """Training is cut down to one epoch of a very small network."""
    from matrex.neural import training

    whole, brief = (
        training.train_neural,
        {"epochs": 1, "preset": mx.Architecture("transformer", 16, 16, 1, 2)},
    )
    monkeypatch.setattr(training, "train_neural", lambda *given, **named: whole(*given, **named | brief))
    if "--rescorer" in text:
        mx.train_neural(pairs(), pairs().select([0])).save("nmt")
        shutil.copytree("nmt", "en-de-nmt")
    if "--images" in text:
        from PIL import Image
        from transformers import ResNetConfig, ResNetModel

        # A folder of the default encoder's name is taken in place of the download.
        sizes = ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)
        ResNetModel(sizes).save_pretrained("microsoft/resnet-50")
        Path("photos").mkdir()
        Image.new("RGB", (8, 8)).save("photos/dog.jpg")
        for stem in ("train", "dev", "test"):
            write(f"{stem}.images", ["dog.jpg"] + [""] * (LINES - 1))


def names_taken_for_granted():
    corpus, model = pairs(), mx.load("en-de")
    links, lines = mx.read_links("links"), corpus.target.lines()
    return {
        **dict.fromkeys(("mx", "matrex"), mx),
        **dict.fromkeys(("corpus", "raw_corpus", "new_corpus", "train", "dev"), corpus),
        **dict.fromkeys(("lines", "other_lines", "hypotheses", "old", "new_1", "new_2"), lines),
        **dict.fromkeys(("references", "more_references"), lines),
        "model": model,
        "my_translator": mx.load("zh-en"),
        "links": links,
        "gold": mx.read_gold_links("gold.links"),
        "PhraseFeature": PhraseFeature,
    }


def run_shell(cli, pipeline):
    piped = ""
    for program, *words in pipeline:
        if program == "echo":
            piped = " ".join(words) + "\n"
            continue
        assert program == "matrex", f"add {program} to NOT_RUN"
        redirected = words[-2:-1] == [">"]
        status, piped, errors = cli(*words[: -2 if redirected else None], stdin=piped)
        assert status == 0, f"{' '.join(words)}: {errors}"
        if redirected:
            write(words[-1], piped)
    return piped


def run_python(block, names):
    for statement in map(ast.unparse, ast.parse(block).body):
        if not NOT_RUN.search(statement):
            exec(statement, names)


def run_task(cli, block):
    """A task that extends a recipe needs that one's data too."""
    if "extends" not in block:
        write("task.toml", block)
        run_shell(cli, [["matrex", "run", "task.toml", "-o", "task"]])


def test_examples_run(page, files, cli, tmp_path, monkeypatch):
    text = "".join(block for _, block in page.blocks)
    neural = re.search("nmt|train_neural", text)
    if (neural and not find_spec("torch")) or ("create_app" in text and not find_spec("fastapi")):
        pytest.skip("needs an extra")
    monkeypatch.setattr(socket, "getaddrinfo", partial(refuse, "look a host up"))
    monkeypatch.setattr(socket.socket, "connect", partial(refuse, "connect"))
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    with mx.use_threads(1):
        if neural:
            prepare_neural(monkeypatch, text)
        names = names_taken_for_granted()
        if page.path.stem == "hybrid":
            names |= dict.fromkeys(("corpus", "news"), pairs("train", "zh", "en"))
            names["dev"] = pairs("dev", "zh", "es")
        for language, block in page.blocks:
            if language == "python":
                run_python(block, names)
            elif language == "toml":
                run_task(cli, block)
            for command, shown in page.commands(language, block):
                if not NOT_RUN.search(command := re.sub(r" +(\[.*?\]|#.*)", "", command)):
                    output = run_shell(cli, page.pipeline(command))
                    assert not NEEDS_NO_MODEL.match(command) or output == shown


def refuse(action, *_, **__):
    pytest.fail(f"an example tried to {action}; add it to NOT_RUN")
