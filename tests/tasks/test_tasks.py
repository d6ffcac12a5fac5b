import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

import matrex as mx

RECIPES = Path(__file__).parents[2] / "recipes"
TASK = """
title = "<script>alert(1)</script>"
runs = 2
trials = 200

[variables]
order = 3

[data.train]
source = "train.en"
target = "train.es"

[data.dev]
source = "dev.en"
target = ["dev.es"]

[systems.baseline]
corpus = "@train"
dev = "@dev"
tuning = { use = "Tuning", rounds = 1 }

[systems.short]
like = "baseline"
lm_order = "${order}"

[systems.own]
use = "own:Shouting"
inner = "@baseline"

[tests.plain]
data = "@dev"
"""
OWN = """
import dataclasses, matrex as mx
from loudness import loud

class Shouting(mx.Translator):
    def __init__(self, inner, fail: bool = False):
        self.inner, self.fail = inner, fail

    def hypotheses(self, source, n):
        if self.fail:
            raise KeyboardInterrupt
        nbest = self.inner.nbest(source, n)
        return dataclasses.replace(nbest, finished=list(map(loud, nbest.texts())))
"""


@pytest.fixture
def task(tmp_path):
    pairs = mx.phrasebook("en", "es")
    for name, side in {"en": pairs.source, "es": pairs.target}.items():
        mx.write_lines(side.lines()[::5], tmp_path / f"train.{name}")
        mx.write_lines(["<script>alert(2)</script> hello", *side.lines()[1::60]], tmp_path / f"dev.{name}")
    (tmp_path / "own.py").write_text(OWN)
    (tmp_path / "loudness.py").write_text("loud = str.upper")
    (tmp_path / "task.toml").write_text(TASK)
    return tmp_path / "task.toml"


def run(task, **options):
    return mx.run_task(task, task.parent / "out", threads=1, **options)


def fresh(results):
    return [step["name"] for step in results["steps"] if not step["reused"]]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_results_are_those_of_the_api_and_shared_steps_run_once(task):
    results, folder = run(task, save=["baseline"]), task.parent
    assert results == json.loads((folder / "out/results.json").read_text())
    train, dev = (mx.read_parallel(folder / f"{part}.en", folder / f"{part}.es") for part in ("train", "dev"))
    runs = [
        mx.train(train, dev, tuning=mx.Tuning(rounds=1), seed=seed).translate(dev.source) for seed in (1, 2)
    ]
    assert [mx.read_lines(folder / f"out/translations/plain/baseline.run{at}.txt") for at in (1, 2)] == runs
    assert mx.load(folder / "out/models/baseline").translate(dev.source) == runs[0]
    shouted = [[line.upper() for line in lines] for lines in runs]
    wanted = mx.compare({"baseline": runs, "own": shouted}, dev.references, trials=200)["own"]["bleu"]
    found = results["tests"][0]["systems"][2]["scores"]["bleu"]
    assert (found["score"], found["low"], found["p"]) == (wanted.score, wanted.low, wanted.p)
    kinds = [name.partition(": ")[2] for name in fresh(results)]
    assert [kinds.count(kind) for kind in ("align", "train", "tune")] == [1, 2, 4]


def test_a_step_is_reused_until_its_settings_inputs_or_code_change(task, monkeypatch):
    def redone(**options):
        return {name.partition(":")[0] for name in fresh(run(task, **options))}

    first = run(task)
    assert not fresh(again := run(task)) and again["tests"] == first["tests"]
    assert redone(variables={"order": "2"}) == {"short"}
    (task.parent / "loudness.py").write_text("loud = str.title")
    assert redone() == {"own"}
    assert mx.read_lines(task.parent / "out/translations/plain/own.run1.txt")[1].istitle()
    edit(task.parent / "dev.es", "hello", "hola!")
    changed = fresh(run(task))
    assert "baseline: tune" in changed and "baseline: train" not in changed
    before = len(list((task.parent / "out/steps").iterdir()))
    assert not fresh(run(task, prune=True)) and not fresh(run(task))
    assert len(list((task.parent / "out/steps").iterdir())) < before
    monkeypatch.setattr("matrex.tasks.calls.our_digest", lambda: "other")
    assert not any(step["reused"] for step in run(task)["steps"])


def test_a_killed_run_resumes_and_a_damaged_step_runs_again(task):
    edit(task, 'inner = "@baseline"', 'inner = "@baseline"\nfail = true')
    with pytest.raises(KeyboardInterrupt):
        run(task)
    edit(task, "fail = true", "")
    results = run(task)
    assert not any(name.endswith(("train", "tune")) for name in fresh(results))
    for file in (task.parent / "out/steps").glob("*/value/*/*.json"):
        file.write_bytes(file.read_bytes()[::-1])
    assert run(task)["tests"] == results["tests"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "lm_order =",
            "lm_ordre =",
            "line 24: in [systems.short], there is no setting of train called 'lm_ordre'",
        ),
        (
            "rounds = 1",
            "round = 1",
            "line 20: in [systems.baseline], there is no setting of Tuning called 'round'",
        ),
        ("rounds = 1", 'metric = "blue"', "no tuning metric called 'blue'"),
        ("rounds = 1", 'rounds = "1"', "rounds must be a whole number, not '1'"),
        ('"dev.es"', '"dev.fr"', "line 15: in [data.dev], there is no file"),
        ('corpus = "@train"', 'corpus = "train"', 'corpus must be a ParallelCorpus, given as "@name"'),
        ('corpus = "@train"', "", "train needs the setting 'corpus'"),
        ('"@train"', '"@trian"', "did you mean 'train'?"),
        ('inner = "@baseline"', 'inner = "@own"', "own needs itself"),
        ("inner =", "iner =", "no setting of own:Shouting called 'iner'"),
        ("own:Shouting", "own:Shout", "did you mean 'Shouting'?"),
        ("own:Shouting", "onw:Shouting", "there is no module onw"),
        ("${order}", "${oder}", "no variable called 'oder'"),
        ("[tests.plain]", "[test.plain]", "did you mean 'tests'?"),
        ('data = "@dev"', 'data = "@dev"\nbaseline = "none"', "no system called 'none'"),
        (
            'lm_order = "${order}"',
            'smoothing = "kneser"',
            "line 24: in [systems.short], there is no smoothing",
        ),
        ('lm_order = "${order}"', 'aligner = "@train"', "not a ParallelCorpus"),
        ('lm_order = "${order}"', 'dev = "@baseline"', "not a PhraseBasedTranslator"),
        ("runs = 2", "runs = 0", "line 3: runs must be between"),
        ("runs = 2", "runs = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_before_any_work(old, new, message, task, cli):
    edit(task, old, new)
    outcome = cli("run", task, "-o", "out")
    assert outcome.status == 2 and message in outcome.err and len(outcome.err.splitlines()) == 1
    assert not (task.parent / "out").exists()


def test_a_subclass_and_the_files_that_it_reads_count(task, monkeypatch):
    monkeypatch.chdir(task.parent)
    Path("mine").mkdir()
    Path("mine/ending.py").write_text(
        "import dataclasses, matrex as mx\n"
        "def ending(base, files):\n"
        "    class Ending(mx.PhraseBasedTranslator):\n"
        "        def translate(self, lines):\n"
        "            return [line + open(files[0]).read() for line in super().translate(lines)]\n"
        "    return Ending(base.text, base.decoder)\n"
    )
    edit(task, 'use = "own:Shouting"\ninner =', 'use = "mine.ending:ending"\nfiles = ["end"]\nbase =')
    for end in ("!", "?"):
        Path("end").write_text(end)
        run(task, runs=1)
        assert all(line.endswith(end) for line in mx.read_lines("out/translations/plain/own.run1.txt"))


def test_a_test_in_the_wrong_direction_is_refused(task):
    edit(task, 'data = "@dev"', 'data = { use = "ParallelCorpus.reversed", self = "@dev" }')
    with pytest.raises(mx.InputError, match="goes from en to es, but the test from es to en"):
        run(task, runs=1)


def test_it_writes_only_into_a_folder_of_its_own(task, cli):
    assert "holds other files" in cli("run", task, "-o", task.parent).err


def test_an_extending_task_leaves_out_what_it_lacks(task):
    (other := task.with_name("other.toml")).write_text(
        'extends = "task.toml"\nruns = 1\n[systems]\nown = false\n'
        '[data.more]\noptional = true\nsource = "more.tsv"\n[systems.short]\ncorpus = "@more"\n'
        '[tables.domains]\nuse = "perplexities"\n'
        'training = { a = "@train.target" }\ntests = { b = "@dev.target" }'
    )
    results = run(other)
    assert [system["name"] for system in results["tests"][0]["systems"]] == ["baseline"]
    assert "more.tsv" in results["skipped"]["short"]
    assert results["tables"][0]["rows"][0]["b"] > 1


def test_the_report_holds_text_as_text_and_its_photos_within(task):
    from PIL import Image

    (folder := task.parent / "photos").mkdir()
    Image.new("RGB", (9, 9), "red").save(folder / "a.png")
    shutil.make_archive(task.parent / "photos", "zip", task.parent, "photos")
    mx.write_lines(["a.png"] * len(mx.read_lines(task.parent / "dev.en")), task.parent / "names")
    edit(task, '["dev.es"]', '["dev.es"]\nphotos = "photos.zip"\nphoto_list = "names"')
    edit(task, "[systems.own]", '[systems."../<b>own"]')
    run(task, runs=1)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((task.parent / "out/report.html").read_text())
    assert "script" not in dict(tags)
    assert {"<script>alert(1)</script>", "<script>alert(2)</script> hello", "../<b>own", "links"} <= set(
        texts
    )
    addresses = {
        value[:15] for _, own in tags for name, value in own if name in ("src", "href") and value[0] != "#"
    }
    assert addresses == {"data:image/jpeg"}
    assert len(list((task.parent / "out/translations/plain").iterdir())) == 3


def test_the_demo_recipe_finds_the_worse_aligner(cli, tmp_path):
    assert "| diagonal | baseline |" in cli("run", RECIPES / "demo.toml", "-o", "out").out
    baseline, _, diagonal = json.loads((tmp_path / "out/results.json").read_text())["tests"][0]["systems"]
    assert (
        diagonal["scores"]["bleu"]["p"] < 0.05
        and diagonal["scores"]["bleu"]["high"] < baseline["scores"]["bleu"]["score"]
    )


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_every_recipe_fits_the_code_and_the_data(recipe, data, cli):
    assert "No mistake" in cli("run", recipe, "-o", "out", "--data", data, "--check").out
