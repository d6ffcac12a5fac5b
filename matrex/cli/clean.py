from itertools import compress
from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import check_outputs


def clean(
    source: options.Source,
    target: options.Target = None,
    *,
    output: Annotated[
        tuple[str, str] | None,
        Option("--output", "-o", metavar="SRC TGT", help="Where the kept pairs go. Without it, only count."),
    ] = None,
    dropped: Annotated[
        str | None, Option(metavar="FILE", help="List the rest: number, reason, score, source and target.")
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Warn if its sentences occur in training; repeat for more."),
    ] = None,
    test_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Their column in a table; repeat for more. By default, both sides."),
    ] = None,
    drop_test: Annotated[bool, Option("--drop-test", help="Drop the pairs in which they do.")] = False,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, metavar="X", help="The least score to keep. By default, found from the corpus."),
    ] = None,
    tokenized: options.Tokenized = False,
    seed: options.Seed = 1,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
) -> None:
    """Drop misaligned, repeated and empty pairs, and look for test sentences among the rest."""
    from matrex_core.corpus.formats.detection import named_format
    from matrex_core.corpus.readers import read_parallel_lines
    from matrex_core.progress import log

    check_outputs([*filter(None, [*(output or ()), dropped])], [source, target, *(test or ())])
    for path in output or ():
        if format := named_format(path):
            raise mx.InputError(
                f"-o writes each side as plain lines, not as {format}; give {path} another name"
            )
    if dropped and named_format(dropped) not in (None, "tsv"):
        raise mx.InputError(
            f"--dropped writes lines with tabs; give {dropped} another name, such as dropped.tsv"
        )
    lines, languages = read_parallel_lines(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns
    )
    source_lang, target_lang = source_lang or languages[0], target_lang or languages[1]
    result = mx.clean(
        mx.ParallelCorpus(lines[0], lines[1], source_lang=source_lang, target_lang=target_lang),
        tests=[
            side
            for path in test or ()
            for side in _test_sides(path, test_column, columns, source_lang, target_lang, encoding)
        ],
        drop_test=drop_test,
        threshold=threshold,
        tokenized=tokenized,
        seed=seed,
        threads=threads,
    )
    for side, path in zip(lines, output or (), strict=False):
        mx.write_lines(compress(side, result.kept), path)
    if dropped:
        rows = (
            [
                str(at + 1),
                reason,
                f"{score:.3f}".replace("nan", ""),
                *(side[at].replace("\t", " ") for side in lines[:2]),
            ]
            for at, (reason, score) in enumerate(zip(result.reasons, result.scores, strict=True))
            if reason
        )
        mx.write_lines(map("\t".join, rows), dropped)
    log.info(f"{result}{'' if output else ' To write the kept pairs, pass -o SRC TGT.'}")


def _test_sides(
    path: str,
    chosen: list[str] | None,
    columns: tuple[str, str] | None,
    source_lang: str | None,
    target_lang: str | None,
    encoding: str,
) -> "list[mx.Side]":
    """A table is read as the corpus is, unless its columns are `chosen`."""
    from matrex_core.corpus.formats.detection import TABLES, named_format
    from matrex_core.corpus.readers import language_of, read_sides

    language = language_of(path) or source_lang
    if named_format(path) not in TABLES:
        return [mx.read_side(path, language=language, encoding=encoding)]
    if chosen:
        return [read_sides([path], language=language, encoding=encoding, column=own)[0] for own in chosen]
    try:
        pairs = mx.read_parallel(
            path, source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns
        )
    except mx.InputError as error:
        raise mx.InputError(f"{error} (for --test, name the columns with --test-column)") from error
    return [pairs.source, pairs.target]
