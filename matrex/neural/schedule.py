"""The learning rate and dropout over a run, whose length may be given in time."""

from matrex.neural.settings import Recipe

_WARM_UP = 0.06  # Of the run,
_WARM_UP_UPDATES = 200, 4000  # but within these bounds.
_DROPOUT_STEP = 0.1
_EPOCHS_PER_DROPOUT_STEP = 8


def learning_rate(recipe: Recipe, updates: int, progress: float) -> float:
    """Up in a straight line, then down in another to zero at the end of the run."""
    least, most = _WARM_UP_UPDATES
    warm = min(updates / least, max(progress / _WARM_UP, updates / most))
    return recipe.learning_rate * min(warm, 1, max(1 - progress, 0) / (1 - _WARM_UP))


def dropout_rate(recipe: Recipe, epochs: float) -> float:
    """Strong dropout only slows a network that has not yet seen its data often enough to memorise it."""
    return min(recipe.dropout, round(_DROPOUT_STEP * (1 + epochs // _EPOCHS_PER_DROPOUT_STEP), 6))
