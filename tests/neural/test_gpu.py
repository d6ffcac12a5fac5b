import numpy as np
import pytest

import matrex as mx
from matrex.neural import checkpoints, trainer

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("kind", ["transformer", "gru"])
def test_a_model_trained_on_the_gpu_agrees_with_itself_on_the_cpu(
    kind, train_toy, toy, tmp_path, monkeypatch
):
    on_gpu = train_toy(kind, device="cuda", save_to=tmp_path / "model")
    assert mx.load(tmp_path / "model").network.device.type == "cuda"
    monkeypatch.setenv("MATREX_DEVICE", "cpu")
    on_cpu, dev = mx.load(tmp_path / "model"), toy[1]
    source = mx.Side.from_lines([*dev.source.lines(), "", "the 2XL dog sees the cat ."])
    nbest = on_gpu.nbest(source, 5)
    assert np.mean(np.array(nbest.best()[:-2]) == dev.target.lines()) > 0.9
    assert nbest.best() == on_cpu.nbest(source, 5).best()
    scores = [model.rescore(source, nbest)["NeuralLogProbability"] for model in (on_gpu, on_cpu)]
    np.testing.assert_allclose(*scores, atol=1e-2)


def test_a_run_resumes_on_the_gpu(train_toy, toy, tmp_path, monkeypatch):
    def interrupt(validations, _):
        if len(validations) > 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "SAVE_SECONDS", 0)
        patch.setattr(trainer, "_MOST_OVERHEAD", 1e9)
        patch.setattr(checkpoints, "plot_curves", interrupt)
        train_toy(device="cuda", save_to=tmp_path / "model")
    model = train_toy(device="cuda", save_to=tmp_path / "model")
    assert np.mean(np.array(model.translate(toy[1].source)) == toy[1].target.lines()) > 0.9
