import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import matrex as mx
from matrex_core import storage
from matrex_core.storage import MANIFEST, load_bundle, save_bundle


def bundle(number):
    inner = mx.Bundle("inner", arrays={"values": np.full(1000, number), "none": np.zeros((0, 3))})
    return mx.Bundle("outer", {"number": number}, blobs={"notes.bin": b"abc"}, parts={"inner": inner})


def number_in(path):
    loaded = load_bundle(path)
    assert (loaded.parts["inner"].arrays["values"] == loaded.settings["number"]).all()
    return loaded.settings["number"]


@pytest.fixture
def model(tmp_path):
    save_bundle(bundle(1), tmp_path / "model")
    return tmp_path / "model"


def test_a_model_can_be_replaced_and_moved(model):
    save_bundle(bundle(2), model)
    moved = model.rename(model.with_name("with space"))
    assert (number_in(moved), mx.verify(moved), len(list(moved.glob("data-*")))) == (2, 3, 1)


def test_ctrl_c_while_saving_leaves_the_earlier_model(model, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(storage.os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_bundle(bundle(2), model)
    assert (number_in(model), len(list(model.glob("data-*")))) == (1, 1)


def save_in_a_process(model, fault):
    program = f"""
import os, numpy, matrex_core.storage as storage
{fault}
storage.save_bundle(storage.Bundle("outer", arrays={{"a": numpy.zeros(100_000)}}), {str(model)!r})
"""
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_a_kill_while_saving_leaves_the_earlier_model(model):
    assert save_in_a_process(model, "os.fsync = lambda _: os._exit(9)").returncode == 9
    assert number_in(model) == 1
    save_bundle(bundle(2), model)
    assert (number_in(model), len(list(model.glob("data-*")))) == (2, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_running_out_of_space_leaves_the_earlier_model(model):
    result = save_in_a_process(
        model, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))"
    )
    assert "ModelError: cannot save the model" in result.stderr
    assert (number_in(model), len(list(model.glob("data-*")))) == (1, 1)


def test_readers_and_writers_never_meet_half_a_model(model):
    def work(number):
        save_bundle(bundle(number), model)
        return [number_in(model) for _ in range(5)]

    with ThreadPoolExecutor(4) as pool:
        assert {number for seen in pool.map(work, range(2, 22)) for number in seen} <= set(range(2, 22))


def test_other_files_and_folders_are_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for place in (tmp_path, tmp_path / "notes.txt", tmp_path / "notes.txt" / "model"):
        with pytest.raises(mx.ModelError):
            save_bundle(bundle(1), place)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_damage_is_named(model):
    values = next(model.glob("*/inner.values.npy"))
    content = values.read_bytes()
    values.write_bytes(content[:-1] + b"x")
    with pytest.raises(mx.ModelError, match="checksum"):
        mx.verify(model)
    values.write_bytes(content[:-1])
    with pytest.raises(mx.ModelError, match=r"values\.npy has"):
        load_bundle(model)
    values.unlink()
    with pytest.raises(mx.ModelError, match="missing"):
        load_bundle(model)


@pytest.mark.parametrize(("change", "message"), [({"format": 99}, "upgrade"), ({"folder": ".."}, "outside")])
def test_foreign_manifests_are_refused(model, change, message):
    (model / MANIFEST).write_text(json.dumps(json.loads((model / MANIFEST).read_text()) | change))
    with pytest.raises(mx.ModelError, match=message):
        load_bundle(model)
