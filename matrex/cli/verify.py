import matrex as mx
from matrex.cli import options


def verify(model: options.Model) -> None:
    """Check a model's files against their checksums."""
    print(f"All {mx.verify(model)} files match their checksums.")
