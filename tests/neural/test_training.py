import logging
import os
import signal
import socket
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest
import torch

import matrex as mx
from matrex.neural import checkpoints, trainer
from matrex.neural.settings import PRESETS, default_recipe
from matrex_core import errors

# `matrex`, but killed without warning once its third checkpoint is written.
KILLED = """
import os, signal
from matrex.cli.main import main
from matrex.neural import checkpoints, trainer
trainer.SAVE_SECONDS, trainer._MOST_OVERHEAD = 0, 1e9
checkpoints.plot_curves = lambda *_, turns=iter([0, 0, signal.SIGKILL]): os.kill(os.getpid(), next(turns))
main()
"""


@pytest.fixture
def command(toy_files, tmp_path):
    return ["nmt", "train", *toy_files, "-o", str(tmp_path / "model"), "--tokenized", "--device", "cpu"]


@pytest.fixture
def reports(caplog):
    caplog.set_level(logging.INFO, "matrex")
    return caplog


def weights_of(model):
    return model.to_bundle().blobs["weights.safetensors"]


def test_a_killed_run_spares_the_old_model_and_resumes_exactly(cli, command, tmp_path, train_toy):
    old = train_toy(epochs=0.1, save_to=tmp_path / "model")
    command += ["--epochs", "2", "--threads", "1"]
    assert subprocess.run([sys.executable, "-c", KILLED, *command]).returncode == -signal.SIGKILL
    assert weights_of(mx.load("model")) == weights_of(old)
    assert {file.suffix for file in tmp_path.glob("model.checkpoint/data-*/*")} == {".safetensors"}

    refused = cli(*command, "--seed", "2")
    assert refused.status == 2 and "seed" in refused.err and "--restart" in refused.err
    refused = cli(*command, "--dev-ref", "dev.en")
    assert refused.status == 2 and "differs in data" in refused.err

    assert "Resuming after 3 updates" in cli(*command).err
    assert not (tmp_path / "model.checkpoint").exists()
    assert (tmp_path / "model.curves.png").read_bytes().startswith(b"\x89PNG")
    assert cli(*command, "-o", "unbroken").status == 0
    assert weights_of(mx.load("model")) == weights_of(mx.load("unbroken"))


def test_restart_discards_a_checkpoint(train_toy, tmp_path, monkeypatch, reports):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(trainer, "SAVE_SECONDS", 0)
        patch.setattr(checkpoints, "plot_curves", lambda *_: 1 / 0)
        train_toy(epochs=1, save_to=tmp_path / "model")
    with pytest.raises(mx.ModelError, match="differs in epochs"):
        train_toy(epochs=0.2, save_to=tmp_path / "model")
    train_toy(epochs=0.2, save_to=tmp_path / "model", restart=True)
    assert "Resuming" not in reports.text


def test_a_model_in_the_place_of_checkpoints_is_spared(train_toy, tmp_path):
    train_toy(epochs=0.1).save(tmp_path / "model.checkpoint")
    with pytest.raises(mx.ModelError, match="holds a model"):
        train_toy(save_to=tmp_path / "model", restart=True)


def test_two_processes_train_one_model(toy_files, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(
        "import os, sys, matrex as mx\n"
        "from matrex.neural.training import train_neural\n"
        "corpus, dev = mx.read_parallel('train.en', 'train.de'), mx.read_parallel('dev.en', 'dev.de')\n"
        "with mx.use_threads(1):\n"
        "    model = train_neural(corpus, dev, tokenized=True, epochs=4, device='cpu', save_to='model')\n"
        "model.save('rank' + os.environ['RANK'])\n"
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    run = subprocess.run(
        [*torchrun, "--master-addr=127.0.0.1", f"--master-port={port}", script],
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert run.returncode == 0, run.stderr
    assert len({weights_of(mx.load(tmp_path / name)) for name in ("model", "rank0", "rank1")}) == 1


def test_the_schedule_fits_the_time_budget(train_toy, monkeypatch, reports):
    ticks = count()
    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=ticks.__next__))
    train_toy(minutes=2, epochs=1000, started=0)
    assert 100 < next(ticks) <= 120  # On a clock that ticks each time it is read.
    assert "100%" in reports.text


def test_it_stops_early_and_keeps_the_best_checkpoint(train_toy, monkeypatch, reports):
    scores, seen = iter([5, 9, 8, 7, 1]), []

    def dev_bleu(weights):
        seen.append(weights.clone())
        return next(scores)

    monkeypatch.setattr("matrex.neural.training._dev_scorer", lambda *_: dev_bleu)
    model = train_toy(epochs=5, patience=2)
    assert "Stopping early" in reports.text
    torch.testing.assert_close(seen[4], torch.stack(seen[:4]).mean(0))
    assert torch.equal(torch.nn.utils.parameters_to_vector(model.network.parameters()), seen[1])


def test_training_leaves_the_callers_random_state_alone(train_toy):
    before = torch.get_rng_state()
    assert weights_of(train_toy(epochs=0.2)) != weights_of(train_toy(epochs=0.2, seed=2))
    assert torch.equal(torch.get_rng_state(), before)


def test_unusable_pairs_are_counted(train_toy, reports):
    train_toy(corpus=mx.ParallelCorpus(["a b", "", "c " * 500], ["x y", "z", "z"]), epochs=2)
    assert "1 with an empty side, 1 over 400 tokens" in reports.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "huge"], "choose from tiny"),
        (["--minutes", "0"], "minutes must be"),
        (["--minutes", "nan"], "minutes must be"),
        (["--epochs", "-1"], "epochs must be"),
        (["--device", "tpu"], "cpu, cuda or cuda:N"),
        (["--device", "cuda:99"], "no device cuda:99"),
        (["-o", "."], "holds other files"),
    ],
)
def test_mistakes_are_one_line(cli, command, options, message):
    outcome = cli(*command, *options)
    assert outcome.status == 2 and message in outcome.err and outcome.err.count("\n") == 1


def test_unknown_settings_are_errors(train_toy):
    with pytest.raises(mx.InputError, match="no setting 'drop_out'"):
        train_toy(drop_out=0.1)


def test_a_missing_extra_is_named(cli, command, train_toy, monkeypatch):
    train_toy(epochs=0.1).save("saved")
    monkeypatch.setattr(errors, "find_spec", lambda name: None if name == "torch" else True)
    for name in [name for name in sys.modules if name.startswith("matrex.neural")]:
        monkeypatch.delitem(sys.modules, name)
    for outcome in (cli(*command), cli("translate", "saved", stdin="a")):
        assert outcome.status == 2 and "'neural' extra" in outcome.err


def test_defaults_follow_the_corpus():
    few, many = (default_recipe(tokens, None, gpu=True, timed=False) for tokens in (30_000, 25_000_000))
    assert (few.architecture, many.architecture) == (PRESETS["tiny"], PRESETS["base"])
    assert few.epochs > many.epochs and few.batch_tokens < many.batch_tokens and few.subwords < many.subwords
