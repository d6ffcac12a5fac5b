"""Models that a released version saved must open, and translate as they did."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import matrex as mx

RELEASES = {"0.1.0": "f941ff0", "0.2.0": "bd09031"}
SAVE = """
import matrex as mx
pairs = mx.phrasebook("en", "es")
model = mx.train(pairs, classes=20)
model.save("model")
mx.write_lines(pairs.source.lines()[:200] + ["Where is the zebra crossing?"], "input")
mx.write_lines(model.translate(mx.read_lines("input")), "output")
"""


@pytest.mark.parametrize("commit", RELEASES.values(), ids=RELEASES)
def test_a_released_model_translates_as_it_did(commit, tmp_path):
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    subprocess.run(
        [sys.executable, "-c", SAVE], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True
    )
    assert mx.load(tmp_path / "model").translate(mx.read_lines(tmp_path / "input")) == mx.read_lines(
        tmp_path / "output"
    )
