"""Reading what several commands take."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

import matrex as mx

Like: TypeAlias = "mx.ParallelCorpus | mx.Translator | None"


def read_dev(
    source: str | None,
    references: list[str] | None,
    encoding: str,
    like: Like = None,
    columns: tuple[str, str] | None = None,
) -> "mx.ParallelCorpus | None":
    """One file with both sides is read in the direction of `like`, and by the training file's `columns`."""
    if references and not source:
        raise mx.InputError("--dev-ref needs --dev-source")
    try:
        if not source or references:
            return mx.read_parallel(source, *references or [], encoding=encoding) if source else None
        return _read_both_sides(source, encoding, like, columns)
    except mx.InputError as error:
        if references:
            raise
        raise mx.InputError(f"{error} (without --dev-ref, --dev-source must hold both sides)") from error


def require_dev(
    source: str | None,
    references: list[str] | None,
    encoding: str,
    like: Like = None,
    columns: tuple[str, str] | None = None,
) -> "mx.ParallelCorpus":
    if (dev := read_dev(source, references, encoding, like, columns)) is None:
        raise mx.InputError("--dev-source must name a file")
    return dev


def _read_both_sides(
    path: str, encoding: str, like: Like, columns: tuple[str, str] | None
) -> "mx.ParallelCorpus":
    first, second = _languages(like)
    read = partial(mx.read_parallel, path, source_lang=first, target_lang=second, encoding=encoding)
    if columns is None or columns == ("1", "2") or path == "-":
        return read()
    if columns == ("2", "1"):
        raise mx.InputError(f"--columns 2 1 may or may not be meant for {path}; give its sides as two files")
    try:
        return read(columns=columns)
    except mx.InputError:  # It may have just the two.
        with suppress(mx.InputError):
            return read()
        raise


def _languages(like: Like) -> tuple[str | None, str | None]:
    from matrex.systems.wrapping import languages_of

    if isinstance(like, mx.ParallelCorpus):
        return like.source.language, like.target.language
    return (None, None) if like is None else languages_of(like)


def as_tokens(corpus: "mx.ParallelCorpus", raw: bool) -> "mx.ParallelCorpus":
    """A training corpus as `matrex train` would see it, with a notice of the pairs it would leave out."""
    from matrex_core.corpus.parallel import TrainingRows

    tokens = mx.TextModel.learn(corpus)[1] if raw else corpus
    TrainingRows.of(tokens).announce()
    return tokens


def check_outputs(outputs: list[str], inputs: list[str | None]) -> None:
    for path in outputs:
        mx.check_output(path, inputs)
    if len({Path(path).resolve() for path in outputs}) < len(outputs):
        raise mx.InputError("two outputs have the same name; give each a file of its own")


def tokenizer_named(name: str | None, language: str | None) -> "mx.Tokenizer | None":
    kind, _, size = (name or "").partition(":")
    if kind == "subwords" and (not size or (size.isdecimal() and len(size) < 9)):
        return mx.SubwordTokenizer(int(size)) if size else mx.SubwordTokenizer()
    makers: dict[str, Callable[[], mx.Tokenizer]] = {
        "rules": lambda: mx.RuleTokenizer(language),
        "chinese": lambda: mx.ChineseTokenizer(),
        "arabic": lambda: mx.ArabicTokenizer(),
    }
    if name is None:
        return None
    if name not in makers:
        raise mx.InputError(
            f"there is no tokeniser called {name!r}; choose from {', '.join(makers)}, subwords:N"
        )
    return makers[name]()
