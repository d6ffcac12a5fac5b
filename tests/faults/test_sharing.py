"""Several processes at one model, scratch folder or kernel cache; and an install that is read-only."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import matrex as mx
from matrex_core.programs import Scratch

READ_ONLY = """
import sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""
KERNEL = """
from matrex_core.jit import kernel
@kernel
def answer():
    return {}
print(answer())
"""


def test_two_commands_write_one_model(files, pairs, process):
    def train(order):
        return process("train", "a.en", "a.es", "-o", "new", "--no-tune", "--lm-order", order, "--threads", 1)

    with ThreadPoolExecutor(2) as pool:
        assert [outcome.returncode for outcome in pool.map(train, (2, 3))] == [0, 0]
    assert mx.verify(files / "new") and mx.load(files / "new").decoder.lm.order in (2, 3)
    assert len(list(files.glob("new/data-*"))) == 1


def test_a_server_keeps_its_model_when_that_is_replaced(files, pairs, translator):
    client = pytest.importorskip("fastapi.testclient")
    lines, app = pairs.source.lines()[:20], mx.create_app([mx.load(files / "model")], local_only=False)
    with client.TestClient(app) as server:
        mx.train(pairs.select([0, 1]), tuning=None).save(files / "model")
        answer = server.post("/translate", json={"q": lines, "source": "en", "target": "es"}).json()
    assert (
        answer["translatedText"] == translator.translate(lines) != mx.load(files / "model").translate(lines)
    )


def test_a_read_only_install_uses_the_kernels_that_it_has(files, pairs, process):
    right = mx.load(files / "model").translate(pairs.source.lines())
    outcome = process("translate", "model", "a.en", fault=READ_ONLY)
    assert (outcome.stdout.splitlines(), outcome.stderr) == (right, "")


def test_kernels_are_right_whatever_happens_to_their_cache(tmp_path):
    def run(value, fault=""):
        (tmp_path / "own.py").write_text(KERNEL.format(value))
        outcome = subprocess.run(
            [sys.executable, "-B", "-c", f"import os, resource\n{fault}\nimport own"],
            cwd=tmp_path,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
        assert outcome.stdout == f"{value}\n", outcome.stderr
        return outcome.stderr

    assert "Cannot store" in run(1, READ_ONLY)
    assert "Compiling" in run(1)
    assert "Cannot store" in run(2, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert "Compiling" in run(2)
    (code,) = tmp_path.glob("cache/*/*")
    code.write_bytes(code.read_bytes()[:-100])
    assert "Compiling" in run(2)


def test_scratch_that_outlived_its_janitor_goes_with_the_next_run(tmp_path):
    with Scratch(tmp_path) as busy:
        abandoned, mine = busy.folder.with_name(f"{busy.folder.name}x"), tmp_path / ".matrex-notes"
        for folder in (abandoned, mine, busy.folder):
            folder.mkdir(exist_ok=True)
            os.utime(folder, (0, 0))
        with Scratch(tmp_path):
            pass
        assert set(tmp_path.iterdir()) == {busy.folder, mine}
