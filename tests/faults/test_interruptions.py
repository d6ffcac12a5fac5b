"""Kill a command, or fill the disk, at each step at which it changes a file."""

import errno
import itertools
import os
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import pytest

import matrex as mx
from matrex.cli.main import run
from matrex_core import replacing

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
CREATING, CHANGING = {"open", "os.mkdir", "os.link"}, {"os.rename", "os.remove", "os.rmdir"}
TASK = """
runs = 1
trials = 10
[data.few]
source = "few.en"
target = "few.es"
[systems.small]
corpus = "@few"
[tests.few]
data = "@few"
"""
FEW = ["few.en", "few.es"]
COMMANDS = {
    "train": ["train", *FEW, "-o", "model", "--no-tune"],
    "translate": ["translate", "model", "a.en", "-o", "out.gz"],
    "run": ["run", "task.toml", "-o", "task", "--save", "small"],
    "nmt": [
        *("nmt", "train", *FEW, "-o", "model", "--dev-source", "few.en", "--dev-ref", "few.es"),
        *("--epochs", "1", "--device", "cpu"),
    ],
}


def at_step(number, fault, events):
    """Set up `fault` for one step. The same call from the same place is no new step."""

    def hook(event, arguments):
        if event not in events or (event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            return
        callers = frozenset(
            frame.f_code.co_name for frame, _ in itertools.islice(traceback.walk_stack(None), 4)
        )
        if event == "os.rename" and "replacing" in callers:  # It follows the link at once.
            return
        steps.add((event, callers))
        if len(steps) > number:
            fault(event)

    steps = set()
    return lambda: sys.addaudithook(hook)


def kill(_):
    os.kill(os.getpid(), signal.SIGKILL)


def no_space(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def forked(arguments, prepare=lambda: None):
    """The exit status and standard error of a command, once any janitor has finished too."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            os.dup2(writing, 2)
            sys.stderr = os.fdopen(2, "w", 1)
            prepare()
            status = run([*arguments, "--threads", "1"])
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        errors = pipe.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), errors


@pytest.fixture(params=COMMANDS)
def command(request, files, pairs, monkeypatch):
    if request.param == "nmt":
        if pytest.importorskip("torch").cuda.is_available():
            pytest.skip("CUDA does not survive a fork")
        from matrex.neural import checkpoints, settings

        for name in settings.PRESETS:
            monkeypatch.setitem(settings.PRESETS, name, mx.Architecture("gru", 16, 16))
        monkeypatch.setattr(checkpoints, "plot_curves", lambda *_: None)
    monkeypatch.chdir(files)
    monkeypatch.setattr(tempfile, "tempdir", str(files))
    for name, side in zip(FEW, (pairs.source, pairs.target), strict=True):
        mx.write_lines(side.lines()[:8], name)
    Path("task.toml").write_text(TASK)
    assert run([*COMMANDS[request.param], "--threads", "1"]) == 0
    return COMMANDS[request.param]


def results():
    models = ["model", *Path().glob("task/models/*")]
    texts = sorted([*Path().glob("out.gz"), *Path().glob("task/translations/*/*.txt")])
    return [mx.load(path).translate(["Where is it?"]) for path in models], list(map(mx.read_lines, texts))


def file_count():
    return sum(1 for path in Path().rglob("*") if path.is_file() and "lock" not in path.name)


def test_a_kill_loses_nothing_and_leaves_nothing(command):
    right, count = results(), file_count()
    for step in itertools.count():
        shutil.rmtree("task/steps", ignore_errors=True)
        status, errors = forked(command, at_step(step, kill, CREATING | CHANGING))
        assert results() == right and len(list(Path("model").glob("data-*"))) <= 2
        if status != -signal.SIGKILL:
            break
    assert status == 0 and step > 1, errors
    assert file_count() == count


def test_a_full_disk_is_one_line_and_loses_nothing(command):
    right, count = results(), file_count()
    too_large = [lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))]
    for fault in itertools.chain(
        too_large, (at_step(step, no_space, CREATING) for step in itertools.count())
    ):
        status, errors = forked(command, fault)
        assert results() == right
        if not status:
            break
        assert status == 2 and errors.splitlines()[-1].startswith("matrex: error:"), errors
        assert "No space left" in errors or "too large" in errors
    assert fault not in too_large and file_count() == count


def test_where_files_need_names_a_janitor_removes_them(files, monkeypatch):
    def prepare():
        mx.Translator.nbest_batches = lambda *_: map(kill, [None])

    monkeypatch.chdir(files)
    monkeypatch.setattr(replacing, "_nameless_file", lambda _: None)
    assert run(COMMANDS["translate"]) == 0
    right, names = mx.read_lines("out.gz"), set(files.iterdir())
    assert forked(COMMANDS["translate"], prepare)[0] == -signal.SIGKILL
    assert (mx.read_lines("out.gz"), set(files.iterdir())) == (right, names)
