"""Reading what several commands take."""

import matrex as mx


def read_dev(source: str | None, references: list[str] | None, encoding: str) -> "mx.ParallelCorpus | None":
    if references and not source:
        raise mx.InputError("--dev-ref needs --dev-source")
    try:
        return mx.read_parallel(source, *references or [], encoding=encoding) if source else None
    except mx.InputError as error:
        if references:
            raise
        raise mx.InputError(f"{error} (without --dev-ref, --dev-source must hold both sides)") from error


def require_dev(source: str | None, references: list[str] | None, encoding: str) -> "mx.ParallelCorpus":
    if (dev := read_dev(source, references, encoding)) is None:
        raise mx.InputError("--dev-source must name a file")
    return dev


def as_tokens(corpus: "mx.ParallelCorpus", raw: bool) -> "mx.ParallelCorpus":
    """A training corpus as `matrex train` would see it, with a notice of the pairs it would leave out."""
    from matrex_core.corpus.parallel import TrainingRows

    tokens = mx.TextModel.learn(corpus)[1] if raw else corpus
    TrainingRows.of(tokens).announce()
    return tokens
