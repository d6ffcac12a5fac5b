"""Stand-ins for the programs show how failures are met."""

import os
import signal
import subprocess
import sys
import time

import pytest

import matrex as mx

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")
CORPUS = mx.ParallelCorpus(["a b", "", "b", "a"], ["y x", "z", "y", "x"])


@pytest.fixture
def install(tmp_path, monkeypatch):
    for name in ("my programs", "scratch"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    for variable in ("MATREX_GIZA", "MATREX_MOSES"):
        monkeypatch.setenv(variable, str(tmp_path / "my programs"))

    def write(name, script):
        (tmp_path / "my programs" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "my programs" / name).chmod(0o755)

    yield write
    assert not list((tmp_path / "scratch").iterdir())


def test_a_missing_program_is_reported_before_any_work(install, cli):
    assert "cannot find mgiza or GIZA++ at" in cli("align", "x", "y", "--aligner", "giza").err
    with pytest.raises(mx.ProgramError, match="cannot find moses"):
        mx.train(CORPUS, decoder="moses")


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("exit 3", "status 3"), ("kill -9 $$", "signal 9"), ("true", "no usable|not translate")],
)
def test_a_failure_shows_the_end_of_the_log(install, ending, cause):
    for name in ("mgiza", "moses"):
        install(name, f"echo out of cheese; {ending}")
    for work in (
        lambda: mx.GizaAligner().align(CORPUS),
        lambda: mx.train(CORPUS, decoder="moses").translate(["a"]),
    ):
        with pytest.raises(mx.ProgramError, match=f"({cause}).*\nout of cheese"):
            work()


def test_parts_and_dropped_records_shift_nothing(install, caplog):
    record = r"# Sentence pair (%d) source length %d target length %d alignment score : 1\n.\nNULL ({ }) %s\n"
    install(
        "mgiza",
        "for way in forward reverse; do\n"
        f"printf '{record % (3, 1, 1, 'a ({ 1 })')}' > $way.A3.final.part000\n"
        f"printf '{record % (1, 2, 2, 'a ({ 2 }) b ({ 1 })')}' > $way.A3.final.part001\ndone",
    )
    assert list(mx.GizaAligner().align(CORPUS)) == [[(1, 0), (0, 1)], [], [], [(0, 0)]]
    assert "no forward links for 1 of 3 pairs" in caplog.text


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_programs_stop_when_we_do(install, tmp_path, how):
    beat = tmp_path / "beat"
    install("mgiza", f"while true; do echo >> '{beat}'; sleep 0.02; done")
    (tmp_path / "pairs").write_text("a ||| b\n")
    process = subprocess.Popen(
        [sys.executable, "-m", "matrex", "align", tmp_path / "pairs", "--aligner", "giza"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    )
    while not beat.exists() and process.poll() is None:
        time.sleep(0.05)
    time.sleep(0.2)
    process.send_signal(getattr(signal, how))
    process.wait(60)
    for _ in range(200):
        time.sleep(0.05 * any((tmp_path / "scratch").iterdir()))
    beats = beat.stat().st_size
    time.sleep(0.2)
    assert beat.stat().st_size == beats
