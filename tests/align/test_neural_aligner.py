import numpy as np
import pytest

import matrex as mx

torch = pytest.importorskip("torch")

WORDS = [f"w{number}" for number in range(300)]


class Silent:
    def align(self, corpus):
        return mx.Links.from_pairs([[]] * len(corpus))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_lines_of_any_length_are_read_whole(tiny_encoder, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    lengths = [3, 0, 36, 37, 300, 1]
    orders = [np.random.default_rng(0).permutation(length) for length in lengths]
    corpus = mx.ParallelCorpus(
        [" ".join(WORDS[:length]) for length in lengths],
        [" ".join(WORDS[at] for at in order) for order in orders],
    )
    links = mx.NeuralAligner(Silent(), tiny_encoder, device=device).align(corpus)
    assert list(links) == [[(i, j) for j, i in enumerate(order)] for order in orders]


def test_it_is_saved_by_the_name_of_its_encoder(tiny_encoder, cli):
    mx.write_lines(["w1 w2x w3 ||| w3 w1 w2x", "w5 \u200b ||| w5"], "pairs")
    made = cli("align", "pairs", "--aligner", "neural", "--encoder", tiny_encoder, "--save", "model")
    assert made.out.startswith("2-0 0-1 1-2\n0-0")
    assert cli("align", "pairs", "--model", "model").out == made.out
    assert (
        "cannot load the encoder ./nowhere"
        in cli("align", "pairs", "--aligner", "neural", "--encoder", "./nowhere").err
    )
