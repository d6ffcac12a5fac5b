"""With a real scheduler and worker processes, on loopback."""

import os
import signal
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import matrex as mx
from matrex_core.parallel import shard_map

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as own,
        distributed.Client(own, set_as_default=False) as client,
    ):
        yield client


def test_workers_train_and_translate_as_threads_do(client, small_shards, content, monkeypatch):
    monkeypatch.setattr("alignment.native.training.SHARD_CELLS", 20_000)
    sent, submit = [], client.submit
    monkeypatch.setattr(client, "submit", lambda *task, **options: sent.append(1) or submit(*task, **options))
    pairs = mx.phrasebook()
    on_threads = mx.train(pairs, classes=20)
    with mx.use_cluster(client):
        on_workers = mx.train(pairs, classes=20, memory="1M")
        trained, translated = len(sent), on_workers.translate(pairs.source)
    assert 20 < trained < len(sent)
    assert content(on_workers) == content(on_threads) and translated == on_threads.translate(pairs.source)


def test_a_killed_workers_shards_are_done_again(client, tmp_path):
    def total(values, mark, shard):
        if shard == 5 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return values[shard::20].sum()

    values = np.arange(1_000_000)
    with mx.use_cluster(client):
        found = list(shard_map(partial(total, values, tmp_path / "killed"), range(20)))
    assert (tmp_path / "killed").exists() and found == [values[shard::20].sum() for shard in range(20)]


def test_a_workers_error_reaches_the_caller(client):
    with mx.use_cluster(client), pytest.raises(mx.InputError, match="cannot read"):
        list(shard_map(mx.read_lines, ["/no/such/file"] * 2))


def test_a_tasks_systems_run_on_workers(client, cli, tmp_path):
    demo = Path(__file__).parents[2] / "recipes/demo.toml"
    outcome = cli("run", demo, "-o", "workers", "--cluster", client.scheduler.address)
    assert outcome.status == 0 and "[baseline: train]" not in outcome.err
    assert outcome.out == cli("run", demo, "-o", "threads").out


def test_results_leave_no_files_behind(client, tmp_path):
    with mx.use_cluster(client), mx.use_scratch(tmp_path):
        found = list(shard_map(partial(np.full, 300_000), range(12)))
    assert [(own.min(), own.max(), own.flags.writeable) for own in found] == [(n, n, True) for n in range(12)]
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and file.stat().st_size > 1000]
