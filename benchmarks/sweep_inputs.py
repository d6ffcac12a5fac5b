"""What the sweep works on, at one size. Each input is made on first use, as an object or as files."""

import shlex
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matrex as mx

LINES, LISTINGS, TREES, NEURAL_PAIRS, FEW = 500, 50, 100, 20, 2  # At the small size.
TASK = """\
data.train = { source = "pairs.en", target = "pairs.de" }
data.test = { source = "test.en", target = ["test.de"] }
systems.baseline = { corpus = "@train", tuning = false }
tests.shop.data = "@test"
"""


class Inputs:
    def __init__(self, data: Path, folder: Path, scale: int, smallest: "Inputs | None" = None) -> None:
        self.data, self.folder, self.scale, self.smallest = data, folder, scale, smallest or self
        folder.mkdir()

    def __getattr__(self, name: str) -> Any:
        """`NAME_files` gives the input's files."""
        stem = name.removesuffix("_files")
        setattr(self, name, value := MAKERS[name](self) if stem == name else self.files(stem))
        return value

    def __getitem__(self, name: str) -> str:
        """The input as a command's arguments."""
        return " ".join(shlex.quote(str(path)) for path in self.files(name))

    def files(self, name: str) -> list[Path]:
        if name in FIXED and self.smallest is not self:
            return self.smallest.files(name)
        value, path = getattr(self, name), self.folder / name
        if isinstance(value, Path):
            return [value]
        sides = [value.source, value.target] if isinstance(value, mx.ParallelCorpus) else [value]
        paths = [path.with_suffix(f".{x.language}") if isinstance(x, mx.Side) else path for x in sides]
        for side, path in zip(sides, paths, strict=True):
            if not path.exists():
                _write(side, path)
        return paths

    def first(self, count: int, corpus: Any, start: int = 0) -> Any:
        """`count` lines at the small size."""
        return corpus.select(list(range(start, start + count * self.scale)))

    def read(self, name: str) -> mx.ParallelCorpus:
        return mx.read_parallel(*(self.data / name.format(language) for language in ("en", "de")))


def _write(value: Any, path: Path) -> None:
    if isinstance(value, mx.LanguageModel):
        mx.write_arpa(value, path)
    elif isinstance(value, mx.NBestList):
        mx.write_lines(value.moses_lines(), path)
    elif hasattr(value, "save"):
        value.save(path)
    else:
        mx.write_lines(value if isinstance(value, list) else value.lines(), path)


def _exported(inputs: Inputs) -> Path:
    mx.export_moses(inputs.model, inputs.folder / "moses")
    return inputs.folder / "moses/moses.ini"


def _task(inputs: Inputs) -> Path:
    inputs.files("pairs"), inputs.files("test")
    (task := inputs.folder / "task.toml").write_text(TASK)
    return task


def _conllu(inputs: Inputs, language: str) -> Path:
    trees = "\n".join(mx.read_lines(inputs.data / f"pud/{language}.conllu.gz")).split("\n\n")
    path = inputs.folder / f"{language}.conllu"
    mx.write_lines([f"{tree}\n" for tree in trees[: TREES * inputs.scale]], path)
    return path


def _parsed(inputs: Inputs) -> mx.ParallelCorpus:
    trees = mx.read_trees(inputs.en_trees), mx.read_trees(inputs.de_trees)
    sides = (one.words.lines() for one in trees)
    return mx.ParallelCorpus(*sides, source_lang="en", target_lang="de").with_trees(*trees)


def _captions(inputs: Inputs) -> mx.ParallelCorpus:
    with tarfile.open(inputs.data / "multi30k-images/images.tar") as archive:
        archive.extractall(inputs.folder, [f"images/{name}" for name in inputs.names], filter="data")
    photos = mx.read_photos(inputs.folder / "images", inputs.files("names")[0])
    return inputs.first(FEW, inputs.read("multi30k-images/train.{}")).with_photos(photos)


def _resnet(inputs: Inputs) -> Path:
    """Random weights cost as much time as trained ones, and need no download."""
    from transformers import ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig()).save_pretrained(path := inputs.folder / "resnet")
    return path


def _csv(lines: list[str]) -> list[str]:
    return ["title_en", *('"{}"'.format(line.replace('"', '""')) for line in lines)]


# Models and dev sets that are the same at both sizes.
FIXED: dict[str, Callable[[Inputs], Any]] = {
    "news": lambda x: x.read("news/en-de/train.{}.gz"),
    "base": lambda x: mx.train(x.news.select(list(range(10 * LINES))), tuning=None),
    "reverse": lambda x: mx.train(x.pairs.reversed(), tuning=None),
    "aligner": lambda x: mx.NativeAligner().fit(x.tokens),
    "restorer": lambda x: mx.train_restorer(x.source),
    "reranker": lambda x: mx.Reranker.tune(x.nbest, [mx.LmRescorer(x.lm)], x.test),
    "rescorer": lambda x: x.lm,
    "tuning": lambda x: x.test,
    "tuning_text": lambda x: x.text,
    "tuning_reference": lambda x: x.reference,
    "dev": lambda x: x.first(FEW, x.test),
    "dev_text": lambda x: x.dev.source,
    "dev_reference": lambda x: x.dev.target,
    "dev_names": lambda x: x.names,
    "neural": lambda x: mx.train_neural(x.neural_pairs, x.dev, epochs=1),
    "resnet": _resnet,
    "seeing": lambda x: mx.train_neural(x.captions, x.captions, epochs=1, photo_encoder=x.resnet),
    # Made-up gold links take as long to learn from as real ones.
    "gold": lambda x: x.tree_links,
    "gold_pairs": lambda x: x.parsed,
    "gold_en": lambda x: x.en_trees,
    "gold_de": lambda x: x.de_trees,
    "terms": lambda x: [f"{word}\t" for word in x.text.vocabulary.words if word.isalpha() and len(word) > 8],
}
MAKERS: dict[str, Callable[[Inputs], Any]] = {
    **{
        name: lambda x, name=name: FIXED[name](x) if x.smallest is x else getattr(x.smallest, name)
        for name in FIXED
    },
    "pairs": lambda x: x.first(LINES, x.news),
    "others": lambda x: x.first(LINES, x.news, 20_000),
    "neural_pairs": lambda x: x.first(NEURAL_PAIRS, x.news),
    "source": lambda x: x.pairs.source,
    "target": lambda x: x.pairs.target,
    "chinese": lambda x: x.first(LINES, mx.read_side(x.data / "news/zh-en/train.zh.gz")),
    "arabic": lambda x: x.first(LINES, mx.read_side(x.data / "news/ar-en/train.ar.gz")),
    "tokens": lambda x: mx.TextModel.learn(x.pairs)[1],
    "words": lambda x: x.tokens.target,
    "links": lambda x: mx.NativeAligner().align(x.tokens),
    "directions": lambda x: mx.NativeAligner().align_both_ways(x.tokens),
    "forward": lambda x: x.directions[0],
    "backward": lambda x: x.directions[1],
    "table": lambda x: mx.build_phrase_table(x.tokens, x.links),
    "lm": lambda x: mx.train_lm(x.words),
    "model": lambda x: x.base if x.scale == 10 else mx.train(x.pairs, tuning=None),
    "ini": _exported,
    "phrases": lambda x: x.ini.with_name("phrase-table.gz"),
    "task": _task,
    "test": lambda x: x.first(
        LISTINGS, x.read("ecommerce/wmt22-en-de/test.{}").followed_by(x.read("ecommerce/wmt22-de-en/test.{}"))
    ),
    "text": lambda x: x.test.source,
    "reference": lambda x: x.test.target,
    "snippet": lambda x: x.first(FEW, x.text),
    "html": lambda x: ["<p><b>{}</b>{}{}</p>".format(*line.partition(" ")) for line in x.text.lines()],
    "csv": lambda x: _csv(x.text.lines()),
    "translations": lambda x: x.base.translate(x.text),
    "nbest": lambda x: x.base.nbest(x.text, 20),
    "bare": lambda x: mx.Side.from_lines(mx.strip_text(x.others.source), "en"),
    "written": lambda x: x.others.source,
    "restored": lambda x: x.restorer.restore(x.bare),
    "transcript": lambda x: mx.strip_text(x.text),
    "en_trees": lambda x: _conllu(x, "en"),
    "de_trees": lambda x: _conllu(x, "de"),
    "parsed": _parsed,
    "tree_links": lambda x: mx.NativeAligner().align(x.parsed),
    "names": lambda x: mx.read_lines(x.data / "multi30k-images/train.images")[: FEW * x.scale],
    "captions": _captions,
    "caption": lambda x: x.captions.source,
    "images": lambda x: x.captions and x.folder / "images",
    "photo": lambda x: x.images / x.names[0],
}
