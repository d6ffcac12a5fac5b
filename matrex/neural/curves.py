"""Learning curves as a picture."""

from collections.abc import Sequence

from matrex.neural.history import Validation
from matrex_core.corpus.files import FilePath, open_output


def plot_curves(validations: Sequence[Validation], path: FilePath) -> None:
    """Write a PNG file of training loss and dev BLEU by epoch."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    curves = {
        "Training loss (nats per piece)": [point.loss for point in validations],
        "Dev BLEU": [point.bleu for point in validations],
    }
    for at, (title, values) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), at, title=title, xlabel="Epochs")
        axes.plot([point.epochs for point in validations], values, marker=".")
        axes.grid(alpha=0.3)
    with open_output(path) as file:
        figure.savefig(file, format="png")
