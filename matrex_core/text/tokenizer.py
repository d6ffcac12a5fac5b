"""The tokeniser's role, and how tokenisers are chosen, saved and loaded."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.kinds import from_bundle
from matrex_core.storage import Bundle


@runtime_checkable
class Tokenizer(Protocol):
    """Any object with `split`.

    It may also have `learn(text: Side) -> Tokenizer`, which is given the raw training text and returns the
    tokeniser to use, and `to_bundle() -> Bundle`, which lets it be saved: see `register_tokenizer`.
    """

    def split(self, text: str) -> Sequence[str]:
        """Cut normalised text that holds no space into tokens. Joined, they should spell it again."""
        ...


Loader = Callable[[Bundle], Tokenizer]
_loaders: dict[str, Loader] = {}  # Apart from those of models, so a kind may name one of each.


def register_tokenizer(kind: str, loader: Loader) -> None:
    """Let saved models open a tokeniser of your own, whose `to_bundle` gives this `kind`."""
    _loaders[kind] = loader


def fitted(tokenizer: Tokenizer, text: Side) -> Tokenizer:
    if isinstance(tokenizer, str | bytes | type) or not isinstance(tokenizer, Tokenizer):
        raise InputError(f"a tokeniser is an object with a split method, not {tokenizer!r}")
    return tokenizer.learn(text) if hasattr(tokenizer, "learn") else tokenizer


def checked_split(tokenizer: Tokenizer) -> Callable[[str], Sequence[str]]:
    """Its `split`, held to giving tokens that are not empty and have no spaces."""
    if type(tokenizer).__module__.startswith(f"{__package__}."):
        return tokenizer.split

    def split(text: str) -> list[str]:
        pieces = tokenizer.split(text)
        if isinstance(pieces, str):
            raise InputError(f"{type(tokenizer).__name__}.split must return a list of tokens, not a string")
        return " ".join(pieces).split()

    return split


def tokenizer_from_bundle(bundle: Bundle) -> Tokenizer:
    return _loaders.get(bundle.kind, from_bundle)(bundle)
